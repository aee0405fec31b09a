"""Options that several commands share."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.owner import become_owner_of

# Their films may be another camera's, which the installation's scale would size wrongly.
_ON_ANY_FILMS = {"inspect", "classify", "evaluate", "features"}


def _enter_installation(context: typer.Context, config: Path | None) -> Path | None:
    """Settles which settings file the command reads, and as which user it runs."""
    from weldwatch.config import load_settings
    from weldwatch.config.installed import installed_config

    command, data = context.command.name, context.params.get("data")
    if command == "init":
        return config
    # Films from a folder named by hand must not slip into the installation's records.
    installed = None if config or data or context.params.get("watch") else installed_config()
    if command in _ON_ANY_FILMS:
        if installed:
            print(f"weldwatch: for this installation's scale and model, add --config {installed}", file=sys.stderr)
        return config
    if installed and context.params.get("on") and not context.params.get("mm_per_px"):
        print(f"weldwatch: films get the scale in {installed}. For another, give --mm-per-px", file=sys.stderr)
    config = config or installed
    # `calibrate` and `welds tables --copy-to` write into the settings' folder, which takes root.
    if os.geteuid() == 0 and command != "calibrate" and not context.params.get("copy_to"):
        become_owner_of(load_settings(config, data=data).data)
    return config


DataOption = Annotated[
    Path | None,
    # Eager, so that it is known when --config is settled.
    typer.Option("--data", metavar="DIR", is_eager=True, help="Folder for the database, archive and reports."),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE",
        envvar="WELDWATCH_CONFIG",
        callback=_enter_installation,
        help="Settings file (TOML). Commands on records default to /etc/weldwatch/weldwatch.toml, unless given --data.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
