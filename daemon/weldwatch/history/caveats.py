"""Why a search may show less than was asked for. Without this, a slip reads as a clean record."""

from dataclasses import replace

from weldwatch.shifts import ShiftCalendar
from weldwatch.store.database import Connection
from weldwatch.store.search.filters import HistoryFilter
from weldwatch.store.search.known_names import NameOf, is_filmed, logged_among, near_names
from weldwatch.store.search.paging import find_films
from weldwatch.welds.names import split_joint

# Each costs a pass over the names, and a search may give hundreds.
_MOST_SUGGESTED_FOR = 5


def search_caveats(connection: Connection, where: HistoryFilter, calendar: ShiftCalendar | None = None) -> list[str]:
    """Says in sentences why the filter may find less than was meant."""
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
