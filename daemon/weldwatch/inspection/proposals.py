"""From the outliner's and the surveyor's maps to things that might be flaws."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

import cv2
import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, Mask, blur, components, disc, hysteresis
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX
from weldwatch.inspection.bands import depth, distance_to
from weldwatch.inspection.joining import join
from weldwatch.inspection.outlining import FlawMaps
from weldwatch.inspection.shape import mask_of
from weldwatch.inspection.survey import Survey
from weldwatch.models.manifest import Thresholds

Shares = dict[Kind, float]
"""The chance of each kind, if it is a flaw."""

_LEAST_PIXELS = 5
_SURE = 0.8
_COMPACT_DISCS = 2.4
_SWELLING_PX = 6.0
_WIDE_OUTLINE = 0.45
_MINOR_PART, _PLAIN_PART = 0.25, 0.5
_RIM_PX = 7
_MOST_ASKED = 2000


class Family(Enum):
    """Kinds that are joined and judged alike."""

    PLANAR = (Kind.CRACK, Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION)
    AREA = (Kind.BURN_THROUGH, Kind.UNDERFILL, Kind.ROOT_CONCAVITY, Kind.OTHER)
    SLAG = (Kind.SLAG,)
    UNDERCUT = (Kind.UNDERCUT,)
    TUNGSTEN = (Kind.TUNGSTEN,)
    PORE = (Kind.PORE,)


_SORTS = (
    (*Family.PLANAR.value, Kind.SLAG, Kind.UNDERCUT, Kind.PORE),
    (Kind.BURN_THROUGH, Kind.UNDERFILL, Kind.OTHER),
    (Kind.ROOT_CONCAVITY,),
    (Kind.TUNGSTEN,),
)


@dataclass(frozen=True)
class Opinion:
    """What one network says of a whole outline."""

    flaw: float = 0.0
    """The chance that it is one, where it is plainest."""
    shares: Shares = field(default_factory=dict)

    def share(self, *kinds: Kind) -> float:
        return sum(self.shares.get(kind, 0.0) for kind in kinds)


@dataclass(frozen=True, eq=False)
class Proposal:
    family: Family
    points: Floats
    """Its pixels as (x, y) in the seam's view."""
    chances: Floats
    """That each of them is in a flaw."""
    outliner: Opinion = Opinion()
    surveyor: Opinion = Opinion()
    wide: float = 0.0
    """The surveyor's chance that it is a wide flaw."""

    @cached_property
    def both(self) -> Opinion:
        """The two networks' opinions as one. The surer that a network is of the flaw, the more its name counts."""
        weights = np.array([0.15 + self.outliner.flaw, 0.35 + self.surveyor.flaw])
        kinds = list(self.outliner.shares | self.surveyor.shares)
        # A kind that a network does not know gets neither its support nor its veto.
        votes = [[each.shares.get(kind, 0.2) for kind in kinds] for each in (self.outliner, self.surveyor)]
        product = np.exp(1.2 * weights @ np.log(np.array(votes) + 0.01) / weights.sum())
        shares = dict(zip(kinds, (product / product.sum()).tolist(), strict=True))
        return Opinion(max(self.outliner.flaw, self.surveyor.flaw), shares)

    @cached_property
    def axes(self) -> tuple[Floats, Floats]:
        """Each pixel's position along and across the outline's own long axis."""
        centred = self.points - self.points.mean(axis=0)
        along, across = (centred @ direction for direction in principal_axes(centred))
        return along, across

    @property
    def width_px(self) -> float:
        """Its mean width, which for a winding line is its own and not that of the band in which it winds."""
        return len(self.points) / len(np.unique(self.axes[0].round()))

    @property
    def length_mm(self) -> float:
        return (float(np.ptp(self.axes[0])) + 1) * OUTLINE_MM_PER_PX


def principal_axes(centred: Floats) -> Floats:
    """Two unit vectors, the long direction first."""
    return np.linalg.eigh(centred.T @ centred)[1].T[::-1]


