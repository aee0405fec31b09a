"""Runs the outliner on simulated seams whose truth is known, to learn from what it proposes."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, stretch, to_bytes
from weldwatch.imaging.view import View, edges_of
from weldwatch.inspection.outlining import outline
from weldwatch.inspection.proposals import Proposal, propose
from weldwatch.inspection.seam import Seam
from weldwatch.inspection.strip import Strip
from weldwatch.inspection.tracking import Track
from weldwatch.models.manifest import Thresholds
from weldwatch.models.runtime import Networks
from weldwatch.training.scenes import Scene, bead_width, flaws_of_a_seam, seam_scene
from weldwatch.training.stages import Stage

_SHAPE, _MM_PER_PX = (576, 1408), 0.05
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
class TrialScene:
    scene: Scene
    seam: Seam
    proposals: list[Proposal]

    def truth(self, proposal: Proposal) -> Kind | None:
        """The flaw on which a fair part of the proposal lies."""
        x, y = self._on_plate(proposal.points).T
        counts = np.bincount(self.scene.plate.flaws[y, x], minlength=2)[1:]
        return self.scene.plate.kinds[counts.argmax()] if counts.sum() > 0.15 * len(x) else None

    def kinds_in_tile(self, point: Floats, flaw_width: float) -> set[Kind]:
        plate, reach = self.scene.plate, self.seam.tile_span(flaw_width) / 2
        (left, top), (right, bottom) = self._on_plate(np.array([point - reach, point + reach]))
        return {plate.kinds[number - 1] for number in np.unique(plate.flaws[top:bottom, left:right]) if number}

    def _on_plate(self, points: Floats) -> Floats:
        places = (self.seam.view.to_source(points) + 0.5) / self.scene.zoom
        inside: Floats = np.clip(places, 0, np.array(self.scene.plate.shape[::-1]) - 1).astype(int)
        return inside


def trial_scenes(networks: Networks, thresholds: Thresholds, stage: Stage, steps: range) -> Iterator[TrialScene]:
    for step in steps:
        rng = np.random.default_rng([stage.seed, step])
        scene = seam_scene(rng, _SHAPE, _MM_PER_PX, flaws_of_a_seam(rng), width=min(bead_width(rng), 22), aside=0.05)
        seam = Seam.cut(to_bytes(scene.pixels), _true_strip(scene), _MM_PER_PX / scene.zoom)
        yield TrialScene(scene, seam, propose(outline(seam, networks), thresholds))
        stage.report(stage.name, step + 1, stage.steps, None)


def _true_strip(scene: Scene) -> Strip:
    plate, view = scene.plate, View.around(edges_of(scene.pixels.shape), _COARSE_STEP * scene.zoom)
    markers = cv2.resize(plate.markers.astype(np.uint8), (view.width, view.height), interpolation=cv2.INTER_NEAREST)
    coarse_mm, everywhere = _MM_PER_PX * _COARSE_STEP, np.ones(view.width, bool)
    tracks = tuple(
        Track(
            centre=np.interp(np.arange(view.width) * coarse_mm, plate.x, seam.centre) / coarse_mm,
            width=np.full(view.width, seam.width / coarse_mm),
            on_metal=everywhere,
            followed=everywhere,
        )
        for seam in scene.seams
    )
    black, white = np.percentile(scene.pixels[::4, ::4], [0.1, 99.9]).tolist()
    return Strip(
        view=view,
        picture=stretch(view.sample(scene.pixels), black - 10, white + 10),
        film=np.ones(markers.shape, bool),
        bead=np.any([track.band(view.height) for track in tracks], axis=0),
        tracks=tracks,
        markers=markers > 0,
        black=black - 10,
        white=white + 10,
        bead_width_px=tracks[0].usual_width * view.step,
        film_width_px=None,
    )
