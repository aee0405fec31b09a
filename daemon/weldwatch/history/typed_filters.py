"""Reads a filter from text, as it is typed into an option or a search form, and says why it may find too little."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import TypeVar

from weldwatch.assessment.advice import Advice
from weldwatch.domain import Disposition, FileState, Kind, ReviewState, Status
from weldwatch.errors import InputError
from weldwatch.history.periods import read_period, read_span
from weldwatch.shifts import ShiftCalendar
from weldwatch.store.database import Connection
from weldwatch.store.search.filters import HistoryFilter, ShapeLimit
from weldwatch.store.search.known_names import NameOf, is_filmed, logged_among, near_names
from weldwatch.store.search.paging import find_films
from weldwatch.welds.dates import DateOrder
from weldwatch.welds.names import split_joint

_DIGITIZED = ("since", "until", "date")
_WELDED = ("welded_since", "welded_until", "welded")
FILTER_KEYS = (
    *_DIGITIZED,
    *_WELDED,
    *("shift", "name", "lettering", "state", "status", "disposition"),
    *("project", "line", "joint", "welder", "unmatched", "class", "advice", "review", "relevant"),
    *("min_confidence", "max_confidence", "min_length", "max_length", "disputed", "shape"),
)
LONGEST_VALUE = 300
MOST_VALUES = 200
# Each costs a pass over the names, and a search may give hundreds.
_MOST_SUGGESTED_FOR = 5

_SYNONYMS = {
    "nothing_found": Status.CLEAR,
    "needs_a_person": Advice.NEEDS_PERSON,
    "porosity": Kind.PORE,
    "concavity": Kind.ROOT_CONCAVITY,
    "high_low": Kind.MISALIGNMENT,
    "lof": Kind.LACK_OF_FUSION,
    "lop": Kind.LACK_OF_PENETRATION,
}
EnumT = TypeVar("EnumT", bound=StrEnum)


def parse_filter(
    values: Mapping[str, Sequence[str]],
    calendar: ShiftCalendar,
    now: datetime | None = None,
    date_order: DateOrder | None = None,
) -> HistoryFilter:
    """Reads a filter from typed values. Blank values, and keys other than FILTER_KEYS, are passed over."""
    typed = _Typed(values)
    now = now or datetime.now(UTC)
    since, until = _bounds(typed, _DIGITIZED, calendar, now, date_order)
    welded_since, welded_until = _bounds(typed, _WELDED, calendar, now, date_order)
    min_confidence, max_confidence = typed.range("confidence", "%", most=1)
    min_length, max_length = typed.range("length", "mm", most=math.inf)
    return HistoryFilter(
        since=since,
        until=until,
        welded_since=calendar.day_at(welded_since) if welded_since else None,
        welded_until=calendar.day_at(welded_until - timedelta.resolution) if welded_until else None,
        shifts=tuple(map(calendar.known_name, typed.listed("shift"))),
        name=typed.single("name"),
        lettering=typed.single("lettering"),
        states=typed.choices("state", FileState),
        statuses=typed.choices("status", Status),
        dispositions=typed.choices("disposition", Disposition),
        projects=typed.names("project"),
        lines=typed.names("line"),
        joints=typed.names("joint"),
        welders=typed.names("welder"),
        unmatched=typed.flag("unmatched"),
        kinds=typed.choices("class", Kind),
        advice=typed.choices("advice", Advice),
        reviews=typed.choices("review", ReviewState),
        relevant=typed.flag("relevant"),
        disputed=typed.flag("disputed"),
        min_confidence=min_confidence,
        max_confidence=max_confidence,
        min_length_mm=min_length,
        max_length_mm=max_length,
        shape=tuple(map(ShapeLimit.read, typed.listed("shape", comma=r",(?!\d)"))),
    )


class _Typed:
    def __init__(self, values: Mapping[str, Sequence[str]]) -> None:
        self._values = {}
        for key in FILTER_KEYS:
            given = values.get(key, ())
            texts = [text.strip() for text in ([given] if isinstance(given, str) else given) if text.strip()]
            if len(texts) > MOST_VALUES or any(len(text) > LONGEST_VALUE for text in texts):
                raise InputError(f"{key}: give at most {MOST_VALUES} values of {LONGEST_VALUE} characters")
            if any(re.search("[\x00\ud800-\udfff]", text) for text in texts):
                raise InputError(f"{key}: it holds bytes that are not text")
            self._values[key] = texts

    def single(self, key: str) -> str | None:
        if len(self._values[key]) > 1:
            raise InputError(f"{key}: give it only once")
        return next(iter(self._values[key]), None)

    def listed(self, key: str, comma: str = ",") -> list[str]:
        parts = [part.strip() for text in self._values[key] for part in re.split(comma, text) if part.strip()]
        if len(parts) > MOST_VALUES:
            raise InputError(f"{key}: give at most {MOST_VALUES} values")
        return parts

    def names(self, key: str) -> tuple[str, ...]:
        """The names typed under a key. A comma may part two names or belong to one, so both readings are tried."""
        return tuple(dict.fromkeys([*self._values[key], *self.listed(key)]))

    def flag(self, key: str) -> bool:
        text = (self.single(key) or "no").casefold()
        if text not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
            raise InputError(f"{key}: {text!r} is neither yes nor no")
        return text in ("1", "true", "yes", "on")

    def choices(self, key: str, enum: type[EnumT]) -> tuple[EnumT, ...]:
        known = {each.value: each for each in enum}
        chosen = []
        for text in self.listed(key):
            word = re.sub(r"[\s-]+", "_", text.casefold())
            choice = known.get(_SYNONYMS.get(word, word)) or known.get(word.removesuffix("s"))
            if choice is None:
                raise InputError(f"{key}: there is no {text!r}: choose from {', '.join(known)}")
            chosen.append(choice)
        return tuple(chosen)

    def range(self, name: str, unit: str, most: float) -> tuple[float | None, float | None]:
        low, high = (self._number(f"{end}_{name}", unit, most) for end in ("min", "max"))
        if low is not None and high is not None and low > high:
            raise InputError(f"the least {name}, {low:g}, is above the greatest, {high:g}")
        return low, high

    def _number(self, key: str, unit: str, most: float) -> float | None:
        text = self.single(key)
        if text is None:
            return None
        if found := re.fullmatch(rf"(\d+(?:[.,]\d*)?|[.,]\d+) ?({unit})?", text, re.IGNORECASE):
            number = float(found[1].replace(",", ".")) / (100 if found[2] == "%" else 1)
            if number <= most:
                return number
        example = "0.9 or 90%" if unit == "%" else "2.5 or 2.5mm"
        raise InputError(f"{key.replace('_', ' ')}: {text!r} will not do: write it as {example}")


def _bounds(
    typed: _Typed, keys: tuple[str, str, str], calendar: ShiftCalendar, now: datetime, order: DateOrder | None
) -> tuple[datetime | None, datetime | None]:
    texts = [typed.single(key) for key in keys]
    since, until = (read_period(text, calendar, now, order) if text else None for text in texts[:2])
    day = read_span(texts[2], calendar, now, order) if texts[2] else None
    since_name, until_name, day_name = (key.replace("_", " ") for key in keys)
    if day and (since or until):
        raise InputError(f"give either {day_name}, or {since_name} and {until_name}")
    start, end = since or day, until or day
    if start and end and start.start >= end.end:
        raise InputError(f"{since_name} ({texts[0]}) is not before {until_name} ({texts[1]})")
    return start.start if start else None, end.end if end else None


def search_caveats(connection: Connection, where: HistoryFilter, calendar: ShiftCalendar | None = None) -> list[str]:
    """Says in sentences why the filter may find less than was meant, or a slip would read as a clean record."""
    caveats = [
        *_on_names(connection, NameOf.PROJECT, where.projects),
        *_on_names(connection, NameOf.LINE, where.lines),
        *_on_names(connection, NameOf.JOINT, tuple(split_joint(name)[0] for name in where.joints)),
        *_on_names(connection, NameOf.WELDER, where.welders),
    ]
    if where.welded_since or where.welded_until:
        undated = replace(where, welded_since=None, welded_until=None, no_weld_date=True)
        if find_films(connection, undated, limit=1, calendar=calendar).rows:
            caveats.append("Some films pass the other filters, but are left out: the weld log gives them no weld date.")
    return caveats


def _on_names(connection: Connection, of: NameOf, names: tuple[str, ...]) -> list[str]:
    filmed = {name for name in names if is_filmed(connection, of, name)}
    logged = logged_among(connection, of, set(names) - filmed)
    # A text with a comma is tried both whole and in parts, and only one of the readings can be meant.
    parts_of_known = {part.strip() for name in filmed | logged if "," in name for part in name.split(",")}
    caveats: list[str] = []
    for name in dict.fromkeys(names):
        if name in logged:
            caveats.append(f"The {of} {name!r} is in the weld log, but has no film yet.")
        elif name not in filmed | parts_of_known and not _is_list(name, names):
            near = near_names(connection, of, name) if len(caveats) < _MOST_SUGGESTED_FOR else []
            hint = f" Did you mean {' or '.join(near)}?" if near else ""
            caveats.append(f"No film and no weld log names the {of} {name!r}.{hint}")
    return caveats


def _is_list(name: str, names: tuple[str, ...]) -> bool:
    return "," in name and any(part.strip() in names for part in name.split(","))
