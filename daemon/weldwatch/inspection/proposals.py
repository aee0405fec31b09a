"""From the outliner's maps to things that might be flaws. The pieces of one broken line become one proposal."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import cv2
import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, Mask, blur, components, disc, hysteresis, softmax
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX
from weldwatch.inspection.bands import depth
from weldwatch.inspection.outlining import FlawMaps
from weldwatch.models.labels import OUTLINE_KINDS
from weldwatch.models.manifest import Thresholds

_PORE = OUTLINE_KINDS.index(Kind.PORE)
_LEAST_PIXELS = 5
_SURE = 0.8
_COMPACT_DISCS = 2.4
_SWELLING_PX = 6.0
_TOUCHING_MM = 1.2
# A line that comes and goes along the seam is one flaw across gaps up to this.
_GAP_ALONG_MM = 10.0
_GAP_ACROSS_MM = 0.5


class Family(Enum):
    PLANAR = (Kind.CRACK, Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION)
    SLAG = (Kind.SLAG,)
    UNDERCUT = (Kind.UNDERCUT,)
    PORE = (Kind.PORE,)


@dataclass(frozen=True, eq=False)
class Proposal:
    family: Family
    points: Floats
    """Its pixels as (x, y) in the seam's view."""
    chances: Floats
    """The outliner's word on each of them."""
    kinds: dict[Kind, float]
    """The outliner's word on the whole outline."""

    @cached_property
    def axes(self) -> tuple[Floats, Floats]:
        """Each pixel's position along and across the outline's own long axis."""
        centred = self.points - self.points.mean(axis=0)
        along, across = (centred @ direction for direction in principal_axes(centred))
        return along, across

    @property
    def length_mm(self) -> float:
        return (float(np.ptp(self.axes[0])) + 1) * OUTLINE_MM_PER_PX


def principal_axes(centred: Floats) -> Floats:
    """Two unit vectors, the long direction first."""
    return np.linalg.eigh(centred.T @ centred)[1].T[::-1]


def propose(maps: FlawMaps, thresholds: Thresholds) -> list[Proposal]:
    flaw = hysteresis(maps.chance, thresholds.outline, thresholds.proposal)
    if not flaw.any():
        return []
    round_ = _pore_pixels(maps, flaw)
    proposals = [_proposal(maps, points, Family.PORE) for points in _pieces(flaw & round_)]
    pieces = [_proposal(maps, points) for points in _pieces(flaw & ~round_)]
    for family in (Family.PLANAR, Family.SLAG, Family.UNDERCUT):
        lines = _join([piece for piece in pieces if piece.family is family], flaw.shape, family)
        proposals += [_proposal(maps, points, family) for points in lines]
    return proposals


def _pore_pixels(maps: FlawMaps, flaw: Mask) -> Mask:
    """A pore on a line is told from it here, so that both are reported. A compact blob is never split."""
    columns, rows = _points_in(flaw).T
    share = np.zeros(flaw.shape, np.float32)
    share[rows, columns] = softmax(maps.kind_logits[rows // 2, columns // 2])[:, _PORE]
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


def _proposal(maps: FlawMaps, points: Floats, family: Family | None = None) -> Proposal:
    x, y = points.T
    chances = maps.chance[y, x]
    shares = np.average(softmax(maps.kind_logits[y // 2, x // 2]), axis=0, weights=chances)
    kinds = dict(zip(OUTLINE_KINDS, shares.tolist(), strict=True))
    if family is None:
        # A planar flaw under another name is the costlier mistake, so it wins a near tie.
        support = {each: sum(kinds[kind] for kind in each.value) for each in Family if each is not Family.PORE}
        support[Family.PLANAR] *= 1.5
        family = max(support, key=support.__getitem__)
    return Proposal(family, points, chances, kinds)


def _join(pieces: list[Proposal], shape: tuple[int, ...], family: Family) -> list[Floats]:
    """Pieces join when they nearly touch, or when both run along the seam on one line and are alike in strength.

    Doubtful pieces thus add up to a faint line, but do not lengthen a sure flaw or dilute it.
    """
    groups = _join_within(pieces, shape, lambda piece: family is not Family.SLAG and _is_sure(piece))
    sure = [group for group in groups if any(map(_is_sure, group))]
    doubtful = [piece for group in groups if not any(map(_is_sure, group)) for piece in group]
    groups = sure + _join_within(doubtful, shape, lambda _: family is not Family.SLAG)
    return [np.concatenate([piece.points for piece in group]) for group in groups]


def _is_sure(piece: Proposal) -> bool:
    return bool(piece.chances.max() >= _SURE)


def _join_within(
    pieces: list[Proposal], shape: tuple[int, ...], reaches_far: Callable[[Proposal], bool]
) -> list[list[Proposal]]:
    if len(pieces) < 2:
        return [[piece] for piece in pieces]
    far = [
        piece for piece in pieces if reaches_far(piece) and np.ptp(piece.points[:, 0]) > 2 * np.ptp(piece.points[:, 1])
    ]
    gap = np.ones((round(_GAP_ACROSS_MM / OUTLINE_MM_PER_PX), round(_GAP_ALONG_MM / OUTLINE_MM_PER_PX)), np.uint8)
    group_of = list(range(len(pieces)))
    for members, reach in (pieces, disc(_TOUCHING_MM / 2 / OUTLINE_MM_PER_PX)), (far, gap):
        canvas = np.zeros(shape, np.uint8)
        for piece in members:
            canvas[piece.points[:, 1], piece.points[:, 0]] = 1
        _, labels = components(cv2.dilate(canvas, reach))
        first: dict[int, int] = {}
        for index in map(pieces.index, members):
            x, y = pieces[index].points[0]
            old, new = group_of[index], group_of[first.setdefault(int(labels[y, x]), index)]
            group_of = [new if group == old else group for group in group_of]
    groups: dict[int, list[Proposal]] = {}
    for piece, group in zip(pieces, group_of, strict=True):
        groups.setdefault(group, []).append(piece)
    return list(groups.values())
