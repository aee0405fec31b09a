"""Makes one list of welds from several logs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from weldwatch.welds.names import name_key
from weldwatch.welds.weld import Weld, WeldKey


@dataclass(frozen=True, kw_only=True)
class StoredLog:
    welds: list[Weld]
    was_named: bool
    """Whether the settings named it. Otherwise it was imported by hand."""
    retired: bool
    """Whether the settings have stopped naming it."""


def merge_logs(logs: Sequence[StoredLog]) -> dict[WeldKey, Weld]:
    """Merges logs, given in the order of their import. Where two differ, the later one wins."""
    current: dict[str, list[Weld]] = {}
    for log in logs:
        for weld in log.welds if log.was_named and not log.retired else ():
            current.setdefault(name_key(weld.joint), []).append(weld)
    merged: dict[WeldKey, Weld] = {}
    for log in logs:
        for weld in _not_superseded(log.welds, current) if log.retired else log.welds:
            key = weld.key
            merged[key] = merged[key].updated_by(weld) if key in merged else weld
    return merged


def _not_superseded(retired: list[Weld], current: Mapping[str, list[Weld]]) -> list[Weld]:
    """Keeps the welds of a retired log that no current log holds, or none if the log was only moved or renamed."""
    only_here = [
        weld for weld in retired if not any(_supersedes(each, weld) for each in current.get(name_key(weld.joint), ()))
    ]
    has_moved = len(only_here) < len(retired) / 2
    return [] if has_moved else only_here


def _supersedes(new: Weld, old: Weld) -> bool:
    """Tells whether a weld replaces an older one. A repair alone does not: it needs the older one's details."""
    is_only_a_repair = bool(new.repairs) and not (new.welders or new.welded_on)
    return old.may_be(new) and not (is_only_a_repair and new.key == old.key)