def propose(maps: FlawMaps, survey: Survey, thresholds: Thresholds) -> list[Proposal]:
    """Outlines whatever may be a flaw. The pieces of one broken line become one proposal."""
    flaw = hysteresis(maps.chance, thresholds.outline, thresholds.proposal)
    round_ = _pore_pixels(maps, flaw) if flaw.any() else flaw
    pieces = [_proposal(maps, survey, points, Family.PORE) for points in _pieces(flaw & round_)]
    # Areas are left to the surveyor, or a crack that runs through a concavity would be lost in its outline.
    lines = flaw & ~round_ & (_share_of(maps, flaw, Family.AREA.value) < 0.5)
    pieces += [_proposal(maps, survey, points) for points in _pieces(lines)]
    for region in sorted(_wide_regions(maps, survey, thresholds), key=lambda each: -len(each.points)):
        pieces = _with_region(pieces, region, flaw)
    proposals = [piece for piece in pieces if piece.family in (Family.PORE, Family.TUNGSTEN, Family.AREA)]
    for family in Family.PLANAR, Family.SLAG, Family.UNDERCUT:
        own = [piece for piece in pieces if piece.family is family]
        along_seam = family in (Family.PLANAR, Family.UNDERCUT)
        sure = [bool(piece.chances.max() >= _SURE) for piece in own]
        for members in join([piece.points for piece in own], sure, along_seam=along_seam):
            if len(members) == 1:
                proposals.append(own[members[0]])
            else:
                points = np.unique(np.concatenate([own[index].points for index in members]), axis=0)
                proposals.append(_proposal(maps, survey, points, family))
    return proposals


def _wide_regions(maps: FlawMaps, survey: Survey, thresholds: Thresholds) -> Iterator[Proposal]:
    """The surveyor's outlines. Flaws of different sorts that touch are outlined apart."""
    chance = survey.wide.chance
    flawed = chance > _WIDE_OUTLINE
    if not flawed.any():
        return
    regions = components(flawed)[1]
    shares = np.array([_share_of(survey.wide, flawed, kinds) for kinds in _SORTS])
    sorts = shares.argmax(axis=0)
    main_sorts = np.argmax([np.bincount(regions.ravel(), share.ravel()) for share in shares], axis=0)[regions]
    for sort, share in enumerate(shares):
        # A small part of a region takes the sort of the rest, unless it is plainly something else.
        parts = components(flawed & (sorts == sort))[1]
        sizes = np.bincount(parts.ravel()).clip(1)
        is_plain = (np.bincount(parts.ravel(), share.ravel()) / sizes > _SURE)[parts]
        is_minor = (parts > 0) & ~is_plain & (sizes[parts] < _MINOR_PART * np.bincount(regions.ravel())[regions])
        sorts = np.where(is_minor, main_sorts, sorts)
    for own in (chance * (sorts == sort) for sort in np.unique(sorts[flawed])):
        count, labels = components(hysteresis(own, _WIDE_OUTLINE, thresholds.wide))
        for label in range(1, count):
            region = cv2.dilate((labels == label).astype(np.uint8), disc(1))
            strength = np.where(flawed, own, chance) * region
            if len(points := survey.seam_points(strength, _WIDE_OUTLINE)) >= _LEAST_PIXELS:
                yield _proposal(maps, survey, points, may_be_pore=True)


def _share_of(maps: FlawMaps, flawed: Mask, kinds: tuple[Kind, ...]) -> Floats:
    """The chance of any of `kinds` at each flawed pixel, smoothed over its neighbours. It is 0 elsewhere."""
    points, share = _points_in(flawed), np.zeros(flawed.shape, np.float32)
    if (own := maps.shares(points) @ np.isin(maps.kinds, kinds)).any():
        share[points[:, 1], points[:, 0]] = own
        share[flawed] = blur(share, 1.5)[flawed] / blur(flawed.astype(np.float32), 1.5)[flawed]
    return share


