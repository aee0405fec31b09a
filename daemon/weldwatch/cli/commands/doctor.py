"""`weldwatch doctor`."""

from typing import Annotated

import typer

from weldwatch.cli.listing import printable
from weldwatch.cli.options import ConfigOption, DataOption

app = typer.Typer()


@app.command()
def doctor(
    quick: Annotated[bool, typer.Option("--quick", help="Do not try the model on a simulated film.")] = False,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Check this installation and name each fix. Run it as root or as the daemon's user."""
    from weldwatch.admin.doctor import Grade, examine
    from weldwatch.config import load_settings

    faulty = False
    for result in examine(load_settings(config, data=data), config, quick=quick):
        is_fault = result.grade is Grade.FAULT
        mark = result.grade.upper() if is_fault else result.grade
        print(f"{mark:<8} {result.subject:<9} {printable(result.message)}", flush=True)
        faulty |= is_fault
    raise typer.Exit(int(faulty))
