import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weldwatch.cli.options import (
    DataOption,
    JsonOption,
    ModelOption,
    NamedConfigOption,
    ScaleOption,
    settings_with_model,
)
from weldwatch.errors import InputError

if TYPE_CHECKING:
    from weldwatch.training.splits import Fold

app = typer.Typer()
_TILES, _RECIPE = "For tiles", "For tiles: measure the recipe, not a model"


class Split(StrEnum):
    FILM = "film"
    RANDOM = "random"


@app.command()
def evaluate(
    labelled: Annotated[
        Path,
        typer.Argument(
            metavar="PATH", exists=True, help="A spreadsheet of films and their flaws, or a folder of tiles."
        ),
    ],
    as_json: JsonOption = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a page.")] = None,
    mm_per_px: ScaleOption = None,
    model: ModelOption = None,
    data: DataOption = None,
    config: NamedConfigOption = None,
    all_tiles: Annotated[
        bool,
        typer.Option("--all-tiles", help="Also test on films that the model was made with.", rich_help_panel=_TILES),
    ] = False,
    degraded: Annotated[
        bool,
        typer.Option("--degraded", help="Also test with low contrast, noise and uneven light.", rich_help_panel=_TILES),
    ] = False,
    cross_validate: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help="Train and test a classifier for each of five folds, and keep them here. The same command resumes.",
            rich_help_panel=_RECIPE,
        ),
    ] = None,
    split: Annotated[
        Split, typer.Option(help="Folds by film, or the published random tiles.", rich_help_panel=_RECIPE)
    ] = Split.FILM,
    fold: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this fold.", rich_help_panel=_RECIPE)
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Steps a fold. Default: as `train`.", rich_help_panel=_RECIPE)
    ] = None,
    imagenet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, help="As for `train`.", rich_help_panel=_RECIPE),
    ] = None,
) -> None:
    """Measure a model on your own labelled films or tiles."""
    from weldwatch.evaluation.film_labels import read_labels

    settings = settings_with_model(config, data=data, mm_per_px=mm_per_px, model=model)
    if html and not html.parent.is_dir():
        raise InputError(f"--html: there is no folder {html.parent}")
    if not labelled.is_dir() and (all_tiles or degraded or cross_validate):
        raise InputError("--all-tiles, --degraded and --cross-validate need a folder of tiles")
    if cross_validate and (model or all_tiles):
        raise InputError("--cross-validate trains classifiers of its own, so it takes neither --model nor --all-tiles")
    if not cross_validate and (split is not Split.FILM or fold or steps or imagenet):
        raise InputError("--split, --fold, --steps and --imagenet need --cross-validate")
    films = None if labelled.is_dir() else read_labels(labelled)

    from weldwatch.cli.progress import second_interrupt_kills, stage_progress
    from weldwatch.evaluation import tile_pages
    from weldwatch.evaluation.film_evaluation import FilmEvaluation
    from weldwatch.evaluation.tile_evaluation import TileEvaluation
    from weldwatch.inspection.hints import film_hints
    from weldwatch.inspection.inspector import Inspector
    from weldwatch.models.manifest import read_model
    from weldwatch.training.tile_set import read_tiles

    with second_interrupt_kills(), stage_progress() as report:
        if films:
            on_films = FilmEvaluation(films, Inspector(settings), film_hints(settings), report)
            record, text, page = on_films.as_json(), on_films.as_text(), on_films.as_html()
        else:
            if cross_validate:
                from weldwatch.evaluation.cross_validation import FoldTraining
                from weldwatch.models.on_keras import device_name
                from weldwatch.training.classifier import STEPS

                print(f"Device: {device_name(require_gpu=settings.require_gpu)}", file=sys.stderr)
                training = FoldTraining(work=cross_validate, steps=steps or STEPS, imagenet=imagenet, report=report)
                folds = _folds(labelled, split, fold)
                on_tiles = TileEvaluation.of_recipe(folds, training.classifier, report, degraded=degraded)
            else:
                tiles, chosen = read_tiles(labelled), read_model(settings.model)
                on_tiles = TileEvaluation.of_model(tiles, chosen, report, by_film=not all_tiles, degraded=degraded)
            record, text, page = on_tiles.as_json(), tile_pages.as_text(on_tiles), tile_pages.as_html(on_tiles)
    print(json.dumps(record) if as_json else text)
    if html:
        html.write_text(page, encoding="utf-8")


def _folds(folder: Path, split: Split, wanted: list[str] | None) -> list["Fold"]:
    from weldwatch.training.splits import film_folds, random_folds
    from weldwatch.training.tile_set import film_column, read_tiles

    tiles = read_tiles(folder)
    folds = film_folds(tiles, film_column(folder, "fold")) if split is Split.FILM else random_folds(tiles, 0)
    names = [fold.name for fold in folds]
    if unknown := [name for name in wanted or () if name not in names]:
        raise InputError(f"there is no fold {unknown[0]!r}: the folds are {', '.join(names)}")
    return [fold for fold in folds if not wanted or fold.name in wanted]
