"""`weldwatch doctor`."""

from typing import Annotated

import typer

from weldwatch.cli.listing import printable
from weldwatch.cli.options import ConfigOption, DataOption
from weldwatch.store.refusals import explained

app = typer.Typer()


@app.command()
def doctor(
    quick: Annotated[bool, typer.Option("--quick", help="Do not try the model on a simulated film.")] = False,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Check this installation and name each fix. Run it as root or as the daemon's user."""
    from weldwatch.admin.doctor import Outcome, examine
    from weldwatch.config import load_settings

    faulty = False
    for finding in examine(load_settings(config, data=data), config, quick=quick):
        is_fault = finding.outcome is Outcome.FAULT
        mark = finding.outcome.upper() if is_fault else finding.outcome
        print(f"{mark:<8} {finding.subject:<9} {printable(explained(finding.message))}", flush=True)
        faulty |= is_fault
    raise typer.Exit(int(faulty))
