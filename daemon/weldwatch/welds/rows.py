"""Joins a log's rows into welds. Real logs have a row for each welder, pass and repair."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from weldwatch.welds.cells import circumference
from weldwatch.welds.headings import LogField
from weldwatch.welds.names import name_key, repair_of, split_joint
from weldwatch.welds.weld import Weld


@dataclass(frozen=True, kw_only=True, slots=True)
class LogRow:
    """One row of a weld log, with its cells read."""

    sheet: str | None
    place: str
    values: dict[LogField, Any]


def join_rows(log_rows: Iterable[LogRow], problems: list[str]) -> list[Weld]:
    """Makes one weld of each joint's rows, and adds to `problems` where two of them disagree."""
    by_weld: dict[tuple[str, ...], list[LogRow]] = {}
    for row in log_rows:
        joint, _ = split_joint(row.values[LogField.JOINT])
        names = (row.values.get(LogField.PROJECT), row.values.get(LogField.LINE), joint)
        by_weld.setdefault(tuple(map(name_key, names)), []).append(row)
    welds = []
    for rows in by_weld.values():
        try:
            welds.append(_weld(rows))
        except ValueError as error:
            problems.append(str(error))
    return welds


def _weld(rows: list[LogRow]) -> Weld:
    stages = _rows_by_repair(rows)
    original = stages.pop(None, [])
    basis = original or rows
    first = basis[0]
    elsewhere = next((row for row in original if row.sheet != first.sheet), None)
    if elsewhere and LogField.LINE not in first.values and _welders([elsewhere]) != _welders([first]):
        raise ValueError(f"{elsewhere.place}: its joint is also in {first.place}; add a Line column")
    thickness = _agreed_value(basis, LogField.THICKNESS)
    diameter = next(iter(_values(basis, LogField.DIAMETER)), None)
    code = " ".join(filter(None, (_agreed_value(basis, LogField.CODE), _agreed_value(basis, LogField.LEVEL))))
    length = _agreed_value(basis, LogField.LENGTH)
    return Weld(
        project=first.values.get(LogField.PROJECT),
        line=first.values.get(LogField.LINE),
        joint=split_joint(first.values[LogField.JOINT])[0],
        welders=_welders(original),
        repairs={suffix: _welders(stage) for suffix, stage in stages.items() if suffix},
        thickness_mm=thickness,
        diameter=diameter and diameter.text,
        length_mm=length or (circumference(diameter, thickness) if diameter else None),
        width_mm=_agreed_value(basis, LogField.WIDTH),
        material=_joined_values(basis, LogField.MATERIAL),
        process=_joined_values(basis, LogField.PROCESS),
        wps=_joined_values(basis, LogField.WPS),
        welded_on=_last_day(original),
        repaired_on={suffix: day for suffix, stage in stages.items() if suffix and (day := _last_day(stage))},
        code=code or None,
        root_welders=_root_welders(original),
        lot=next(iter(_values(basis, LogField.LOT)), None),
        rt_percent=max(_values(basis, LogField.RT_PERCENT), default=None),
    )


def _rows_by_repair(rows: list[LogRow]) -> dict[str | None, list[LogRow]]:
    """Groups a joint's rows by repair suffix. The original weld's are under None."""
    stages: dict[str | None, list[LogRow]] = {}
    are_counts = True
    for row in rows:
        suffix, is_number = row.values.get(LogField.REPAIR, (None, False))
        are_counts &= is_number
        stages.setdefault(repair_of(suffix or split_joint(row.values[LogField.JOINT])[1]), []).append(row)
    # A bare number on all of a joint's rows counts its repairs; the rows are still the original's.
    return {None: rows} if are_counts and len(stages) == 1 else stages


def _values(rows: Sequence[LogRow], field: LogField) -> list[Any]:
    return [row.values[field] for row in rows if field in row.values]


def _last_day(rows: Sequence[LogRow]) -> date | None:
    return max(_values(rows, LogField.DATE), default=None)


def _joined_values(rows: Sequence[LogRow], field: LogField) -> str | None:
    return ", ".join(dict.fromkeys(_values(rows, field))) or None


def _welders(rows: Sequence[LogRow]) -> tuple[str, ...]:
    by_key: dict[str, str] = {}
    for row in rows:
        for welder in row.values[LogField.WELDER]:
            by_key.setdefault(name_key(welder), welder)
    return tuple(by_key.values())


def _root_welders(rows: Sequence[LogRow]) -> tuple[str, ...]:
    """Those in a column for the root, or in a row for that pass."""
    named: set[str] = set()
    for row in rows:
        is_root_pass = "root" in row.values.get(LogField.PASS, "").casefold()
        named.update(map(name_key, row.values[LogField.WELDER if is_root_pass else LogField.ROOT_WELDER]))
    return tuple(welder for welder in _welders(rows) if name_key(welder) in named)


def _agreed_value(rows: Sequence[LogRow], field: LogField) -> Any:
    giving = [row for row in rows if field in row.values]
    for row in giving[1:]:
        one, other = giving[0].values[field], row.values[field]
        if one != other and name_key(str(one)) != name_key(str(other)):
            raise ValueError(
                f"{row.place}: joint {row.values[LogField.JOINT]!r} has the {field} {other!r}, "
                f"but {one!r} in {giving[0].place}"
            )
    return giving[0].values[field] if giving else None
