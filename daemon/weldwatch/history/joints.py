"""Joints: each with its verdict, its logged weld and its films, and the share of them that was rejected."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from weldwatch.assessment.verdict import JointVerdict, Owed
from weldwatch.store.database import Connection
from weldwatch.store.joint_lists import (
    JointCounts,
    JointFilter,
    JointRow,
    count_joints,
    find_joint_keys,
    find_joints,
    joints_by_weld,
    joints_of_films,
    repair_rates,
)
from weldwatch.store.joint_records import JointRecord, read_joints
from weldwatch.store.samples import SampleRow, count_samples, find_samples
from weldwatch.store.search.loading import films_by_id
from weldwatch.store.search.rows import FilmRow
from weldwatch.store.welds import logged_welds, welds_without_films
from weldwatch.welds.names import name_key, split_joint
from weldwatch.welds.weld import Weld, WeldKey, key_text

__all__ = [
    "JointCounts",
    "JointFilter",
    "JointHistory",
    "JointRow",
    "JointVerdict",
    "Owed",
    "SampleRow",
    "count_joints",
    "count_samples",
    "find_joint_keys",
    "find_joints",
    "find_samples",
    "histories_of",
    "joint_history",
    "joints_of_films",
    "repair_rates",
    "weld_in_words",
    "welds_with_verdicts",
]


@dataclass(frozen=True, kw_only=True)
class JointHistory:
    project: str | None
    line: str | None
    joint: str
    weld: Weld | None
    films: list[FilmRow]
    """The original weld, then each repair, each followed by its reshoots."""
    verdict: JointVerdict
    owed: str | None
    """What keeps it from being accepted."""
    record: JointRecord
    """All that the verdict rests on."""


def joint_history(
    connection: Connection, joint: str, *, line: str | None = None, project: str | None = None
) -> list[JointHistory]:
    """One history for each line that has a joint of this name."""
    name = split_joint(joint)[0]
    if not name_key(name):
        return []
    return histories_of(connection, find_joint_keys(connection, JointFilter(project=project, line=line, joint=name)))


def histories_of(connection: Connection, keys: Collection[WeldKey]) -> list[JointHistory]:
    """Reads up to one batch of joints, in the order given."""
    records = read_joints(connection, keys)
    films = {film.id: film for film in films_by_id(connection, [key for each in records for key in each.file_ids])}
    return [
        JointHistory(
            project=each.project,
            line=each.line,
            joint=each.joint,
            weld=each.weld,
            films=sorted((films[key] for key in each.file_ids), key=_order),
            verdict=each.assessment.verdict,
            owed=each.assessment.owed_in_words,
            record=each,
        )
        for each in records
    ]


def welds_with_verdicts(connection: Connection, *, without_films: bool = False) -> list[tuple[Weld, JointRow]]:
    """The logged welds, each with its joint."""
    joints = joints_by_weld(connection)
    welds = welds_without_films(connection) if without_films else logged_welds(connection)
    return [(weld, joints[key_text(weld.key)]) for weld in welds]


def weld_in_words(connection: Connection, film_id: int) -> str:
    """Which weld a film shows. Only what is known, which may be nothing."""
    for film in films_by_id(connection, [film_id]):
        facts = {"line": film.line, "joint": film.joint, "welder": " and ".join(film.welders)}
        return ", ".join(f"{name} {value}" for name, value in facts.items() if value)
    return ""


def _order(film: FilmRow) -> tuple[object, ...]:
    """By suffix before time, since an archive is scanned in any order."""
    steps = dict(re.findall(r"(RW|RS|R)(\d*)", film.exposure or ""))
    counts = [int(steps[step] or 1) if step in steps else 0 for step in ("RW", "R", "RS")]
    return *counts, film.digitized_at, film.id
