import json
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.inspection_options import ModelOption, ScaleOption
from weldwatch.cli.options import ConfigOption, JsonOption
from weldwatch.errors import InputError

app = typer.Typer()


@app.command()
def evaluate(
    labelled: Annotated[
        Path,
        typer.Argument(metavar="PATH", exists=True, help="A CSV table of films and their flaws, or a folder of tiles."),
    ],
    as_json: JsonOption = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page with pictures of the misses.")
    ] = None,
    mm_per_px: ScaleOption = None,
    model: ModelOption = None,
    config: ConfigOption = None,
) -> None:
    """Measure a model on your own labelled films or tiles."""
    from weldwatch.config import load_settings
    from weldwatch.training.film_labels import read_labels

    settings = load_settings(config, mm_per_px=mm_per_px, model=model)
    if html and (labelled.is_dir() or not html.parent.is_dir()):
        raise InputError("--html needs a table of films to evaluate, and an existing folder to write in")
    films = None if labelled.is_dir() else read_labels(labelled)

    from weldwatch.cli.stage_progress import stage_progress
    from weldwatch.inspection.hints import film_hints
    from weldwatch.inspection.inspector import Inspector
    from weldwatch.models.manifest import read_model
    from weldwatch.models.runtime import Networks
    from weldwatch.training.film_evaluation import FilmEvaluation
    from weldwatch.training.tile_evaluation import TileEvaluation
    from weldwatch.training.tile_set import read_tiles

    result: FilmEvaluation | TileEvaluation
    with stage_progress() as report:
        if films:
            result = FilmEvaluation(films, Inspector(settings), film_hints(settings), report)
            if html:
                html.write_text(result.as_html(), encoding="utf-8")
        else:
            chosen = read_model(settings.model)
            result = TileEvaluation(read_tiles(labelled), chosen, Networks(chosen.folder), report)
    print(json.dumps(result.as_json()) if as_json else result.as_text())
