"""`weldwatch backup`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weldwatch.cli.options import ConfigOption, DataOption

if TYPE_CHECKING:
    from weldwatch.admin.backup import Copied

app = typer.Typer()

_NAMES_SHOWN = 10


@app.command()
def backup(
    folder: Annotated[
        Path, typer.Argument(readable=False, help="A new folder, or an earlier backup to bring up to date.")
    ],
    new: Annotated[
        bool, typer.Option("--new", help="Begin a backup in a folder that has lost its last one, or its mount.")
    ] = False,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Copy the records, archive, reports, settings and the files that they name. The daemon may keep running."""
    from weldwatch.admin.backup import back_up
    from weldwatch.config import load_settings

    copied = back_up(load_settings(config, data=data), folder, config, new=new)
    for problem in copied.unread:
        typer.echo(f"weldwatch: not backed up: {problem}", err=True)
    report_copied("Backed up", copied, folder / "archive")
    if copied.unread:
        raise typer.Exit(1)


def report_copied(verb: str, copied: "Copied", archive: Path) -> None:
    """Prints what was copied. Exits with 1 if `archive`, the copy, lacks an original or a model."""
    from weldwatch.admin.switching.catalogue import installed_models

    print(f"{verb} {copied.rows} records as of {copied.made_at:%Y-%m-%d %H:%M} UTC, and {copied.files} new files.")
    if copied.missing:
        print(
            f"weldwatch: {len(copied.missing)} of the archived originals and issued reports are missing or damaged, "
            "and were not copied. Check that the archive is mounted:",
            *copied.missing[:_NAMES_SHOWN],
            sep="\n  ",
            file=sys.stderr,
        )
    damaged = [entry.problem for entry in installed_models(archive) if entry.problem]
    for problem in damaged:
        print(f"weldwatch: a copied model is damaged: {problem}", file=sys.stderr)
    if copied.missing or damaged:
        raise typer.Exit(1)
