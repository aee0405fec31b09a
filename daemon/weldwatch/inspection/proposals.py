"""From the outliner's maps to things that might be flaws."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cache, cached_property

import cv2
import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, components, logit, sigmoid
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX
from weldwatch.inspection.bands import depth
from weldwatch.inspection.joining import join
from weldwatch.inspection.outlining import FlawMaps
from weldwatch.inspection.shape import mask_of
from weldwatch.models.manifest import Thresholds

_LEAST_PIXELS, _LEAST_PART = 5, 30
_SURE = 0.8
_PLAINLY = 0.6
_COMPACT_DISCS = 2.0
_MOST_ASKED = 2000
# Along the seam and across it. Only along it can a short stretch of a lack look like a crack.
_SHORTEST_APART_PX = np.array([6, 2.5]) / OUTLINE_MM_PER_PX
# On a coarse film a crack is as wide as a slag line or a wormhole, so the outliner's first choice does not settle it.
_MAY_BE_A_CRACK, LONG_PORE_MM = 0.1, 3.0


class Family(Enum):
    """Kinds that are outlined, joined and judged alike."""

    PLANAR = (Kind.CRACK, Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION)
    HOLE = (Kind.BURN_THROUGH, Kind.UNDERFILL, Kind.OTHER)
    CONCAVITY = (Kind.ROOT_CONCAVITY,)
    SLAG = (Kind.SLAG,)
    UNDERCUT = (Kind.UNDERCUT,)
    TUNGSTEN = (Kind.TUNGSTEN,)
    PORE = (Kind.PORE,)


LINES = (Family.PLANAR, Family.SLAG, Family.UNDERCUT)
_WIDE = (Family.HOLE, Family.CONCAVITY)
_FAMILIES = tuple(Family)
# A planar flaw under another name is the costlier mistake, so it wins a near tie.
_FAVOUR = np.array([1.5 if family is Family.PLANAR else 1 for family in Family])


@dataclass(frozen=True, eq=False)
class Proposal:
    family: Family
    points: Floats
    """Its pixels as (x, y) in the seam's view."""
    chances: Floats
    """That each of them is in a flaw."""
    shares: dict[Kind, float] = field(default_factory=dict)
    """The outliner's chance of each kind, if it is a flaw."""

    def share(self, *kinds: Kind) -> float:
        return sum(self.shares.get(kind, 0.0) for kind in kinds)

    @property
    def may_be_a_crack(self) -> bool:
        return self.share(Kind.CRACK) > _MAY_BE_A_CRACK

    @property
    def is_line(self) -> bool:
        """Whether it is judged as a line. So is a long pore across the seam that may be a crack."""
        if self.family is Family.PORE and self.may_be_a_crack and self.length_mm > LONG_PORE_MM:
            along, across = np.abs(self.directions[0]).tolist()
            return bool(across > along)
        return self.family in LINES

    @cached_property
    def chance(self) -> float:
        """That it is a flaw, where it is plainest."""
        return float(np.percentile(self.chances, 80))

    @cached_property
    def directions(self) -> Floats:
        return principal_axes(self.points - self.points.mean(axis=0))

    @cached_property
    def axes(self) -> tuple[Floats, Floats]:
        """Each pixel's position along and across the outline's own long axis."""
        along, across = self.directions @ (self.points - self.points.mean(axis=0)).T
        return along, across

    @cached_property
    def width_px(self) -> float:
        """Its mean width, which for a winding line is its own and not that of the band in which it winds."""
        return len(self.points) / len(np.unique(self.axes[0].round()))

    @cached_property
    def length_mm(self) -> float:
        return (float(np.ptp(self.axes[0])) + 1) * OUTLINE_MM_PER_PX


def principal_axes(centred: Floats) -> Floats:
    """Two unit vectors, the long direction first."""
    return np.linalg.eigh(centred.T @ centred)[1].T[::-1]


def propose(maps: FlawMaps, thresholds: Thresholds) -> list[Proposal]:
    """Outlines whatever may be a flaw. The pieces of one broken line become one proposal."""
    flawed = cv2.findNonZero((maps.logits > logit(np.array(thresholds.outline, np.float32))).view(np.uint8))
    pieces = [
        _proposal(maps, points, family)
        for region in _pieces(np.zeros((0, 2), int) if flawed is None else flawed.reshape(-1, 2))
        if _chances(maps, region).max() > thresholds.proposal
        for family, points in _by_family(maps, region)
    ]
    proposals = [spot for piece in pieces if piece.family not in LINES for spot in _spots(maps, piece)]
    for family in LINES:
        own = [piece for piece in pieces if piece.family is family]
        sure = [bool(piece.chances.max() >= _SURE) for piece in own]
        for members in join([piece.points for piece in own], sure, along_seam=family is not Family.SLAG):
            points = np.concatenate([own[index].points for index in members])
            proposals += _cracks_apart(maps, own[members[0]] if len(members) == 1 else _proposal(maps, points, family))
    return proposals


