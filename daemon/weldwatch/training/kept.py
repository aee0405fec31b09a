"""Work that is kept on disk as it is done, so that an interrupted run resumes."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter
from safetensors.numpy import load_file, save

from weldwatch.archive.files import write_whole
from weldwatch.imaging.arrays import Floats
from weldwatch.training.stages import Stage

Row = TypeVar("Row")

_STEPS_A_PART = 25


def parts(stage: Stage) -> Iterator[tuple[Path, range]]:
    """The stage's steps a few at a time, each lot with the file that keeps its result."""
    for start in range(0, stage.steps, _STEPS_A_PART):
        steps = range(start, min(start + _STEPS_A_PART, stage.steps))
        yield stage.folder / stage.name / f"{steps.start}-{steps.stop}", steps


def kept_rows(stage: Stage, form: TypeAdapter[list[Row]], make: Callable[[range], Iterable[Row]]) -> list[Row]:
    """Makes a stage's rows, or reads them back. `make` gives the rows of some of the stage's steps."""

    def part(path: Path, steps: range) -> list[Row]:
        return form.validate_json(kept_bytes(path, lambda: form.dump_json(list(make(steps)))))

    return [row for path, steps in parts(stage) for row in part(path, steps)]


def kept_bytes(path: Path, make: Callable[[], bytes]) -> bytes:
    """Makes a file's content once, and reads it back in a resumed run."""
    if not path.exists():
        write_whole(path, make())
    return path.read_bytes()


def kept_arrays(path: Path, make: Callable[[], dict[str, Floats]]) -> dict[str, Floats]:
    if not path.exists():
        write_whole(path, save(make()))
    return load_file(path)
