"""Puts a candidate beside the model in use."""

from pathlib import Path

from weldwatch.config import Settings
from weldwatch.errors import InputError
from weldwatch.evaluation.comparison import Comparison, films_seen
from weldwatch.evaluation.film_comparison import compare_films, try_model
from weldwatch.evaluation.held_out import from_reviews, from_table
from weldwatch.evaluation.tile_comparison import compare_tiles, unseen_tiles
from weldwatch.models.manifest import Model
from weldwatch.models.runtime import Networks
from weldwatch.training.answers import answers_of
from weldwatch.training.stages import Report
from weldwatch.training.tile_set import read_tiles

_STAGES = "current model", "candidate"


def compare_models(
    settings: Settings, current: Model, candidate: Model, labelled: Path | None, limit: int | None, report: Report
) -> Comparison:
    """Compares them on a table of films, a folder of tiles, or else the reviewed films. Nothing is recorded."""
    if current.stamp == candidate.stamp:
        raise InputError(f"{candidate.stamp.name} is the current model. Name another, or give --against MODEL")
    models = list(zip((current, candidate), _STAGES, strict=True))
    if labelled and labelled.is_dir():
        if limit is not None:
            raise InputError("--limit counts films, and does not apply to a folder of tiles")
        tiles, left_out = unseen_tiles(read_tiles(labelled), current, candidate)
        old, new = (answers_of(Networks.of(model), tiles, stage, report) for model, stage in models)
        return compare_tiles(tiles, left_out, current, old, candidate, new)
    seen = films_seen(current, candidate)
    films = from_table(labelled, settings, seen, limit) if labelled else from_reviews(settings, seen, limit)
    return compare_films(films, *(try_model(model, settings, films, stage, report) for model, stage in models))
