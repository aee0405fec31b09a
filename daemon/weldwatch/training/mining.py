"""Cuts tiles on simulated flaws, on the outliner's false proposals, and on the busiest sound parts of the bead."""

import json
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, Pixels, to_bytes
from weldwatch.imaging.tiles import TILE_PX
from weldwatch.inspection.evidence import tile_spots
from weldwatch.inspection.seam import Seam
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.manifest import Thresholds
from weldwatch.models.runtime import Networks
from weldwatch.training.kept import kept_arrays, parts
from weldwatch.training.stages import Stage
from weldwatch.training.tile_set import TileSet
from weldwatch.training.trial_scenes import TILE_LABEL_OF, TrialScene, trial_scenes

# Lower than in use, to bring out more of the outliner's mistakes.
_EAGER = Thresholds(outline=0.1, proposal=0.15)


def simulated_tiles(networks: Networks, stage: Stage) -> TileSet:
    rng = np.random.default_rng(stage.seed)

    def mine(steps: range) -> dict[str, Floats]:
        rows = [row for scene in trial_scenes(networks, _EAGER, stage, steps) for row in _labelled_tiles(rng, scene)]
        return {
            "tiles": np.array([tile for tile, _ in rows], np.uint8).reshape(-1, TILE_PX, TILE_PX),
            "labels": np.array([label for _, label in rows], np.int64),
            # With it, a resumed run cuts the same tiles as an unbroken one.
            "generator": np.frombuffer(json.dumps(rng.bit_generator.state).encode(), np.uint8),
        }

    mined = []
    for path, steps in parts(stage):
        mined.append(kept_arrays(path, partial(mine, steps)))
        rng.bit_generator.state = json.loads(mined[-1]["generator"].tobytes())
    tiles, labels = (np.concatenate([part[name] for part in mined]) for name in ("tiles", "labels"))
    return TileSet(tiles, labels, np.full(len(labels), "simulated"))


def _labelled_tiles(rng: Generator, scene: TrialScene) -> Iterator[tuple[Pixels, int]]:
    spots: list[tuple[Floats, float, Kind | None]] = [(point, 0, None) for point in _busy_points(rng, scene.seam)]
    for proposal in scene.proposals:
        points, kind = tile_spots(proposal), scene.truth(proposal)
        spots += [(point, proposal.width_px, kind) for point in points[:: 1 + len(points) // 4]]
    for point, width, kind in spots:
        # Real tiles have their flaw anywhere, so these must too.
        shifted = point + rng.uniform(-1, 1, 2) * rng.choice([3, 13])
        if kind in TILE_LABEL_OF and scene.kinds_in_tile(shifted, width) == ({kind} if kind else set()):
            yield to_bytes(scene.seam.tile(shifted, width)), TILE_LABELS.index(TILE_LABEL_OF[kind])


def _busy_points(rng: Generator, seam: Seam) -> list[Floats]:
    points = np.column_stack([rng.integers(size, size=40) for size in seam.picture.shape[::-1]])
    unevenness = [
        seam.picture[max(y - 8, 0) : y + 8, max(x - 8, 0) : x + 8].std() / seam.grain[y, x] for x, y in points
    ]
    return list(points[np.argsort(unevenness)[[-1, -6, -16]]])
