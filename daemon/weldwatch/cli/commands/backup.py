"""`weldwatch backup`."""

from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.copied import report_copied
from weldwatch.cli.options import ConfigOption, DataOption
from weldwatch.store.refusals import explained

app = typer.Typer()


@app.command()
def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder, or an earlier backup to bring up to date.")],
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Copy the records, archive, reports, settings and the files that they name. The daemon may keep running."""
    from weldwatch.admin.backup import back_up
    from weldwatch.config import load_settings

    copied = back_up(load_settings(config, data=data), folder, config)
    for problem in copied.unread:
        typer.echo(f"weldwatch: not backed up: {explained(problem)}", err=True)
    report_copied("Backed up", copied, folder / "archive")
    if copied.unread:
        raise typer.Exit(1)
