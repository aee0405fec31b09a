"""Measures what a network needs in order to run in 8 bits."""

from pathlib import Path

import numpy as np

from weldwatch.imaging.tiles import TileForm
from weldwatch.models.manifest import weights_file
from weldwatch.models.on_openvino import measure_ranges
from weldwatch.models.topology import LOCATOR, Ranges, classifier_wiring, outliner_wiring
from weldwatch.models.weights import read_folded
from weldwatch.training.frames import locator_example
from weldwatch.training.scenes import SIMULATED_KINDS
from weldwatch.training.seams import simulated_example
from weldwatch.training.tile_set import TileSet

_MOST_TILES, _AT_ONCE = 512, 8
EXAMPLES = 24


def classifier_ranges(folder: Path, form: TileForm, *sources: TileSet) -> Ranges:
    """Measures the classifier's ranges.

    Over a sample of the tiles that it was trained on, with as many from each source.
    """
    rng = np.random.default_rng(0)
    some = np.concatenate([each.tiles[rng.permutation(len(each))[: _MOST_TILES // len(sources)]] for each in sources])
    batches = (
        np.stack([form(tile) for tile in some[start : start + _AT_ONCE].astype(np.float32)])
        for start in range(0, len(some), _AT_ONCE)
    )
    return measure_ranges(classifier_wiring(form.px), read_folded(weights_file(folder, "classifier")), batches)


def unet_ranges(folder: Path, name: str) -> Ranges:
    """Measures the locator's or the outliner's ranges, over simulated examples."""
    wiring, example = {
        "locator": (LOCATOR, locator_example),
        "outliner": (outliner_wiring(len(SIMULATED_KINDS)), simulated_example),
    }[name]
    rng = np.random.default_rng(0)
    batches = (example(rng)[0][None].astype(np.float32) for _ in range(EXAMPLES))
    return measure_ranges(wiring, read_folded(weights_file(folder, name)), batches)
