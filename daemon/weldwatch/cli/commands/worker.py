import typer

from weldwatch.cli.options import ConfigOption, DataOption

app = typer.Typer()


@app.command()
def worker(data: DataOption = None, config: ConfigOption = None) -> None:
    """Inspect films from the daemon's queue, in one more process or on one more machine."""
    from weldwatch.config import load_settings
    from weldwatch.service.logs import configure_logs
    from weldwatch.service.signals import stop_on_signals

    stop = stop_on_signals()
    settings = load_settings(config, data=data)

    from weldwatch.service.daemon import run_worker

    configure_logs(settings)
    run_worker(settings, stop)
