"""Repair rates. Only films of original welds count, and only a person's order to repair is a reject."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from weldwatch.assessment.advice import Advice
from weldwatch.assessment.standing import Standing
from weldwatch.domain import Disposition, Status
from weldwatch.welds.names import name_key
from weldwatch.welds.weld import WeldKey


class ConfirmedFlaw(NamedTuple):
    page: int
    start_mm: float
    length_mm: float
    advice: Advice | None


class RatedFilm(NamedTuple):
    id: int
    joint: WeldKey | None
    segment: str | None
    is_repair: bool
    length_mm: float | None
    welders: Sequence[str]
    standing: Standing
    flaws: Sequence[ConfirmedFlaw]
    """Needed only of a rejected film."""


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


def rates_of(all_films: Iterable[RatedFilm]) -> RepairRates:
    usable = [film for film in all_films if _counts(film)]
    films = [film for film in usable if film.joint]
    flawed = {film.id: _flawed_length(film.flaws) for film in films if film.standing.is_rejected}
    names: dict[str, str] = {}
    by_welder = defaultdict(list)
    for film in films:
        for welder in {names.setdefault(key, each) for each in film.welders if (key := name_key(each))}:
            by_welder[welder].append(film)
    rates = {welder: _rate(own, flawed) for welder, own in by_welder.items()}
    return RepairRates(
        overall=_rate(films, flawed),
        by_welder=dict(sorted(rates.items(), key=lambda item: (-(item[1].by_joint or 0), item[0]))),
        films_without_joint=len(usable) - len(films),
        films_without_scale=sum(not film.length_mm for film in films),
    )


def _counts(film: RatedFilm) -> bool:
    """A film that could not be evaluated counts once a person has read it."""
    status, disposition = film.standing.status, film.standing.in_force
    is_read = disposition is not None or status not in (None, Status.NOT_EVALUABLE)
    return is_read and not film.is_repair and disposition != Disposition.RESHOOT


def _rate(films: Sequence[RatedFilm], flawed: dict[int, float]) -> RepairRate:
    rejected = {film.joint for film in films if film.id in flawed}
    undecided = {film.joint for film in films if film.standing.is_open}
    # A segment that was filmed twice counts once, by its film with the longest reject.
    stretches = {
        (film.joint, film.segment or film.id): (film.length_mm, min(flawed.get(film.id, 0), film.length_mm))
        for film in sorted(films, key=lambda film: (flawed.get(film.id, 0), film.id))
        if film.length_mm
    }
    return RepairRate(
        joints=len({film.joint for film in films}),
        rejected_joints=len(rejected),
        open_joints=len(undecided - rejected),
        length_mm=sum(length for length, _ in stretches.values()),
        rejected_length_mm=sum(bad for _, bad in stretches.values()),
    )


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
