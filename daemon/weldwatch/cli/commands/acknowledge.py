"""`weldwatch acknowledge`."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.listing import printable
from weldwatch.cli.options import ConfigOption, DataOption
from weldwatch.errors import InputError

app = typer.Typer()


@app.command()
def acknowledge(
    undelivered: Annotated[
        bool, typer.Option("--undelivered", help="Give up the alerts and report mails that have been refused.")
    ] = False,
    folder: Annotated[
        Path | None,
        typer.Option(metavar="DIR", readable=False, help="This watched folder was replaced or unmounted on purpose."),
    ] = None,
    new_history: Annotated[
        bool, typer.Option("--new-history", help="The data folder was emptied on purpose, or has no backup.")
    ] = False,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """End an alarm that only a person can end."""
    from weldwatch.config import load_settings
    from weldwatch.incidents import IncidentKind
    from weldwatch.intake.names import path_as_text
    from weldwatch.service.alerts import give_up_alerts
    from weldwatch.store.database import opened
    from weldwatch.store.folders import forget_tree
    from weldwatch.store.incidents import close_incident
    from weldwatch.store.report_mails import give_up_mails

    if not (undelivered or folder or new_history):
        raise InputError("say which alarm: --undelivered, --folder DIR or --new-history")
    with opened(load_settings(config, data=data), create=False) as database, database.begin() as connection:
        if folder:
            path = path_as_text(os.path.normpath(folder.absolute()))
            if not forget_tree(connection, path):
                raise InputError(f"no folder {path} is on record. Give its path as `weldwatch status` shows it")
            print(f"{path} is taken as it is from the next scan on.")
        if new_history:
            close_incident(connection, IncidentKind.RECORDS_LOST, "", datetime.now(UTC))
            print("The present records are taken as the whole history.")
        if undelivered:
            lost = [*give_up_alerts(connection), *(f"a nightly report to {to}" for to in give_up_mails(connection))]
            print(*[printable(f"Given up: {each}") for each in lost] or ["Nothing is undelivered."], sep="\n")
