"""Repair rates. Only films of original welds count, and only a person's order to repair is a reject."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from weldwatch.assessment.advice import Advice
from weldwatch.assessment.standing import Standing
from weldwatch.domain import Disposition, Status
from weldwatch.shifts import Period
from weldwatch.welds.names import name_key, repair_of
from weldwatch.welds.weld import WeldKey


class ConfirmedFlaw(NamedTuple):
    page: int
    start_mm: float
    length_mm: float
    advice: Advice | None


class RatedFilm(NamedTuple):
    id: int
    joint: WeldKey | None
    name: str
    digitized_at: datetime
    segment: str | None
    exposure: str | None
    length_mm: float | None
    welders: Sequence[str]
    standing: Standing
    flaws: Sequence[ConfirmedFlaw]
    """Those of a rejected film. Any other has none here."""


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
        """The share of joints that were rejected, in percent, as is `by_length`."""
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


class _Joint(NamedTuple):
    films: list[RatedFilm]
    """Those that count."""
    stretches: list[list[RatedFilm]]
    """Those of them that have a length, grouped by the stretch of weld that they show."""


def rates_of(all_films: Iterable[RatedFilm], period: Period) -> RepairRates:
    """Rates the period's joints. `all_films` are those of the period, and all others of the same joints.

    A joint belongs to one period only: that of its first rejected film, or else of its first usable one.
    """
    by_joint: dict[WeldKey | None, list[RatedFilm]] = defaultdict(list)
    for film in all_films:
        if film.standing.status and not repair_of(film.exposure):
            by_joint[film.joint].append(film)
    without_joint = sum(map(_counts, by_joint.pop(None, ())))
    joints = []
    for films in by_joint.values():
        usable = [film for film in films if _counts(film)]
        dating = [film for film in usable if film.standing.is_rejected] or usable
        if dating and min(film.digitized_at for film in dating) in period:
            joints.append(_Joint(usable, _stretches(films)))
    names: dict[str, str] = {}
    by_welder = defaultdict(list)
    for joint in joints:
        welders = (each for film in joint.films for each in film.welders)
        for welder in {names.setdefault(key, each) for each in welders if (key := name_key(each))}:
            by_welder[welder].append(joint)
    rates = {welder: _rate(own) for welder, own in by_welder.items()}
    return RepairRates(
        overall=_rate(joints),
        by_welder=dict(sorted(rates.items(), key=lambda item: (-(item[1].by_joint or 0), item[0]))),
        films_without_joint=without_joint,
        films_without_scale=sum(not film.length_mm for joint in joints for film in joint.films),
    )


def _counts(film: RatedFilm) -> bool:
    """A film that could not be evaluated counts once a person has read it."""
    disposition = film.standing.in_force
    return disposition != Disposition.RESHOOT if disposition else film.standing.status != Status.NOT_EVALUABLE


def _stretches(films: Sequence[RatedFilm]) -> list[list[RatedFilm]]:
    """Groups one joint's films by the stretch that they show: by their segment, or else each file name by itself.

    A reshoot that does not say which film it repeats takes the place of one: first of one that was not usable.
    """
    stretches: dict[tuple[bool, str], list[RatedFilm]] = {}
    taken = set()
    for film in sorted(
        films, key=lambda film: (film.exposure or "", not film.segment, -_rejected_length(film), film.id)
    ):
        key = (True, name_key(film.segment)) if film.segment else (False, film.name)
        if film.exposure and key not in stretches:
            free = (each for each in stretches if (film.exposure, each) not in taken and not (film.segment and each[0]))
            repeated = min(free, key=lambda each: _need_of_reshoot(stretches[each]), default=key)
            if film.segment:
                stretches[key] = stretches.pop(repeated, [])
            else:
                key = repeated
        taken.add((film.exposure, key))
        stretches.setdefault(key, []).extend([film] if _counts(film) else [])
    return [measured for own in stretches.values() if (measured := [film for film in own if film.length_mm])]


def _need_of_reshoot(usable: Sequence[RatedFilm]) -> tuple[bool, float]:
    """Sorts the stretch that was most likely shot again first."""
    return bool(usable), -max(map(_rejected_length, usable), default=0)


def _rate(joints: Sequence[_Joint]) -> RepairRate:
    rejected = [any(film.standing.is_rejected for film in joint.films) for joint in joints]
    undecided = [any(film.standing.is_open for film in joint.films) for joint in joints]
    # A stretch that was filmed twice counts once, by its film with the longest reject.
    counted = [
        max(own, key=lambda film: (_rejected_length(film), film.id)) for joint in joints for own in joint.stretches
    ]
    return RepairRate(
        joints=len(joints),
        rejected_joints=sum(rejected),
        open_joints=sum(is_open and not is_rejected for is_open, is_rejected in zip(undecided, rejected, strict=True)),
        length_mm=sum(film.length_mm or 0 for film in counted),
        rejected_length_mm=sum(map(_rejected_length, counted)),
    )


def _rejected_length(film: RatedFilm) -> float:
    return min(_flawed_length(film.flaws), film.length_mm or 0) if film.flaws else 0.0


def _flawed_length(flaws: Sequence[ConfirmedFlaw]) -> float:
    """The seam that confirmed flaws take up. Those within limits count only on a film that has no others."""
    causes = [flaw for flaw in flaws if flaw.advice != Advice.WITHIN] or flaws
    return sum(
        _covered((flaw.start_mm, flaw.start_mm + flaw.length_mm) for flaw in causes if flaw.page == page)
        for page in {flaw.page for flaw in causes}
    )


def _covered(spans: Iterable[tuple[float, float]]) -> float:
    total, reached = 0.0, float("-inf")
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total
