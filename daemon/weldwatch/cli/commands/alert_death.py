"""`weldwatch alert-death`."""

import typer

from weldwatch.cli.options import ConfigAsCallerOption
from weldwatch.errors import WeldwatchError

app = typer.Typer()


@app.command()
def alert_death(config: ConfigAsCallerOption = None) -> None:
    """Tell the alert targets that the daemon has died, at most once an hour. The systemd failure unit runs this."""
    from weldwatch.service import death_alert

    if failures := death_alert.alert_death(config):
        raise WeldwatchError(f"not delivered to {'; '.join(failures)}")
