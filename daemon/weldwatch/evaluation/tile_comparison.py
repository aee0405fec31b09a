"""Sets two classifiers' answers on the same labelled tiles side by side, tile by tile."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from weldwatch.evaluation.comparison import (
    Comparison,
    Crack,
    LeftOut,
    PairedCount,
    crack_caution,
    films_seen,
    nothing_to_try,
)
from weldwatch.evaluation.tile_scores import TileScores
from weldwatch.imaging.arrays import Mask
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.manifest import Model
from weldwatch.training.answers import Answers
from weldwatch.training.record import TrainingRecord
from weldwatch.training.tile_set import TileSet

_CRACK, _SOUND = TILE_LABELS.index("crack"), TILE_LABELS.index("no_defect")
_ONLY_TILES = (
    "Tiles try only the classifier: not the search of a whole film, and not the thresholds. "
    "Tiles of one film are much alike, so they count for less than their number."
)


def unseen_tiles(tiles: TileSet, current: Model, candidate: Model) -> tuple[TileSet, list[LeftOut]]:
    """Leaves out the films that made either model, and any that holds a copy of a training tile."""
    known = np.concatenate([TrainingRecord.read(each.folder).fingerprints for each in (current, candidate)])
    copied = tiles.where(np.isin(tiles.fingerprints(), known)).film_names()
    seen = dict.fromkeys(copied, "it holds a copy of a training tile") | films_seen(current, candidate)
    left_out = [LeftOut(film, seen[film]) for film in tiles.film_names() if film in seen]
    if not len(unseen := tiles.without(seen)):
        raise nothing_to_try(left_out)
    return unseen, left_out


def compare_tiles(
    tiles: TileSet, left_out: list[LeftOut], current: Model, old: Answers, candidate: Model, new: Answers
) -> Comparison:
    cracked = tiles.labels == _CRACK
    return Comparison(
        current=current.stamp,
        candidate=candidate.stamp,
        tried_on=f"tiles: {len(tiles)}; their films: {len(tiles.film_names())}",
        left_out=left_out,
        measures=list(_measures(TileScores(tiles.labels, old).counts, TileScores(tiles.labels, new).counts)),
        cracks_lost=_by_film(tiles, cracked & (old != _SOUND) & (new == _SOUND)),
        cracks_renamed=_by_film(tiles, cracked & (old == _CRACK) & (new != _CRACK) & (new != _SOUND)),
        cracks_gained=_by_film(tiles, cracked & (old == _SOUND) & (new != _SOUND)),
        cautions=[*crack_caution(int(cracked.sum())), _ONLY_TILES],
    )


def _measures(old: NDArray[np.int64], new: NDArray[np.int64]) -> Iterator[PairedCount]:
    for index, label in enumerate(TILE_LABELS):
        if total := int(old[index].sum()):
            name = f"{label.replace('_', ' ')} named rightly"
            yield PairedCount(name, int(old[index, index]), int(new[index, index]), total)
    yield PairedCount("all named rightly", int(old.trace()), int(new.trace()), int(old.sum()))


def _by_film(tiles: TileSet, changed: Mask) -> list[Crack]:
    every = Counter(tiles.films[tiles.labels == _CRACK].tolist())
    counts = Counter(tiles.films[changed].tolist())
    return [Crack(film, note=f"{count} of its {every[film]} crack tiles") for film, count in sorted(counts.items())]
