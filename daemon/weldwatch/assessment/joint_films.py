"""A joint's films as its verdict and the repair rates see them, and which of them show the same stretch of weld."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol, TypeVar

from weldwatch.assessment.advice import Advice
from weldwatch.assessment.standing import Standing
from weldwatch.domain import Disposition, Kind, Status
from weldwatch.welds.intervals import Span
from weldwatch.welds.names import name_key, repair_stage


class _Advised(Protocol):
    @property
    def advice(self) -> Advice | None: ...


_Flaw = TypeVar("_Flaw", bound=_Advised)


class ConfirmedFlaw(NamedTuple):
    kind: Kind
    page: int = 1
    start_mm: float | None = None
    """Along its page's seam. None without a scale, as is `length_mm`."""
    length_mm: float | None = None
    advice: Advice | None = None
    belt: Span | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class JointFilm:
    """An inspected film of a joint."""

    id: int
    name: str
    digitized_at: datetime
    standing: Standing
    decided_at: datetime | None = None
    segment: str | None = None
    exposure: str | None = None
    length_mm: float | None = None
    belt: Span | None = None
    welders: Sequence[str] = ()
    flaws: Sequence[ConfirmedFlaw] = ()
    """Those of a rejected film. Any other has none here."""
    unsettled: Sequence[Span | None] = ()
    """The belt position of each flaw that its disposition does not settle.

    An order to repair does not settle one that is undecided, nor an order to reshoot a rejectable one.
    """
    is_in_conflict: bool = False
    """It may show another weld, and nobody has settled that."""
    rescan_of: int | None = None
    """The film that already shows all that this one does."""

    @property
    def stage(self) -> tuple[int, int]:
        return repair_stage(self.exposure)

    @property
    def is_usable(self) -> bool:
        """A film that could not be evaluated is, once a person has read it. So is a flagged one."""
        return not self.needs_reshoot or (self.standing.status == Status.SUSPECT and not self.standing.in_force)

    @property
    def needs_reshoot(self) -> bool:
        """A doubt about its weld fails its checks too, but it is for an inspector to settle."""
        return self.standing.needs_reshoot and not (self.is_in_conflict and self.standing.in_force is None)

    @property
    def is_accepted(self) -> bool:
        return self.standing.in_force == Disposition.ACCEPT

    @property
    def causes(self) -> Sequence[ConfirmedFlaw]:
        return causes_among(self.flaws)

    @property
    def rejected_length_mm(self) -> float:
        return self.length_taken_by(self.causes)

    def length_taken_by(self, flaws: Iterable[ConfirmedFlaw]) -> float:
        total, page, reached = 0.0, None, 0.0
        for own_page, start, length in sorted((f.page, f.start_mm or 0, f.length_mm) for f in flaws if f.length_mm):
            if own_page != page:
                page, reached = own_page, start
            total += max(0.0, start + length - max(start, reached))
            reached = max(reached, start + length)
        return min(total, self.length_mm or 0)


def causes_among(flaws: Sequence[_Flaw]) -> Sequence[_Flaw]:
    """The flaws that a film was rejected for. Those within limits count only on a film that has no others."""
    return [flaw for flaw in flaws if flaw.advice != Advice.WITHIN] or flaws


def stretches_of(films: Iterable[JointFilm]) -> list[list[JointFilm]]:
    """Groups the usable films of one state of a weld by their stretch: by segment, or else each file name by itself.

    A reshoot that does not say which film it repeats takes the place of one: first of one that was not usable.
    """
    stretches: dict[tuple[bool, str], list[JointFilm]] = {}
    taken = set()
    by_id = {film.id: film for film in films}
    for film in sorted(by_id.values(), key=lambda f: (f.exposure or "", not f.segment, -f.rejected_length_mm, f.id)):
        first = by_id.get(film.rescan_of or film.id, film)
        key = (True, name_key(first.segment)) if first.segment else (False, first.name)
        if film.exposure and key not in stretches:
            free = (each for each in stretches if (film.exposure, each) not in taken and not (film.segment and each[0]))
            repeated = min(free, key=lambda each: _need_of_reshoot(stretches[each]), default=key)
            if film.segment:
                stretches[key] = stretches.pop(repeated, [])
            else:
                key = repeated
        taken.add((film.exposure, key))
        stretches.setdefault(key, []).extend([film] if film.is_usable else [])
    return [own for own in stretches.values() if own]


def _need_of_reshoot(usable: Sequence[JointFilm]) -> tuple[bool, float]:
    """Sorts the stretch that was most likely shot again first."""
    return bool(usable), -max((film.rejected_length_mm for film in usable), default=0)
