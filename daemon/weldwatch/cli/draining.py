"""Shows how a batch of films is going, and how it ended."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from weldwatch.domain import FileState


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Only on a terminal. Elsewhere the log has a line for each film."""
    columns = ("Inspecting", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


def tally(states: Iterable[str]) -> str:
    counts = Counter(states)
    return ", ".join(f"{counts[state]} {state}" for state in FileState if counts[state]) or "no new files"
