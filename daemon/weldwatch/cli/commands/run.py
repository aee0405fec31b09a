import sys
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.options import DataOption, ScaleOption, config_option

app = typer.Typer()


@app.command()
def run(
    watch: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", readable=False, help="Folder to watch. Repeat it for several."),
    ] = None,
    once: Annotated[
        bool, typer.Option("--once", help="Inspect what is there now, write one report on it, and exit.")
    ] = False,
    mm_per_px: ScaleOption = None,
    data: DataOption = None,
    # Films from a folder named by hand must not slip into the installation's records.
    config: Annotated[Path | None, config_option(installed=True, as_owner=True, unless=("data", "watch"))] = None,
) -> None:
    """Watch folders for films, inspect each, write the reports and serve the pages."""
    from weldwatch.config import load_settings
    from weldwatch.service.logs import configure_logs
    from weldwatch.service.signals import stop_on_signals

    stop = stop_on_signals(exit_code_if_stuck=int(once))
    settings = load_settings(config, data=data, watch=watch or None, mm_per_px=mm_per_px)
    if not once:
        from weldwatch.service.daemon import run_daemon

        configure_logs(settings)
        run_daemon(settings, stop)
        return

    from weldwatch.cli.progress import progress_bar, tally
    from weldwatch.service.batch import run_once

    with progress_bar() as on_progress:
        configure_logs(settings)
        batch, report = run_once(settings, stop, on_progress)
    print(tally(batch.states.values()), file=sys.stderr)
    print(report)
    if not batch.finished:
        print("Stopped early. Run again to inspect the rest.", file=sys.stderr)
        raise typer.Exit(1)
