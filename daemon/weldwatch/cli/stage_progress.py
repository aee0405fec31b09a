"""Shows how far each stage of a long job has come."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID, TextColumn

_LONGEST_SILENCE_S = 30


@contextmanager
def stage_progress() -> Iterator[Callable[[str, int, int, float | None], None]]:
    """Bars on a terminal. In a log, a line at a stage's start, end and every twentieth, and more where it is slow."""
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
