"""Makes one list of welds from several logs, and keeps the filmed welds whose rows have gone."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from weldwatch.welds.names import name_key
from weldwatch.welds.weld import Weld, WeldKey

Filmed = Callable[[Sequence[Weld]], Mapping[WeldKey, Collection[str | None]]]
"""Tells which of some welds have a film, and which repairs those show. None stands for the original weld."""


@dataclass(frozen=True, kw_only=True)
class StoredLog:
    welds: list[Weld]
    kept: list[Weld]
    """Filmed welds whose rows have left the file."""
    was_named: bool
    """Whether the settings named it. Otherwise it was imported by hand."""
    retired: bool
    """Whether the settings have stopped naming it."""


class WeldIndex:
    """Finds welds by their keys. Thousands of lines can each have a joint of one name."""

    def __init__(self, welds: Iterable[Weld]) -> None:
        self._by_line: dict[str, dict[str, list[tuple[int, Weld]]]] = {}
        for place, weld in enumerate(welds):
            _, line, joint = weld.key
            self._by_line.setdefault(joint, {}).setdefault(line, []).append((place, weld))

    def called(self, key: WeldKey) -> list[Weld]:
        """The welds that a key can name, in the order in which they were given."""
        _, line, joint = key
        lines = self._by_line.get(joint, {})
        near = sorted(each for name in ((line, "") if line else lines) for each in lines.get(name, ()))
        return [weld for _, weld in near if weld.may_be_called(key)]


def merge_logs(logs: Sequence[StoredLog], filmed: Filmed) -> dict[WeldKey, Weld]:
    """Merges logs, given in the order of their import. The later one wins, and any row wins over a kept weld."""
    current = [weld for log in logs if log.was_named and not log.retired for weld in (*log.kept, *log.welds)]
    rows = [
        weld for log in logs for weld in (_still_applying(log.welds, current, filmed) if log.retired else log.welds)
    ]
    index, merged = WeldIndex(rows), dict[WeldKey, Weld]()
    # A row that now has its line or project gives the kept weld its full name.
    kept = [_named_as(_successor(weld, index) or weld, weld) for log in logs for weld in log.kept]
    for weld in (*kept, *rows):
        key = weld.key
        merged[key] = merged[key].updated_by(weld) if key in merged else weld
    return merged


def welds_to_keep(earlier: StoredLog, later: Sequence[Weld], filmed: Filmed) -> list[Weld]:
    """What stays of a log whose file now holds the `later` welds. What was kept stays until its row returns."""
    index, known = WeldIndex(later), {weld.key for weld in earlier.welds}
    arrived = {_without_place(weld) for weld in later if weld.key not in known and weld.welded_on}
    by_key = {weld.key: weld for weld in later}
    changed = (weld for weld in earlier.welds if by_key.get(weld.key) != weld)
    # A row that differs only in its line or project has been corrected. It has not left.
    rows = [weld for weld in changed if not arrived or _without_place(weld) not in arrived]
    kept = {weld.key: rest for weld in earlier.kept if (rest := _missing(weld, index, weld.repairs))}
    for weld in _filmed_remains(rows, index, filmed):
        kept[weld.key] = kept[weld.key].updated_by(weld) if weld.key in kept else weld
    return list(kept.values())


def _still_applying(retired: list[Weld], current: Sequence[Weld], filmed: Filmed) -> list[Weld]:
    """What the current logs lack of a retired one. If it was only moved or renamed, just the filmed part of that."""
    index = WeldIndex(current)
    only_here = [weld for weld in retired if not _successor(weld, index)]
    if len(only_here) < len(retired) / 2:
        return _filmed_remains(retired, index, filmed)
    return only_here + _filmed_remains((weld for weld in retired if _successor(weld, index)), index, filmed)


def _filmed_remains(welds: Iterable[Weld], later: WeldIndex, filmed: Filmed) -> list[Weld]:
    leaving = [weld for weld in welds if _missing(weld, later, weld.repairs)]
    shown = filmed(leaving) if leaving else {}
    return [rest for weld in leaving if weld.key in shown and (rest := _missing(weld, later, shown[weld.key]))]


def _missing(weld: Weld, later: WeldIndex, repairs: Collection[str | None]) -> Weld | None:
    """What the later welds lack of this one: all of it, some of these repairs, or nothing."""
    successor = _successor(weld, later)
    if successor is None:
        return weld
    gone = {
        suffix: who for suffix, who in weld.repairs.items() if suffix in repairs and suffix not in successor.repairs
    }
    days = {suffix: day for suffix, day in weld.repaired_on.items() if suffix in gone}
    return _named_as(successor, Weld(joint=weld.joint, repairs=gone, repaired_on=days)) if gone else None


def _successor(old: Weld, later: WeldIndex) -> Weld | None:
    """Finds the weld that replaces an older one. A repair alone does not: it needs the older one's details."""
    fitting = (
        new
        for new in later.called(old.key)
        if not (_is_only_a_repair(new) and not _is_only_a_repair(old) and new.key == old.key)
    )
    return min(fitting, key=lambda new: new.key != old.key, default=None)


def _is_only_a_repair(weld: Weld) -> bool:
    return bool(weld.repairs) and not (weld.welders or weld.welded_on)


def _named_as(model: Weld, weld: Weld) -> Weld:
    return replace(weld, project=model.project, line=model.line, joint=model.joint)


def _without_place(weld: Weld) -> str:
    return repr(replace(weld, project=None, line=None))


def group_by_joint(welds: Iterable[Weld]) -> dict[str, list[Weld]]:
    by_joint: dict[str, list[Weld]] = {}
    for weld in welds:
        by_joint.setdefault(name_key(weld.joint), []).append(weld)
    return by_joint
