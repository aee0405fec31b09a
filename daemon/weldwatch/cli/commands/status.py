import json
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

import typer

from weldwatch.cli.listing import printable
from weldwatch.cli.options import ConfigOption, DataOption, JsonOption
from weldwatch.errors import ModelError, StoreError

if TYPE_CHECKING:
    from weldwatch.config import Settings
    from weldwatch.monitoring.health import Health

app = typer.Typer()

_ARCHIVE_PATIENCE_S = 3


@app.command()
def status(as_json: JsonOption = False, data: DataOption = None, config: ConfigOption = None) -> None:
    """Show health and waiting films. Exits with 0 when well, 1 on a warning, 2 when films are not being inspected."""
    from weldwatch.config import load_settings
    from weldwatch.monitoring.health import Level, read_health
    from weldwatch.store.database import opened

    settings = load_settings(config, data=data)
    try:
        with opened(settings, create=False) as database:
            health = read_health(database)
    except StoreError as error:
        if as_json:
            print(json.dumps({"level": Level.CRITICAL.label, "problems": [str(error)]}))
        raise
    model = _model(settings)
    if as_json:
        print(json.dumps(health.as_json() | {"model": model}))
    else:
        for line in _lines(health, model, settings):
            print(printable(line))
    raise typer.Exit(health.level.value)


def _model(settings: "Settings") -> str:
    """Names the model in use. A monitor must get its answer even when the archive's mount hangs."""
    from weldwatch.archive.models import model_label, read_choice
    from weldwatch.background import BackgroundCall

    reading = BackgroundCall("model", lambda: read_choice(settings))
    if not reading.ends_within(_ARCHIVE_PATIENCE_S):
        return "not known: the archive does not answer"
    try:
        choice = reading.result()
    except (ModelError, OSError) as error:
        return f"not known: {error}"
    if choice.switch and choice.folder:
        return f"{model_label(choice.switch.name, choice.switch.sha256)}, {choice.why(settings)}"
    return f"{choice.folder or 'the shipped one'}, {choice.why(settings)}"


def _lines(health: "Health", model: str, settings: "Settings") -> Iterator[str]:
    calendar = settings.calendar

    def local(moment: datetime | None) -> str:
        return f"{calendar.local(moment):%Y-%m-%d %H:%M}" if moment else "none yet"

    well = "the daemon is running" if health.running else "no daemon has run here, only `run --once`"
    yield f"{health.level.label.upper()}: {health.problems[0] if health.problems else well}"
    yield from (f"  {problem}" for problem in health.problems[1:])
    counts = ", ".join(f"{count} {state}" for state, count in health.counts.items())
    yield f"Files        {sum(health.counts.values())} seen: {counts}"
    yield f"New films    {health.arrivals_waiting} waiting"
    yield f"Last result  {local(health.last_inspected_at)}"
    yield f"Device       {health.device or 'not known yet'}"
    yield f"Model        {model}"
    if len({worker.model for worker in health.live_workers if worker.model}) > 1:
        yield "  The processes use different models. Unless a switch is under way, check each one's setting model"
    for worker in health.live_workers:
        using = f"{worker.device}, model {worker.model}" if worker.device else "loading the model"
        yield f"Process      {worker.name} on {worker.host}, pid {worker.pid}: {using}"
    for failure in health.recent_failures:
        yield f"Failed       {local(failure.changed_at)}  {failure.path}: {failure.reason}"
