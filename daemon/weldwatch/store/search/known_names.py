"""Which projects, lines, joints and welders the films and the weld log name."""

import json
import re
from collections.abc import Collection
from difflib import get_close_matches
from enum import StrEnum

from sqlalchemy import Connection, Table, Text, cast, func, select

from weldwatch.store.tables.welds import assessments, film_welders, welds
from weldwatch.welds.names import name_key

_NEAR_NAMES = 3
_MOST_COMPARED = 5000


class NameOf(StrEnum):
    PROJECT = "project"
    LINE = "line"
    JOINT = "joint"
    WELDER = "welder"


def is_filmed(connection: Connection, of: NameOf, name: str) -> bool:
    return _holds(connection, film_welders if of is NameOf.WELDER else assessments, of, name_key(name))


def logged_among(connection: Connection, of: NameOf, names: Collection[str]) -> set[str]:
    if of is NameOf.WELDER and names:
        welders = _logged_welders(connection)
        return {name for name in names if name_key(name) in welders}
    return {name for name in names if _holds(connection, welds, of, name_key(name))}


def near_names(connection: Connection, of: NameOf, name: str) -> list[str]:
    """Known names that resemble this one, the likeliest first.

    Those that differ only in leading zeros and punctuation leave no room for others.
    """
    wanted = _loose(name_key(name))
    tables = [film_welders] if of is NameOf.WELDER else [welds, assessments]
    logged = _logged_welders(connection) if of is NameOf.WELDER else {}
    keys = {*logged, *(key for table in tables for key in _keys_like(connection, table, of, wanted))}
    loose = {key: _loose(key) for key in sorted(keys)}
    closest = [wanted] if wanted in loose.values() else get_close_matches(wanted, set(loose.values()), _NEAR_NAMES)
    near = [key for form in closest for key in loose if loose[key] == form][:_NEAR_NAMES]
    return [
        logged.get(key) or next(filter(None, (_spelling(connection, table, of, key) for table in tables)), key)
        for key in near
    ]


def _holds(connection: Connection, table: Table, of: NameOf, key: str) -> bool:
    """Every search by a name asks this, so it reads only an index."""
    keys = table.c[f"{of}_key"]
    return bool(key and connection.scalar(select(keys).where(keys == key).limit(1)))


def _spelling(connection: Connection, table: Table, of: NameOf, key: str) -> str | None:
    name: str | None = connection.scalar(select(table.c[of.value]).where(table.c[f"{of}_key"] == key).limit(1))
    return name


def _keys_like(connection: Connection, table: Table, of: NameOf, wanted: str) -> list[str]:
    key = table.c[f"{of}_key"]
    query = select(key).where(key != "").group_by(key).order_by(func.length(key), key).limit(_MOST_COMPARED)
    if of is NameOf.JOINT:
        # There are too many joints to compare them all, and one of another number is no likely slip.
        numbers = re.findall(r"\d+", wanted)
        query = query.where(key.contains(numbers[-1] if numbers else wanted[:1], autoescape=True))
    return list(connection.scalars(query))


def _logged_welders(connection: Connection) -> dict[str, str]:
    """By key. Crews repeat, so the database hands over only the few that differ."""
    found: dict[str, str] = {}
    for crew, repairs in connection.execute(
        select(cast(welds.c.welders, Text), cast(welds.c.repairs, Text)).distinct()
    ):
        for names in (json.loads(crew), *json.loads(repairs).values()):
            found |= {name_key(name): name for name in names}
    return found


def _loose(key: str) -> str:
    """Without leading zeros, and without a dash that follows a letter."""
    return re.sub(r"(?<!\d)(?:0+(?=\d)|-)", "", key)
