"""`weldwatch restore`."""

from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.commands.backup import report_copied
from weldwatch.cli.options import ConfigOption, DataOption

app = typer.Typer()


@app.command()
def restore(
    folder: Annotated[
        Path,
        typer.Argument(readable=False, help="A backup's folder, or a records-DATE.json in it for an earlier state."),
    ],
    set_aside: Annotated[
        bool,
        typer.Option("--set-aside", help="First move SQLite records and reports that are in the way to a subfolder."),
    ] = False,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Fill an empty installation from a backup. It never overwrites records."""
    from weldwatch.admin import backup
    from weldwatch.config import load_settings

    settings = load_settings(config, data=data)
    copied = backup.restore(settings, folder, set_aside=set_aside)
    if copied.set_aside:
        print(f"The former records and reports are in {copied.set_aside}.")
    if copied.site_folder:
        print(f"The settings and the files that they name are in {copied.site_folder}, under their former paths.")
    report_copied("Restored", copied, settings.archive_folder)
