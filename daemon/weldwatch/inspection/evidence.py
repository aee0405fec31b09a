"""The clues by which a proposal is judged: its outline, its place, and ResNet50's answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from weldwatch.domain import Kind, Shape
from weldwatch.imaging.arrays import Floats, blur
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX, valleys
from weldwatch.inspection.proposals import Family, Proposal
from weldwatch.inspection.seam import Seam
from weldwatch.inspection.shape import shape_at
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.runtime import Networks

Clues = dict[str, float]

_CRACK, _PORE, _LACK, _SOUND = map(TILE_LABELS.index, ("crack", "pore", "lack_of_penetration", "no_defect"))
_MM_A_TILE = 4.0
_MOST_TILES = 6
_SURE_PORE = 0.98
# The locator can make a low cap this much too narrow, and lack of fusion lies along a toe.
_WIDEST_BEAD = 1.2
_NEVER_SURE = 0.005
_SUREST = math.log((1 + _NEVER_SURE) / _NEVER_SURE)
TILE_CLUES = dict.fromkeys(("tiles", "tiles_pore", "tiles_crack"), (-_SUREST, _SUREST)) | {"crack_seen": (0, _SUREST)}
"""What ResNet50 can say, each with its least and its greatest value."""
# It was shown nothing light, and nothing wider than a large pore.
_BEYOND_RESNET = (Family.HOLE, Family.CONCAVITY, Family.TUNGSTEN)


@dataclass(frozen=True)
class Evidence:
    proposal: Proposal
    clues: Clues
    picture: Floats
    """The seam's."""

    @property
    def shape(self) -> Shape:
        return shape_at(self.proposal.points, self.picture)


def gather_evidence(
    seam: Seam,
    proposals: list[Proposal],
    networks: Networks,
    is_wanted: Callable[[Proposal, Clues], bool] = lambda *_: True,
    is_settled: Callable[[Proposal, Clues], bool] = lambda *_: False,
) -> list[Evidence]:
    """Collects the clues of the proposals that are still wanted on their outlines' clues alone.

    All of a film's tiles go through the classifier together. None are cut for a proposal that those clues settle.
    """
    outlined = (
        (each, _outline_clues(seam, each) | (_format_1_clues(seam, each) if networks.is_format_1 else {}))
        for each in proposals
    )
    wanted = [(each, clues) for each, clues in outlined if is_wanted(each, clues)]
    tiles = [
        []
        if _is_beyond_doubt(each) or is_settled(each, clues)
        else [seam.tile(point, each.width_px) for point in tile_spots(each)]
        for each, clues in wanted
    ]
    answers = networks.classify([tile for own in tiles for tile in own])
    starts = np.cumsum([0, *map(len, tiles)]).tolist()
    return [
        Evidence(proposal, clues | tile_clues(answers[start:stop]), seam.picture)
        for (proposal, clues), start, stop in zip(wanted, starts, starts[1:], strict=False)
    ]


def _is_beyond_doubt(proposal: Proposal) -> bool:
    """No tile could overturn so sure a pore, and a porous film has hundreds."""
    return proposal.family is Family.PORE and proposal.chance > _SURE_PORE


def tile_spots(proposal: Proposal) -> list[Floats]:
    """Where to cut tiles: on the outline, at the middle of each 4 mm of it, and at least once."""
    if proposal.family in _BEYOND_RESNET:
        return []
    along = proposal.axes[0]
    count = int(np.clip(round(proposal.length_mm / _MM_A_TILE), 1, _MOST_TILES))
    spots = []
    for stretch in np.array_split(np.argsort(along), count):
        if stretch.size:
            points = proposal.points[stretch]
            centre = np.average(points, axis=0, weights=proposal.chances[stretch] ** 3)
            spots.append(points[np.argmin(np.hypot(*(points - centre).T))])
    return spots


def off_middle(offset: float, half_width: float) -> float:
    """An outline's place across the bead: from 0 in the middle to 1 at its toe and beyond."""
    return min(abs(offset) / half_width, 1.0)


def _outline_clues(seam: Seam, proposal: Proposal) -> Clues:
    offset, half_width = seam.across(proposal.points)
    return {
        "constant": 1.0,
        "outline": _log_odds(proposal.chance),
        "length": math.log(proposal.length_mm),
        "off_middle": off_middle(offset, half_width),
        "off_bead": min(max((abs(offset) - _WIDEST_BEAD * half_width) * OUTLINE_MM_PER_PX, 0), 3),
        "outline_pore": _log_odds(proposal.share(Kind.PORE)),
        "outline_crack_of_all": _log_odds(proposal.share(Kind.CRACK)),
    }


def _format_1_clues(seam: Seam, proposal: Proposal) -> Clues:
    """Those that only the calibration of a model of format 1 asks for."""
    return {
        "area": math.log(proposal.chances.sum()),
        "contrast": math.log(_contrast(seam, proposal.points)),
        "slant": abs(float(proposal.directions[0, 1])),
        "waviness": math.log(_waviness(proposal) + 0.01),
        "outline_crack": _log_odds(proposal.share(Kind.CRACK) / (proposal.share(*Family.PLANAR.value) + 1e-9)),
    }


def tile_clues(answers: Floats) -> Clues:
    """Sums up ResNet50's answers on the tiles of one proposal."""
    if not len(answers):
        return dict.fromkeys(TILE_CLUES, 0.0)
    crack, lack = answers[:, _CRACK].sum(), answers[:, _LACK].sum()
    return {
        "tiles": _log_odds(_better_half(1 - answers[:, _SOUND])),
        "tiles_pore": _log_odds(float(answers[:, _PORE].sum() / (answers[:, _PORE].sum() + crack + lack))),
        "tiles_crack": _log_odds(float((crack + 0.02) / (crack + lack + 0.04))),
        # A faint lack does not show in 3 mm, so a tile can speak for a line but not against it.
        "crack_seen": max(_log_odds(_better_half(answers[:, _CRACK])), 0),
    }


def _better_half(chances: Floats) -> float:
    """The mean of the higher half. A line that fades in places is still a line."""
    return float(np.sort(chances)[len(chances) // 2 :].mean())


def _contrast(seam: Seam, points: Floats) -> float:
    """How deep the outline lies, in grains."""
    reach = int(np.clip(2 * len(points) ** 0.5, 10, 60))
    low, high = np.maximum(points.min(axis=0) - reach, 0), points.max(axis=0) + reach + 1
    depth = valleys(blur(seam.picture[low[1] : high[1], low[0] : high[0]], 1.0), reach | 1)
    x, y = (points - low).T
    return max(float(np.percentile(depth[y, x] / seam.grain[points[:, 1], points[:, 0]], 80)), 0.1)


def _waviness(proposal: Proposal) -> float:
    """How far, in mm, the outline's middle strays from a smooth course. Machined edges do not stray."""
    along, across = proposal.axes
    station = ((along - along.min()) / 3).astype(int)
    weight = np.bincount(station, proposal.chances)
    used = np.flatnonzero(weight)
    if len(used) < 5:
        return 0.04
    middle = np.bincount(station, across * proposal.chances)[used] / weight[used]
    course = np.polynomial.Polynomial.fit(used, middle, min(1 + len(used) // 80, 6))
    return float(np.median(np.abs(middle - course(used)))) * OUTLINE_MM_PER_PX


def _log_odds(chance: float) -> float:
    return math.log((chance + _NEVER_SURE) / (1 + _NEVER_SURE - chance))
