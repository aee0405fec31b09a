"""Options of the commands that run a model."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from weldwatch.config import Settings

ModelOption = Annotated[
    str | None,
    typer.Option("--model", metavar="MODEL", help="Not the one in use, but a folder, an installed name or `shipped`."),
]
ScaleOption = Annotated[float | None, typer.Option("--mm-per-px", metavar="X", help="Size of a pixel at the weld.")]


def settings_with_model(config: Path | None, *, model: str | None = None, **options: object) -> "Settings":
    """Their `model` is the folder of the one asked for, or else of the one that the daemon would use."""
    from weldwatch.admin.switching.catalogue import find_model
    from weldwatch.archive.films import Archive
    from weldwatch.archive.models import Choice, read_choice
    from weldwatch.config import load_settings

    settings = load_settings(config, **options)
    if model is not None:
        return Choice(find_model(settings, model).folder).applied_to(settings)
    choice = read_choice(settings)
    if settings.archive and choice == Choice(None) and not Archive(settings.archive).is_in_use():
        print(f"weldwatch: there is no archive in {settings.archive}, so this is the shipped model.", file=sys.stderr)
    return choice.applied_to(settings)
