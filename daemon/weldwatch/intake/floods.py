"""Tells a bulk copy from the day's work. A plain copy gives old films today's date, so only their number shows it."""

from collections import Counter
from collections.abc import Mapping

_GAP_NS = 2 * 10**9
_LARGEST_BATCH = 50
_FEW = 3


def flood_among(arrived_ns: Mapping[str, int]) -> set[str]:
    """Picks out the files that came in long runs with no pause. The times are the share's own, by path."""
    runs: list[list[str]] = []
    for path in sorted(arrived_ns, key=arrived_ns.__getitem__):
        if not runs or arrived_ns[path] - arrived_ns[runs[-1][-1]] > _GAP_NS:
            runs.append([])
        runs[-1].append(path)
    return {path for run in runs if len(run) > _LARGEST_BATCH for path in _without_strays(run)}


def _without_strays(run: list[str]) -> list[str]:
    """Leaves out what may be new films: the last few, and those that came to other folders meanwhile."""
    by_folder = Counter(path.rpartition("/")[0] for path in run)
    crowded = [path for path in run[:-_FEW] if by_folder[path.rpartition("/")[0]] > _FEW]
    return crowded if len(run) - len(crowded) <= _LARGEST_BATCH else run[:-_FEW]
