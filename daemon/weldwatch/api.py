"""The history of films and indications, for Python programs. It only reads.

with History.open(data="/var/lib/weldwatch") as history:
    for row in history.indications(HistoryFilter(kinds=(Kind.CRACK,), since=history.period("7d").start)):
        print(row.film.joint, row.length_mm)
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

from weldwatch.assessment.advice import Advice, Ruling
from weldwatch.config import Settings, load_settings
from weldwatch.domain import Disposition, FileState, Kind, Shape, Status
from weldwatch.history import (
    FilmRow,
    GroupBy,
    GroupRow,
    HistoryFilter,
    IndicationRow,
    ReviewState,
    ShapeLimit,
    group_indications,
    iter_films,
    iter_indications,
    logged_welds,
    search_caveats,
    welds_without_films,
)
from weldwatch.history.joints import (
    JointFilter,
    JointHistory,
    JointRow,
    JointVerdict,
    Owed,
    find_joints,
    joint_history,
    welds_with_verdicts,
)
from weldwatch.history.periods import read_period
from weldwatch.shifts import Period
from weldwatch.store.database import open_database
from weldwatch.welds.weld import Weld

__all__ = [
    "Advice",
    "Disposition",
    "FileState",
    "FilmRow",
    "GroupBy",
    "GroupRow",
    "History",
    "HistoryFilter",
    "IndicationRow",
    "JointFilter",
    "JointHistory",
    "JointRow",
    "JointVerdict",
    "Kind",
    "Owed",
    "ReviewState",
    "Ruling",
    "Shape",
    "ShapeLimit",
    "Status",
    "Weld",
]

_EVERYTHING = HistoryFilter()
_EVERY_JOINT = JointFilter()


class History:
    def __init__(self, settings: Settings) -> None:
        """Raises StoreError if there are no records where the settings point."""
        self.settings = settings
        self.calendar = settings.calendar
        self._database = open_database(settings, create=False)

    @classmethod
    def open(cls, *, data: str | Path | None = None, config: str | Path | None = None) -> Self:
        """Finds the records as the options --data and --config do."""
        return cls(load_settings(Path(config) if config else None, data=data))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.dispose()

    def period(self, text: str) -> Period:
        """A date as people type it, such as "7d", "yesterday" or "2026-03"."""
        return read_period(text, self.calendar, order=self.settings.date_order)

    def films(self, where: HistoryFilter = _EVERYTHING) -> Iterator[FilmRow]:
        """Yields the films that match, newest first, reading them as they are needed."""
        return iter_films(self._database, where, self.calendar)

    def indications(self, where: HistoryFilter = _EVERYTHING) -> Iterator[IndicationRow]:
        """Yields the indications that match, newest film first, reading them as they are needed."""
        return iter_indications(self._database, where, self.calendar)

    def groups(self, by: GroupBy, where: HistoryFilter = _EVERYTHING) -> list[GroupRow]:
        with self._database.snapshot() as connection:
            return group_indications(connection, where, GroupBy(by), self.calendar)

    def caveats(self, where: HistoryFilter) -> list[str]:
        """Why the filter may find less than was meant, such as a welder whom no film and no log names."""
        with self._database.snapshot() as connection:
            return search_caveats(connection, where, self.calendar)

    def joint(self, name: str, *, line: str | None = None, project: str | None = None) -> list[JointHistory]:
        """One history for each line that has a joint of this name."""
        with self._database.snapshot() as connection:
            return joint_history(connection, name, line=line, project=project)

    def joints(self, where: JointFilter = _EVERY_JOINT) -> list[JointRow]:
        """Every joint that is logged or that a film names, with its verdict."""
        with self._database.connect() as connection:
            return find_joints(connection, where)

    def welds_with_verdicts(self, *, without_films: bool = False) -> list[tuple[Weld, JointRow]]:
        with self._database.snapshot() as connection:
            return welds_with_verdicts(connection, without_films=without_films)

    def welds(self) -> list[Weld]:
        with self._database.connect() as connection:
            return logged_welds(connection)

    def welds_without_films(self) -> list[Weld]:
        with self._database.connect() as connection:
            return welds_without_films(connection)
