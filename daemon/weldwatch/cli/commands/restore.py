"""`weldwatch restore`."""

from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.copied import report_copied
from weldwatch.cli.options import ConfigOption, DataOption

app = typer.Typer()


@app.command()
def restore(
    folder: Annotated[Path, typer.Argument(help="A folder made by `weldwatch backup`.")],
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Fill an empty installation from a backup. It never overwrites records."""
    from weldwatch.config import load_settings
    from weldwatch.store import backup

    settings = load_settings(config, data=data)
    copied = backup.restore(settings, folder)
    if copied.site_folder:
        print(f"The settings and the files that they name are in {copied.site_folder}, under their former paths.")
    report_copied("Restored", copied, settings.archive_folder)
