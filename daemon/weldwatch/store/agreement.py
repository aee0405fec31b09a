"""How often the machine and the inspectors agree."""

from collections import Counter, defaultdict
from dataclasses import astuple, dataclass
from datetime import date, datetime
from operator import add

from sqlalchemy import Connection, exists, func, select

from weldwatch.domain import Disposition, Kind, Status, Verdict
from weldwatch.shifts import ONE_DAY, Period, ShiftCalendar
from weldwatch.store.tables.results import indications, inspections
from weldwatch.store.tables.reviews import film_reviews, verdicts


@dataclass(frozen=True)
class Agreement:
    confirmed: int = 0
    """Flags confirmed under the machine's name."""
    renamed: int = 0
    dismissed: int = 0
    missed: int = 0
    """Flaws that only a person found."""

    def __add__(self, other: "Agreement") -> "Agreement":
        return Agreement(*map(add, astuple(self), astuple(other)))

    @property
    def flags(self) -> int:
        return self.confirmed + self.renamed + self.dismissed


@dataclass(frozen=True, kw_only=True)
class MonthAgreement:
    first_day: date
    by_kind: dict[Kind, Agreement]
    clear_films: int
    """Films on which the machine found nothing, and which a person then accepted or sent for repair."""
    clear_films_with_flaw: int

    @property
    def total(self) -> Agreement:
        return sum(self.by_kind.values(), Agreement())


def agreement_by_month(
    connection: Connection, calendar: ShiftCalendar, now: datetime, months: int
) -> list[MonthAgreement]:
    """Counts verdicts by the month in which they were given, the newest first. Months with no decision are left out."""
    found = []
    last_day = calendar.day_at(now)
    for _ in range(months):
        first_day = last_day.replace(day=1)
        period = calendar.working_days(first_day, last_day)
        clear, with_flaw = _clear_films(connection, period)
        month = MonthAgreement(
            first_day=first_day,
            by_kind=_by_kind(connection, period),
            clear_films=clear,
            clear_films_with_flaw=with_flaw,
        )
        if clear or month.total != Agreement():
            found.append(month)
        last_day = first_day - ONE_DAY
    return found


def _by_kind(connection: Connection, period: Period) -> dict[Kind, Agreement]:
    """A flag counts under the machine's kind, a miss under its own."""
    groups = (indications.c.kind, verdicts.c.kind, verdicts.c.verdict, verdicts.c.drawn)
    rows = connection.execute(
        select(*groups, func.count())
        .join_from(verdicts, indications)
        .where(verdicts.c.decided_at >= period.start, verdicts.c.decided_at < period.end)
        .group_by(*groups)
    )
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for machine_kind, kind, verdict, drawn, count in rows:
        if verdict == Verdict.DISMISSED:
            counts[machine_kind]["dismissed"] += 0 if drawn else count
        elif drawn:
            counts[kind]["missed"] += count
        else:
            counts[machine_kind]["confirmed" if kind == machine_kind else "renamed"] += count
    return {kind: Agreement(**counts[kind]) for kind in Kind}


def _clear_films(connection: Connection, period: Period) -> tuple[int, int]:
    missed = exists().where(
        verdicts.c.film_id == film_reviews.c.film_id,
        verdicts.c.drawn,
        verdicts.c.verdict == Verdict.CONFIRMED,
    )
    films, with_flaw = connection.execute(
        select(func.count(), func.count().filter(missed))
        .join_from(film_reviews, inspections, inspections.c.film_id == film_reviews.c.film_id)
        .where(film_reviews.c.changed_at >= period.start, film_reviews.c.changed_at < period.end)
        .where(film_reviews.c.disposition != Disposition.RESHOOT)
        .where(inspections.c.current, inspections.c.status == Status.CLEAR)
    ).one()
    return films, with_flaw
