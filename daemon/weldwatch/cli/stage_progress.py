"""Shows how far each stage of a long job has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID, TextColumn


@contextmanager
def stage_progress() -> Iterator[Callable[[str, int, int, float | None], None]]:
    """Bars on a terminal, and a line every twentieth of a stage in a log."""
    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TextColumn("{task.fields[note]}")
    tasks: dict[str, TaskID] = {}
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:

        def report(stage: str, done: int, total: int, loss: float | None) -> None:
            note = "" if loss is None else f"loss {loss:.3f}"
            if stage not in tasks:
                tasks[stage] = progress.add_task(stage, total=total, note=note)
            progress.update(tasks[stage], completed=done, note=note)
            if not console.is_terminal and done % max(total // 20, 1) == 0:
                console.print(f"{stage} {done}/{total} {note}".rstrip(), highlight=False)

        yield report
