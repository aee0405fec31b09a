import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.options import (
    DataOption,
    JsonOption,
    ModelOption,
    NamedConfigOption,
    ScaleOption,
    become_owner_of,
    settings_with_model,
)
from weldwatch.domain import ScaleSource
from weldwatch.errors import InputError

app = typer.Typer()


@app.command()
def qualify(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILM]...",
            readable=False,
            help="Sound films, or folders of them. Default: 20 of the latest in the records, accepted ones first.",
        ),
    ] = None,
    as_json: JsonOption = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write the page to file.")] = None,
    kind: Annotated[list[str] | None, typer.Option(metavar="KIND", help="Plant only this kind of flaw.")] = None,
    copies: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=1000, help="Copies of each film to plant. Default: about 120 in all."),
    ] = None,
    grains: Annotated[
        float | None,
        typer.Option(metavar="X", min=0.5, max=100, help="State the contrast in grains, not by each film's IQI wire."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    against: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Try this model too, and exit with 1 if it does better.")
    ] = None,
    mm_per_px: ScaleOption = None,
    model: ModelOption = None,
    data: DataOption = None,
    config: NamedConfigOption = None,
) -> None:
    """Measure the probability of detection on your own films, with virtual flaws."""
    if mm_per_px and not files:
        raise InputError("films in the records have their own scales; --mm-per-px is for files")
    if html and not os.access(html if html.exists() else html.parent, os.W_OK):
        raise InputError(f"{html} cannot be written: its folder is missing, or closed to this user")
    settings = settings_with_model(config, data=data, mm_per_px=mm_per_px, model=model)

    from weldwatch.admin.switching.catalogue import find_model
    from weldwatch.archive.films import Archive
    from weldwatch.cli.progress import second_interrupt_kills, stage_progress
    from weldwatch.cli.qualification_text import changes_text, qualification_text
    from weldwatch.evaluation import qualifying
    from weldwatch.evaluation.comparison import films_seen
    from weldwatch.evaluation.lab_films import films_in_files, films_in_records
    from weldwatch.evaluation.qualification import changes
    from weldwatch.evaluation.qualification_page import file_qualification, qualification_page
    from weldwatch.inspection.hints import film_hints
    from weldwatch.models.manifest import read_model

    plan = qualifying.Plan(kinds=qualifying.kinds_named(kind or ()), copies=copies, grains=grains, seed=seed)
    models = [*([find_model(settings, against)] if against else []), read_model(settings.model)]
    seen = films_seen(models[0], models[-1])
    if files:
        hints = film_hints(settings, ScaleSource.OPTION if mm_per_px else ScaleSource.SETTINGS)
        films = films_in_files(files, hints, seen)
    else:
        films = films_in_records(settings, seen)
    with second_interrupt_kills(), stage_progress() as report:
        *others, result = qualifying.qualify(films, models, settings, plan, report)
    compared = [change for other in others for change in changes(other, result)]
    page = qualification_page(result, settings, *others)
    if html:
        html.write_text(page, encoding="utf-8")
    if as_json:
        print(json.dumps(result.as_json() | {"against": [vars(each) for each in compared]}))
    else:
        print(qualification_text(result) + changes_text(compared), end="")
    # Loose files may be another lab's, so they count for an installation only when it was named.
    if (data or config or not files) and Archive(settings.archive_folder).is_in_use():
        become_owner_of(settings.data)
        print(f"Filed as {file_qualification(result, page, settings)}", file=sys.stderr)
    raise typer.Exit(any(each.is_worse for each in compared))