def _cracks_apart(maps: FlawMaps, line: Proposal) -> list[Proposal]:
    """Parts a lack from cracks that cross it or run on from it, which would otherwise pass under the lack's name."""
    if line.family is not Family.PLANAR or not 0 < line.share(Kind.CRACK) < _SURE:
        return [line]
    own = np.flatnonzero(maps.shares(line.points)[:, maps.kinds.index(Kind.CRACK)] > _SURE)
    pieces = [own[members] for members in _connected(line.points[own])]
    groups = join([line.points[piece] for piece in pieces], [True] * len(pieces), along_seam=False)
    cracks = [np.concatenate([pieces[index] for index in group]) for group in groups]
    cracks = [crack for crack in cracks if (np.ptp(line.points[crack], axis=0) > _SHORTEST_APART_PX).any()]
    if not 0 < sum(map(len, cracks)) < len(line.points) - _LEAST_PART:
        return [line]
    lack = np.delete(line.points, np.concatenate(cracks), axis=0)
    return [_proposal(maps, points, Family.PLANAR) for points in (lack, *(line.points[crack] for crack in cracks))]


def _spots(maps: FlawMaps, proposal: Proposal) -> list[Proposal]:
    """Parts round pores that only a doubtful fringe linked. Together they would be sized as one large pore."""
    parts = list(_pieces(proposal.points)) if proposal.family is Family.PORE else []
    if len(parts) < 2 or not all(map(_is_compact, parts)):
        return [proposal]
    return [_proposal(maps, points, Family.PORE) for points in parts]


def _by_family(maps: FlawMaps, region: Floats) -> Iterator[tuple[Family, Floats]]:
    """Parts flaws that touch. A part has a family of its own only where it is plainly not that of the rest."""
    shares = maps.shares(region) @ _membership(maps.kinds)
    votes = shares * _chances(maps, region)[:, None] * _FAVOUR
    main, likeliest = int(votes.sum(axis=0).argmax()), votes.argmax(axis=1)
    is_rest = np.ones(len(region), bool)
    others = set(likeliest.tolist()) - {main}
    # A small blob is one flaw, but a hollow can hold others.
    for family in others if others and (_FAMILIES[main] in _WIDE or not _is_compact(region)) else ():
        own = np.flatnonzero(likeliest == family)
        for part in (own[members] for members in _connected(region[own])):
            if len(part) >= _LEAST_PART and shares[part, family].mean() > _PLAINLY:
                is_rest[part] = False
                yield _FAMILIES[family], region[part]
    # What a crack cuts in two is still one flaw, but pores that a line linked are not.
    rest, are_pores = region[is_rest], _FAMILIES[main] is Family.PORE and not is_rest.all()
    for points in _pieces(rest) if are_pores else [rest][: len(rest) // _LEAST_PIXELS]:
        yield _FAMILIES[main], points


@cache
def _membership(kinds: tuple[Kind, ...]) -> Floats:
    """A row for each kind, with 1 under its family."""
    return np.array([[kind in family.value for family in Family] for kind in kinds], np.float32)


def _is_compact(points: Floats) -> bool:
    """Whether it is one blob, however the outliner hesitates over its name."""
    return bool(len(points) < _COMPACT_DISCS * np.pi * depth(mask_of(points)).max() ** 2)


def _pieces(points: Floats) -> Iterator[Floats]:
    return (points[members] for members in _connected(points) if len(members) >= _LEAST_PIXELS)


def _connected(points: Floats) -> list[Floats]:
    """The positions in `points` of each connected piece."""
    if not len(points):
        return []
    x, y = (points - points.min(axis=0)).T
    canvas = np.zeros((y.max() + 1, x.max() + 1), np.uint8)
    canvas[y, x] = 1
    labels = components(canvas)[1][y, x]
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels)[1:])[:-1])


def _chances(maps: FlawMaps, points: Floats) -> Floats:
    return sigmoid(maps.logits[points[:, 1], points[:, 0]])


def _proposal(maps: FlawMaps, points: Floats, family: Family) -> Proposal:
    chances = _chances(maps, points)
    if family not in LINES:
        # A line is followed into its faint parts, but a doubtful fringe would only swell a spot.
        points, chances = (each[chances > chances.max() / 2] for each in (points, chances))
    some = slice(None, None, len(points) // _MOST_ASKED + 1)
    shares = np.average(maps.shares(points[some]), axis=0, weights=chances[some])
    return Proposal(family, points, chances, dict(zip(maps.kinds, shares.tolist(), strict=True)))
