"""`weldwatch dossier`: the hand-over file of a line or a project."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.options import ConfigOption, DataOption
from weldwatch.errors import InputError

app = typer.Typer()


@app.command()
def dossier(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The .zip file to write.")],
    line: Annotated[str | None, typer.Option(metavar="NAME", help="A line.")] = None,
    project: Annotated[str | None, typer.Option(metavar="NAME", help="A project, or the line's.")] = None,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Pack a line's or a project's weld register, reports, originals, checksums and open items into one file."""
    from weldwatch.archive.files import write_whole
    from weldwatch.config import load_settings
    from weldwatch.reports.joints.dossier import Dossier
    from weldwatch.store.database import opened

    if output.suffix.lower() != ".zip" or output.is_dir():
        raise InputError(f"--output {output}: give a file whose name ends in .zip")
    settings = load_settings(config, data=data)
    with opened(settings, create=False) as database:
        packed = Dossier(database, settings, line=line, project=project)
        write_whole(output, packed.chunks())
    print(f"Joints: {packed.joints}. Open items: {packed.open_items}.", file=sys.stderr)
    print(output.absolute())
