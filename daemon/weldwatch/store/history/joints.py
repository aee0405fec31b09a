"""Joints, with their films or for want of any."""

import re
from dataclasses import dataclass

from sqlalchemy import Connection, exists, func, or_, select

from weldwatch.store.history.loading import films_by_id
from weldwatch.store.history.rows import FilmRow
from weldwatch.store.tables.welds import assessments, welds
from weldwatch.store.weld_rows import weld_from, welds_by_joint
from weldwatch.welds.names import name_key, split_joint
from weldwatch.welds.weld import Weld, WeldKey

# The length puts J-9 before J-10.
_BY_NAME = (welds.c.project_key, welds.c.line_key, func.length(welds.c.joint_key), welds.c.joint_key)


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
    shown = select(assessments.c.film_id).where(assessments.c.joint_key == joint_key)
    if line:
        shown = shown.where(assessments.c.line_key == name_key(line))
    by_key: dict[WeldKey, list[FilmRow]] = {}
    for film in sorted(films_by_id(connection, connection.scalars(shown).all()), key=_order):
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


def logged_welds(connection: Connection) -> list[Weld]:
    return [weld_from(row) for row in connection.execute(select(welds).order_by(*_BY_NAME)).mappings()]


def welds_without_films(connection: Connection, limit: int | None = None) -> list[Weld]:
    """A copy of another film does not count as one."""
    filmed = exists().where(
        assessments.c.joint_key == welds.c.joint_key,
        or_(welds.c.project_key == "", assessments.c.project_key == welds.c.project_key),
        assessments.c.unmatched.is_(None),
        assessments.c.inspection_id.is_not(None),
    )
    # Apart, since under an OR the index could not be used for the line.
    on_its_line, on_any = filmed.where(assessments.c.line_key == welds.c.line_key), filmed.where(welds.c.line_key == "")
    query = select(welds).where(~on_its_line, ~on_any).order_by(*_BY_NAME).limit(limit)
    return [weld_from(row) for row in connection.execute(query).mappings()]


def _order(film: FilmRow) -> tuple[object, ...]:
    """By suffix before time, since an archive is scanned in any order."""
    steps = dict(re.findall(r"(RW|RS|R)(\d*)", film.exposure or ""))
    counts = [int(steps[step] or 1) if step in steps else 0 for step in ("RW", "R", "RS")]
    return *counts, film.digitized_at, film.id
