"""A joint's verdict, and what is still owed on it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from weldwatch.assessment.coverage import Basis, Coverage, coverage_of
from weldwatch.assessment.follow_ups import open_repairs, open_reshoots, with_unsettled_flaws
from weldwatch.assessment.joint_films import JointFilm
from weldwatch.domain import Disposition
from weldwatch.welds.intervals import interval_in
from weldwatch.welds.names import repair_of, repair_stage
from weldwatch.welds.weld import Weld


class JointVerdict(StrEnum):
    """The worst first."""

    REPAIR = "repair"
    NO_FILM = "no_film"
    INCOMPLETE = "incomplete"
    AWAITING_REVIEW = "awaiting_review"
    ACCEPTED = "accepted"

    @property
    def label(self) -> str:
        return self.value.replace("_", " ")


class Owed(StrEnum):
    """What keeps a joint from being accepted. Their order is stored, so a new one goes last."""

    REPAIR = "repair"
    REPAIR_FILM = "repair_film"
    FILM = "film"
    GAP = "gap"
    RESHOOT = "reshoot"
    COVERAGE = "coverage"
    CONFLICT = "conflict"
    REVIEW = "review"
    FLAW = "flaw"

    @property
    def label(self) -> str:
        return _OWED_LABELS[self]


_OWED_LABELS = {
    Owed.REPAIR: "open repair",
    Owed.REPAIR_FILM: "logged repair never shot",
    Owed.FILM: "no usable film",
    Owed.GAP: "gap between films",
    Owed.RESHOOT: "reshoot ordered",
    Owed.COVERAGE: "coverage not known",
    Owed.CONFLICT: "identity in doubt",
    Owed.REVIEW: "film not yet read",
    Owed.FLAW: "flaw not settled",
}
NEEDS_AN_INSPECTOR = (Owed.CONFLICT, Owed.REVIEW, Owed.FLAW)
_NEEDS_FILMS = {Owed.REPAIR_FILM, Owed.FILM, Owed.GAP, Owed.RESHOOT}


class CoverageStatement(NamedTuple):
    """An interpreter's word that these films show the whole weld."""

    film_ids: frozenset[int]
    by: str
    at: datetime
    reason: str


@dataclass(frozen=True, kw_only=True)
class JointAssessment:
    verdict: JointVerdict
    owed: dict[Owed, str]
    """Each in words."""
    coverage: Coverage
    statement: CoverageStatement | None
    """Only if the coverage rests on it."""
    open_repairs: list[JointFilm]
    open_reshoots: list[JointFilm]

    @property
    def owed_in_words(self) -> str | None:
        return "; ".join(self.owed.values()) or None

    @property
    def basis(self) -> Basis:
        return Basis.PERSON if self.statement else self.coverage.basis

    @property
    def covered_percent(self) -> int | None:
        if self.statement:
            return 100
        if self.verdict is JointVerdict.NO_FILM:
            return 0
        return None if self.coverage.is_end_guessed else self.coverage.percent


def assess_joint(
    weld: Weld | None, films: Sequence[JointFilm], statement: CoverageStatement | None = None
) -> JointAssessment:
    """A joint is accepted only when people have accepted films of its whole length, and nothing on it is open."""
    current = films_of_present_weld(films)
    coverage = coverage_of(weld, current)
    usable = {film.id for film in current if film.is_usable}
    if coverage.is_whole or not (statement and statement.film_ids <= usable):
        statement = None
    repairs, reshoots = open_repairs(films), open_reshoots(current)
    # What a re-weld has cut out needs no film of its own, once the whole new weld is accepted.
    if (statement or coverage.is_whole) and all(film.is_accepted for film in current if film.is_usable):
        repairs = []

    replaced = {film.id for film in current if not film.is_usable} - {film.id for film in reshoots}
    unread = [film for film in current if not film.standing.decided and film.id not in replaced]
    ordered = [film for film in reshoots if film.standing.in_force == Disposition.RESHOOT]
    # The film that is still to come may settle them.
    unsettled = [] if repairs or ordered else with_unsettled_flaws(current)
    said = {
        Owed.REPAIR: repairs and f"repair of {_places(repairs)}",
        Owed.REPAIR_FILM: ", ".join(f"{each} is logged but not shot" for each in _never_shot(weld, films)),
        Owed.FILM: not usable
        and (films or not (weld and weld.is_sampled))
        and ("no usable film" if films else "no film"),
        Owed.GAP: usable and not statement and coverage.shortfall,
        Owed.RESHOOT: ordered and f"reshoot of {_places(ordered)}",
        Owed.COVERAGE: usable and not statement and not coverage.is_length_known and _unknown_coverage(weld),
        Owed.CONFLICT: any(film.is_in_conflict for film in current) and "a film may show another weld",
        Owed.REVIEW: unread and f"{len(unread)} {'film' if len(unread) == 1 else 'films'} to be read",
        Owed.FLAW: unsettled and f"a flaw on {_places(unsettled)} is neither dismissed nor repaired",
    }
    owed = {what: words for what, words in said.items() if isinstance(words, str) and words}
    return JointAssessment(
        verdict=_verdict(owed) if films else JointVerdict.NO_FILM,
        owed=owed,
        coverage=coverage,
        statement=statement,
        open_repairs=repairs,
        open_reshoots=reshoots,
    )


def films_of_present_weld(films: Sequence[JointFilm]) -> list[JointFilm]:
    """A re-weld replaces the whole weld, and so all films from before it."""
    rewelds = max((film.stage[0] for film in films), default=0)
    return [film for film in films if film.stage[0] == rewelds]


def _verdict(owed: Collection[Owed]) -> JointVerdict:
    if Owed.REPAIR in owed:
        return JointVerdict.REPAIR
    if _NEEDS_FILMS.intersection(owed):
        return JointVerdict.INCOMPLETE
    if any(what in owed for what in NEEDS_AN_INSPECTOR):
        return JointVerdict.AWAITING_REVIEW
    return JointVerdict.INCOMPLETE if owed else JointVerdict.ACCEPTED


def _never_shot(weld: Weld | None, films: Sequence[JointFilm]) -> Iterator[str]:
    """The logged repairs that are later than any that has a usable film."""
    latest = max((film.stage for film in films if film.is_usable), default=(0, 0))
    return (suffix for suffix in (weld.repairs if weld else ()) if repair_stage(suffix) > latest)


def _unknown_coverage(weld: Weld | None) -> str:
    cause = "a film has no scale" if weld and weld.length_mm else "no log gives the weld's diameter or length"
    return f"coverage is not known, since {cause}"


def _places(films: Iterable[JointFilm]) -> str:
    return ", ".join(dict.fromkeys(map(_place, films)))


def _place(film: JointFilm) -> str:
    """Where on its joint a film lies, as people would say it."""
    if film.segment and interval_in(film.segment):
        place = film.segment
    elif film.belt:
        place = f"{max(film.belt.start, 0):.0f}-{film.belt.end:.0f}"
    else:
        return f"film {film.name.rpartition('/')[2]}"
    return " ".join(filter(None, (place, repair_of(film.exposure))))
