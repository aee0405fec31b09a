"""Shows how a long command is going, and lets Ctrl-C end it."""

import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from weldwatch.domain import FileState

_LONGEST_SILENCE_S = 30


@contextmanager
def stage_progress() -> Iterator[Callable[[str, int, int, float | None], None]]:
    """Shows a bar for each stage. In a log, it prints a line at each twentieth, and more where a stage is slow."""
    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TextColumn("{task.fields[note]}")
    tasks: dict[str, TaskID] = {}
    printed_at = time.monotonic()
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:

        def report(stage: str, done: int, total: int, loss: float | None) -> None:
            nonlocal printed_at
            due = stage not in tasks or done == total or done % max(total // 20, 1) == 0
            note = "" if loss is None else f"loss {loss:.3f}"
            if stage not in tasks:
                tasks[stage] = progress.add_task(stage, total=total, note=note)
            progress.update(tasks[stage], completed=done, note=note)
            if not console.is_terminal and (due or time.monotonic() - printed_at > _LONGEST_SILENCE_S):
                printed_at = time.monotonic()
                console.print(f"{stage} {done}/{total} {note}".rstrip(), highlight=False)

        yield report


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Shows a batch of films, only on a terminal. Elsewhere the log has a line for each film."""
    columns = ("Inspecting", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


def tally(states: Iterable[str]) -> str:
    counts = Counter(states)
    return ", ".join(f"{counts[state]} {state}" for state in FileState if counts[state]) or "no new files"


@contextmanager
def second_interrupt_kills() -> Iterator[None]:
    """Lets a first Ctrl-C wait for the films in hand, and a second kill, since Python cannot exit under them."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise KeyboardInterrupt

    before = signal.getsignal(signal.SIGINT)
    if before is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is interrupt:
            signal.signal(signal.SIGINT, before)