def _with_region(pieces: list[Proposal], region: Proposal, outlined: Mask) -> list[Proposal]:
    """Where the outliner drew most of a wide flaw, its finer outline stands. Otherwise the surveyor's replaces it."""
    x, y = region.points.T
    if region.family is not Family.AREA and outlined[y, x].mean() > 0.5:
        return pieces
    corner = region.points.min(axis=0) - _RIM_PX - 1
    inside = np.pad(mask_of(region.points), _RIM_PX + 1)
    inset = depth(inside) - distance_to(inside)

    def is_part(piece: Proposal) -> bool:
        x, y = np.clip(piece.points - corner, 0, np.array(inset.shape[::-1]) - 1).T
        if (inset[y, x] > -_RIM_PX).mean() < 0.6:
            return False
        # A crack can start in an undercut, and a pore or tungsten can lie in a concavity. But a rim looks like a lack.
        is_amid = region.family is Family.AREA and np.median(inset[y, x]) > _RIM_PX / 2
        kinds = (Kind.CRACK,) if piece.family is Family.PLANAR and not is_amid else piece.family.value
        is_plain = piece.outliner.flaw * piece.outliner.share(*kinds) > _PLAIN_PART
        return not (is_plain and piece.family is not region.family and 2 * len(piece.points) < len(region.points))

    return [*(piece for piece in pieces if not is_part(piece)), region]


def _pore_pixels(maps: FlawMaps, flaw: Mask) -> Mask:
    """A pore on a line is told from it here, so that both are reported. A compact blob is never split."""
    flawed = _points_in(flaw)
    share = np.zeros(flaw.shape, np.float32)
    share[flawed[:, 1], flawed[:, 0]] = maps.shares(flawed)[:, maps.kinds.index(Kind.PORE)]
    round_ = blur((share - 0.5) * maps.chance * flaw, 2.0) > 0
    inset = depth(flaw)
    for points in _pieces(flaw):
        x, y = points.T
        radius = float(inset[y, x].max())
        if len(points) < _COMPACT_DISCS * np.pi * radius**2:
            round_[y, x] = share[y, x].mean() > 0.3
        elif radius > _SWELLING_PX:
            # In a line of even width, the mean depth is half the greatest.
            swollen = inset[y, x] > max(_SWELLING_PX, 3.2 * float(np.median(inset[y, x])))
            pores = np.zeros(np.ptp(points, axis=0)[::-1] + 1, np.uint8)
            local = points - points.min(axis=0)
            for centre, reach in zip(local[swollen].tolist(), inset[y, x][swollen].tolist(), strict=True):
                cv2.circle(pores, centre, round(reach), (1,), -1)
            round_[y, x] |= pores[local[:, 1], local[:, 0]] > 0
    return round_


def _pieces(mask: Mask) -> Iterator[Floats]:
    """Flaws cover little of a seam, so sorting their pixels is quicker than measuring every label's box."""
    points = _points_in(mask)
    labels = components(mask)[1][points[:, 1], points[:, 0]]
    pieces = np.split(points[np.argsort(labels, kind="stable")], np.cumsum(np.bincount(labels))[:-1])
    return (piece for piece in pieces if len(piece) >= _LEAST_PIXELS)


def _points_in(mask: Mask) -> Floats:
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    return np.column_stack([columns, rows])


def _proposal(
    maps: FlawMaps, survey: Survey, points: Floats, family: Family | None = None, *, may_be_pore: bool = False
) -> Proposal:
    places = survey.places(points)
    fine, wide = maps.chance[points[:, 1], points[:, 0]], survey.wide.chance[places[:, 1], places[:, 0]]
    seen = survey.any_flaw[places[:, 1] // 2, places[:, 0] // 2]
    chances = np.maximum(fine, wide) + 1e-6
    outliner, surveyor = _opinion(maps, points, fine, chances), _opinion(survey.wide, places, seen, chances)
    proposal = Proposal(family or Family.PLANAR, points, chances, outliner, surveyor, float(np.percentile(wide, 90)))
    if family is None:
        # A planar flaw under another name is the costlier mistake, so it wins a near tie.
        support = {each: proposal.both.share(*each.value) for each in Family if may_be_pore or each is not Family.PORE}
        support[Family.PLANAR] *= 1.5
        proposal = replace(proposal, family=max(support, key=support.__getitem__))
    return proposal


def _opinion(maps: FlawMaps, points: Floats, chances: Floats, weights: Floats) -> Opinion:
    some = slice(None, None, len(points) // _MOST_ASKED + 1)
    shares = np.average(maps.shares(points[some]), axis=0, weights=weights[some])
    return Opinion(float(np.percentile(chances, 80)), dict(zip(maps.kinds, shares.tolist(), strict=True)))
