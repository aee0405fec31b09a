"""Files that wait to be read. All times are of our own monotonic clock: the share's may be hours off."""

from dataclasses import dataclass
from itertools import islice

from weldwatch.intake.files import Look


@dataclass(slots=True)
class Candidate:
    path: str
    look: Look | None
    noticed: float
    due: float
    pause: float = 0.0
    """Grows with each try since the file last changed. 0 before the first."""


class Settling:
    """A file is due once it has looked the same for `quiet` seconds. It is looked at again before use."""

    def __init__(self, quiet: float) -> None:
        self._quiet = quiet
        self._candidates: dict[str, Candidate] = {}

    def __len__(self) -> int:
        return len(self._candidates)

    def __contains__(self, path: str) -> bool:
        return path in self._candidates

    def notice(self, path: str, look: Look | None, now: float) -> Candidate:
        """Starts the quiet time, or starts it over."""
        earlier = self._candidates.get(path)
        noticed = earlier.noticed if earlier and not earlier.pause else now
        candidate = self._candidates[path] = Candidate(path, look, noticed, now + self._quiet)
        return candidate

    def due(self, now: float, among_first: int | None = None) -> list[Candidate]:
        return [each for each in islice(self._candidates.values(), among_first) if each.due <= now]

    def retry(self, candidate: Candidate, now: float, shortest: float, longest: float) -> None:
        candidate.pause = min(max(candidate.pause * 2, shortest), longest)
        candidate.due = now + candidate.pause
        self._candidates[candidate.path] = candidate

    def drop(self, path: str) -> None:
        self._candidates.pop(path, None)

    def count_pausing_less_than(self, seconds: float) -> int:
        return sum(each.pause < seconds for each in self._candidates.values())
