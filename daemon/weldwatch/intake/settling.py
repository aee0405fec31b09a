"""Files that wait to be read. All times are of our own monotonic clock: the share's may be hours off."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from weldwatch.intake.files import FileStat


@dataclass(slots=True)
class WaitingFile:
    path: str
    stat: FileStat | None
    noticed: float
    due: float
    pause: float = 0.0
    """Grows with each try since the file last changed. 0 before the first."""


class Settling:
    """A file is due once it has looked the same for `quiet` seconds. It is looked at again before use."""

    def __init__(self, quiet: float) -> None:
        self._quiet = quiet
        self._files: dict[str, WaitingFile] = {}

    def __len__(self) -> int:
        return len(self._files)

    def __contains__(self, path: str) -> bool:
        return path in self._files

    def __iter__(self) -> Iterator[WaitingFile]:
        return iter(self._files.values())

    def get(self, path: str) -> WaitingFile | None:
        return self._files.get(path)

    def notice(self, path: str, stat: FileStat | None, now: float) -> WaitingFile:
        """Starts the quiet time, or starts it over."""
        earlier = self._files.get(path)
        noticed = earlier.noticed if earlier and not earlier.pause else now
        waiting = self._files[path] = WaitingFile(path, stat, noticed, now + self._quiet)
        return waiting

    def due(self, now: float, among_first: int | None = None) -> list[WaitingFile]:
        return [each for each in islice(self._files.values(), among_first) if each.due <= now]

    def retry(self, waiting: WaitingFile, now: float, shortest: float, longest: float) -> None:
        waiting.pause = min(max(waiting.pause * 2, shortest), longest)
        waiting.due = now + waiting.pause
        self._files[waiting.path] = waiting

    def put_off(self, waiting: WaitingFile, until: float) -> None:
        """Sends a file to the back, for a cause that is not its own."""
        self.drop(waiting.path)
        waiting.due = until
        self._files[waiting.path] = waiting

    def drop(self, path: str) -> None:
        self._files.pop(path, None)

    def count_pausing_less_than(self, seconds: float) -> int:
        return sum(each.pause < seconds for each in self._files.values())
