"""Joints: each with its logged weld and its films, and the share of them that was rejected."""

import re
from dataclasses import dataclass

from weldwatch.assessment.repair_rates import RepairRates, rates_of
from weldwatch.shifts import Period
from weldwatch.store.database import Connection
from weldwatch.store.figures import rated_films
from weldwatch.store.search.loading import films_by_id
from weldwatch.store.search.rows import FilmRow
from weldwatch.store.welds import films_of_joint, welds_by_joint
from weldwatch.welds.names import name_key, split_joint
from weldwatch.welds.weld import Weld, WeldKey


@dataclass(frozen=True, kw_only=True)
class JointHistory:
    project: str | None
    line: str | None
    joint: str
    weld: Weld | None
    films: list[FilmRow]
    """The original weld, then each repair, each followed by its reshoots."""


def joint_history(
    connection: Connection, joint: str, *, line: str | None = None, project: str | None = None
) -> list[JointHistory]:
    """One history for each line that has a joint of this name."""
    joint_key = name_key(split_joint(joint)[0])
    if not joint_key:
        return []
    logged = {weld.key: weld for weld in welds_by_joint(connection, [joint_key]).get(joint_key, [])}
    shown = films_of_joint(connection, joint_key, name_key(line) if line else None)
    by_key: dict[WeldKey, list[FilmRow]] = {}
    for film in sorted(films_by_id(connection, shown), key=_order):
        by_key.setdefault((name_key(film.project), name_key(film.line), joint_key), []).append(film)

    histories = {}
    for key, film_rows in by_key.items():
        first = film_rows[0]
        # A pattern may give a film the project or line that its log row lacks.
        own = [(key[0], key[1]), ("", key[1]), (key[0], ""), ("", "")] if first.unmatched is None else []
        weld = next(filter(None, (logged.get((*place, joint_key)) for place in own)), None)
        histories[key] = JointHistory(
            project=first.project, line=first.line, joint=first.joint or joint, weld=weld, films=film_rows
        )
    filmed = {history.weld.key for history in histories.values() if history.weld}
    for key, weld in logged.items():
        if key not in filmed:
            histories[key] = JointHistory(project=weld.project, line=weld.line, joint=weld.joint, weld=weld, films=[])
    return [
        history
        for key, history in sorted(histories.items())
        if (not project or key[0] == name_key(project)) and (not line or key[1] == name_key(line))
    ]


def weld_in_words(connection: Connection, film_id: int) -> str:
    """Which weld a film shows. Only what is known, which may be nothing."""
    for film in films_by_id(connection, [film_id]):
        facts = {"line": film.line, "joint": film.joint, "welder": " and ".join(film.welders)}
        return ", ".join(f"{name} {value}" for name, value in facts.items() if value)
    return ""


def repair_rates(connection: Connection, period: Period) -> RepairRates:
    """The repair rates of the period's joints."""
    return rates_of(rated_films(connection, period), period)


def _order(film: FilmRow) -> tuple[object, ...]:
    """By suffix before time, since an archive is scanned in any order."""
    steps = dict(re.findall(r"(RW|RS|R)(\d*)", film.exposure or ""))
    counts = [int(steps[step] or 1) if step in steps else 0 for step in ("RW", "R", "RS")]
    return *counts, film.digitized_at, film.id
