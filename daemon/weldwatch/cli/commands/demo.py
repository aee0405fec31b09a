"""`weldwatch demo`: the whole product, on simulated films."""

import logging
import shlex
import socket
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weldwatch.domain import Kind

if TYPE_CHECKING:
    from weldwatch.config import Settings
    from weldwatch.demo.run import Demo

app = typer.Typer()


@app.command()
def demo(
    data: Annotated[
        Path, typer.Option("--data", metavar="DIR", help="A new or empty folder, or that of an earlier demo.")
    ] = Path("weldwatch-demo"),
    films: Annotated[int, typer.Option(min=4, max=90, help="How many full-size films to simulate.")] = 6,
    serve: Annotated[
        bool | None,
        typer.Option("--serve/--no-serve", help="Serve the pages afterwards. Default: on a terminal."),
    ] = None,
) -> None:
    """Simulate films with known flaws, pass them through the daemon, and write their reports."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeElapsedColumn

    from weldwatch.demo.run import demo_settings, run_demo

    # The damaged file is meant, and the table tells of it.
    logging.basicConfig(level=logging.ERROR)
    if serve is None:
        serve = sys.stdin.isatty() and sys.stdout.isatty()
    # With no port, reports link to no viewer.
    settings = demo_settings(data, _free_port() if serve else 0)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    steps: dict[str, TaskID] = {}
    with Progress(*columns, console=Console(stderr=True)) as progress:

        def show(step: str, done: int, total: int) -> None:
            if step not in steps:
                steps[step] = progress.add_task(step)
            progress.update(steps[step], completed=done, total=total)

        result = run_demo(settings, films, show)

    _print_outcomes(result)
    folder = shlex.quote(str(data))
    print(f"\nReport:       {result.report}")
    print(f"All reports:  {settings.reports_folder / 'index.html'}")
    print(f"Next, try:    weldwatch query --data {folder} --class crack")
    if serve:
        _serve(settings)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _print_outcomes(result: "Demo") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(
        "Joint", "Planted", "Result", "Found there", "False calls", title="Simulated films", box=box.SIMPLE_HEAD
    )
    for outcome in result.outcomes:
        planted, film = outcome.planted, outcome.film
        table.add_row(
            planted.joint,
            planted.fault or _tally(planted.kinds) or "nothing",
            film.status.label if film.status else film.state,
            _tally(flag.kind for flag in outcome.hits) or ("missed" if planted.kinds else ""),
            str(len(outcome.false_calls) or ""),
        )
    Console(markup=False).print(table)


def _tally(kinds: Iterable[Kind]) -> str:
    counts = Counter(sorted(kinds, key=lambda kind: kind.rank))
    return ", ".join(kind.label + (f" x{count}" if count > 1 else "") for kind, count in counts.items())


def _serve(settings: "Settings") -> None:
    from weldwatch.records.users import one_time_link
    from weldwatch.store.database import opened
    from weldwatch.web.app import create_app
    from weldwatch.web.server import WebServer

    with (
        opened(settings) as database,
        WebServer(create_app(settings, database), settings) as server,
        suppress(KeyboardInterrupt),
    ):
        print(f"Review films: {one_time_link(database, settings)}")
        print("That link signs you in once. Press Ctrl+C to stop.", flush=True)
        server.wait()
