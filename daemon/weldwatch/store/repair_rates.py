"""Repair rates. Only films of original welds count, and only a person's order to repair is a reject."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, or_, select

from weldwatch.acceptance.advice import Advice
from weldwatch.domain import Disposition, Status
from weldwatch.shifts import Period
from weldwatch.store.batches import batches
from weldwatch.store.figures import digitized_in
from weldwatch.store.history.rows import ReviewState
from weldwatch.store.tables.results import indications
from weldwatch.store.tables.reviews import film_reviews
from weldwatch.store.tables.welds import assessments, film_welders, findings

_REJECTED, _SUSPECT = Disposition.REPAIR.value, Status.SUSPECT.value


@dataclass(frozen=True, kw_only=True)
class RepairRate:
    joints: int
    rejected_joints: int
    open_joints: int
    """Flagged and not decided, so they may yet be rejected."""
    length_mm: float
    rejected_length_mm: float

    @property
    def by_joint(self) -> float | None:
        """In percent, as is `by_length`."""
        return 100 * self.rejected_joints / self.joints if self.joints else None

    @property
    def by_length(self) -> float | None:
        return 100 * self.rejected_length_mm / self.length_mm if self.length_mm else None


@dataclass(frozen=True, kw_only=True)
class RepairRates:
    overall: RepairRate
    by_welder: dict[str, RepairRate]
    """The highest rate by joint first. A joint counts in full for each of its welders."""
    films_without_joint: int
    films_without_scale: int


class _Film(NamedTuple):
    id: int
    weld: tuple[str, str, str]
    segment: str | None
    length_mm: float | None
    status: str
    disposition: str | None


def repair_rates(connection: Connection, period: Period) -> RepairRates:
    disposition = film_reviews.c.disposition
    query = (
        select(
            *assessments.c["film_id", "project_key", "line_key", "joint_key", "segment", "seam_length_mm"],
            assessments.c.status,
            disposition,
        )
        .outerjoin(film_reviews, film_reviews.c.film_id == assessments.c.film_id)
        .where(
            digitized_in(period),
            ~assessments.c.is_repair,
            assessments.c.status.is_not(None),
            or_(assessments.c.status != Status.NOT_EVALUABLE, disposition.is_not(None)),
            disposition.is_distinct_from(Disposition.RESHOOT),
        )
    )
    usable = connection.execute(query).all()
    films = {
        film_id: _Film(film_id, (project, line, joint), *rest)
        for film_id, project, line, joint, *rest in usable
        if joint
    }
    flawed = _flawed_lengths(connection, [film.id for film in films.values() if film.disposition == _REJECTED])

    names: dict[str, str] = {}
    by_welder = defaultdict(list)
    welders = select(*film_welders.c["film_id", "welder_key", "welder"]).join(
        assessments, assessments.c.film_id == film_welders.c.film_id
    )
    for film_id, key, welder in connection.execute(welders.where(digitized_in(period))).all():
        if film_id in films:
            by_welder[names.setdefault(key, welder)].append(films[film_id])
    rates = {welder: _rate(own, flawed) for welder, own in by_welder.items()}
    return RepairRates(
        overall=_rate(list(films.values()), flawed),
        by_welder=dict(sorted(rates.items(), key=lambda item: (-(item[1].by_joint or 0), item[0]))),
        films_without_joint=len(usable) - len(films),
        films_without_scale=sum(not film.length_mm for film in films.values()),
    )


def _rate(films: Sequence[_Film], flawed: dict[int, float]) -> RepairRate:
    rejected = {film.weld for film in films if film.disposition == _REJECTED}
    undecided = {film.weld for film in films if film.status == _SUSPECT and not film.disposition}
    # A segment that was filmed twice counts once, by its film with the longest reject.
    stretches = {
        (film.weld, film.segment or film.id): (film.length_mm, min(flawed.get(film.id, 0), film.length_mm))
        for film in sorted(films, key=lambda film: (flawed.get(film.id, 0), film.id))
        if film.length_mm
    }
    return RepairRate(
        joints=len({film.weld for film in films}),
        rejected_joints=len(rejected),
        open_joints=len(undecided - rejected),
        length_mm=sum(length for length, _ in stretches.values()),
        rejected_length_mm=sum(bad for _, bad in stretches.values()),
    )


def _flawed_lengths(connection: Connection, film_ids: Sequence[int]) -> dict[int, float]:
    """The seam that confirmed flaws take up. Those within limits count only on a film that has no others."""
    query = (
        select(
            *findings.c["film_id", "advice", "length_mm"],
            indications.c.page,
            (indications.c.along_px * findings.c.mm_per_px).label("start_mm"),
        )
        .join_from(findings, indications)
        .where(findings.c.review == ReviewState.CONFIRMED, findings.c.length_mm.is_not(None))
    )
    by_film = defaultdict(list)
    for ids in batches(film_ids):
        for row in connection.execute(query.where(findings.c.film_id.in_(ids))):
            by_film[row.film_id].append(row)
    lengths = {}
    for film_id, flaws in by_film.items():
        causes = [flaw for flaw in flaws if flaw.advice != Advice.WITHIN] or flaws
        lengths[film_id] = sum(
            _covered((flaw.start_mm, flaw.start_mm + flaw.length_mm) for flaw in causes if flaw.page == page)
            for page in {flaw.page for flaw in causes}
        )
    return lengths


def _covered(spans: Iterable[tuple[float, float]]) -> float:
    total, reached = 0.0, float("-inf")
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total
