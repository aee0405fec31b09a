"""Tells a bulk copy from the day's work. A plain copy gives old films today's date, so only their number shows it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

_GAP_NS = 2 * 10**9
_LARGEST_BATCH = 50
_FEW = 3
_MOST_STRAYS = 12
"""Of each sort. With more, the sort tells nothing, and they would hold up the one that is new."""


def flood_among(arrived_ns: Mapping[str, int]) -> set[str]:
    """Picks out the files that came in long runs with no pause. The times are the share's own, by path."""
    runs: list[list[str]] = []
    for path in sorted(arrived_ns, key=lambda path: (arrived_ns[path], path)):
        if not runs or arrived_ns[path] - arrived_ns[runs[-1][-1]] > _GAP_NS:
            runs.append([])
        runs[-1].append(path)
    return {path for run in runs if len(run) > _LARGEST_BATCH for path in set(run) - _strays(run)}


def _strays(run: list[str]) -> set[str]:
    """The files that may be new films, which came during the copy: those that do not fit in with the rest."""
    folders = _grouped((path.rpartition("/")[0], path) for path in run)
    series = _grouped((_series_and_numbers(path)[0], path) for path in run)
    sorts = (
        [path for paths in folders if len(paths) <= _FEW for path in paths],
        [path for paths in series if len(paths) <= _FEW for path in paths],
        [path for paths in series if len(paths) > _FEW for path in sorted(paths, key=_series_and_numbers)[-_FEW:]],
        [path for paths in folders for path in _out_of_turn(paths)],
    )
    return {*run[-_FEW:], *(path for sort in sorts if len(sort) <= _MOST_STRAYS for path in sort)}


def _grouped(pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    groups = defaultdict(list)
    for key, path in pairs:
        groups[key].append(path)
    return list(groups.values())


@lru_cache(maxsize=2**16)
def _series_and_numbers(path: str) -> tuple[str, tuple[int, ...]]:
    """A file's name with its numbers taken out, and those numbers. New work has the highest."""
    name = path.rpartition("/")[2]
    return re.sub("[0-9]+", "0", name), tuple(map(int, re.findall("[0-9]+", name)))


def _out_of_turn(paths: list[str]) -> Iterator[str]:
    """Those that break the order in which most programs copy: by name, or by the numbers in it."""
    for around in zip(paths, paths[1:], paths[2:], strict=False):
        first, middle, last = map(_series_and_numbers, around)
        if not (around[0] < around[1] < around[2] or first < middle < last):
            yield around[1]
