"""Runs the outliner on simulated seams whose truth is known, to learn from what it proposes."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, to_bytes
from weldwatch.imaging.tiles import TILE_MM_PER_PX, TILE_PX
from weldwatch.imaging.view import View, edges_of
from weldwatch.inspection.outlining import outline
from weldwatch.inspection.proposals import Proposal, propose
from weldwatch.inspection.seam import Seam
from weldwatch.inspection.strip import Strip
from weldwatch.models.manifest import Thresholds
from weldwatch.models.runtime import Networks
from weldwatch.simulator.plate import Plate
from weldwatch.training.augment import redigitise
from weldwatch.training.scenes import close_up
from weldwatch.training.stages import Stage

_SHAPE = (512, 1440)
_COARSE_STEP = 8
TILE_LABEL_OF = {
    None: "no_defect",
    Kind.CRACK: "crack",
    Kind.LACK_OF_FUSION: "lack_of_penetration",
    Kind.LACK_OF_PENETRATION: "lack_of_penetration",
    Kind.PORE: "pore",
    Kind.SLAG: "pore",
}


@dataclass(frozen=True)
class Rehearsal:
    seam: Seam
    plate: Plate
    proposals: list[Proposal]

    def truth(self, proposal: Proposal) -> Kind | None:
        """The flaw on which a fair part of the proposal lies."""
        x, y = np.clip(self.seam.view.to_source(proposal.points).round(), 0, np.array(_SHAPE[::-1]) - 1).astype(int).T
        counts = np.bincount(self.plate.flaws[y, x], minlength=2)[1:]
        return self.plate.kinds[counts.argmax()] if counts.sum() > 0.15 * len(x) else None

    def kinds_in_tile(self, point: Floats) -> set[Kind]:
        x, y = np.maximum(self.seam.view.to_source(point) - TILE_PX / 2, 0).astype(int)
        return {self.plate.kinds[n - 1] for n in np.unique(self.plate.flaws[y : y + TILE_PX, x : x + TILE_PX]) if n}


def rehearse(networks: Networks, thresholds: Thresholds, stage: Stage, steps: range) -> Iterator[Rehearsal]:
    for step in steps:
        rng = np.random.default_rng([stage.seed, step])
        picture, plate = close_up(rng, _SHAPE, TILE_MM_PER_PX, int(rng.choice([0, 1, 2, 3])))
        pixels = to_bytes(redigitise(rng, picture) if rng.random() < 0.3 else picture)
        seam = Seam.cut(pixels, _true_strip(plate, picture), TILE_MM_PER_PX)
        yield Rehearsal(seam, plate, propose(outline(seam, networks), thresholds))
        stage.report(stage.name, step + 1, stage.steps, None)


def _true_strip(plate: Plate, picture: Floats) -> Strip:
    view = View.around(edges_of(plate.shape), _COARSE_STEP)
    bead, markers = (
        cv2.resize(mask.astype(np.uint8), (view.width, view.height), interpolation=cv2.INTER_NEAREST) > 0
        for mask in (plate.bead, plate.markers)
    )
    black, white = np.percentile(picture[::4, ::4], [0.1, 99.9]).tolist()
    return Strip(
        view=view,
        film=np.ones_like(bead),
        bead=bead,
        markers=markers,
        black=black - 10,
        white=white + 10,
        bead_width_px=float(plate.bead.sum(axis=0).mean()),
        film_width_px=None,
    )
