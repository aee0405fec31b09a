"""How well inspections agree with labelled films."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from weldwatch.domain import Indication, Inspection, Kind, Status
from weldwatch.evaluation.film_labels import LabelledFlaw

_SIZE_EDGES_MM = (0.8, 2, 5, 20)
_SLACK_MM, _SLACK_PX = 1.0, 20
_Z_95 = 1.96


@dataclass(frozen=True)
class Rate:
    hits: int
    total: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays honest for few flaws and for rates near 100%."""
        if not self.total:
            return 0.0, 1.0
        centre = self.hits + _Z_95**2 / 2
        reach = _Z_95 * math.sqrt(self.hits * (1 - self.hits / self.total) + _Z_95**2 / 4)
        return max((centre - reach) / (self.total + _Z_95**2), 0), min((centre + reach) / (self.total + _Z_95**2), 1)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.hits}/{self.total}" + (
            f"  {self.hits / self.total:.0%} ({low:.0%} to {high:.0%})" if self.total else ""
        )


@dataclass(frozen=True)
class FlawResult:
    """What became of one labelled flaw."""

    film: Path
    flaw: LabelledFlaw
    mm_per_px: float | None
    found: bool
    named: bool

    @property
    def size_class(self) -> tuple[int, str]:
        """The flaw's band of length, as a rank and a name."""
        if self.mm_per_px is None:
            return len(_SIZE_EDGES_MM) + 1, "no scale"
        length = max(self.flaw.box.width, self.flaw.box.height) * self.mm_per_px
        rank = sum(length >= edge for edge in _SIZE_EDGES_MM)
        if rank in (0, len(_SIZE_EDGES_MM)):
            return rank, f"{_SIZE_EDGES_MM[-1]} mm and more" if rank else f"under {_SIZE_EDGES_MM[0]} mm"
        return rank, f"{_SIZE_EDGES_MM[rank - 1]} to {_SIZE_EDGES_MM[rank]} mm"


class FilmScores:
    """Counts finds, misses and false calls over many films.

    A film that is not evaluable counts as all misses. A table labels only first pages; a review sees every page.
    """

    def __init__(self, *, every_page: bool = False) -> None:
        self._every_page = every_page
        self.outcomes: list[FlawResult] = []
        self.false_calls: list[tuple[Path, Indication]] = []
        self._films: list[tuple[Sequence[LabelledFlaw], Inspection]] = []

    def add(self, film: Path, flaws: Sequence[LabelledFlaw], inspection: Inspection) -> None:
        self._films.append((flaws, inspection))
        scale = inspection.scale.mm_per_px if inspection.scale else None
        found = [each for each in inspection.indications if self._every_page or each.page == 1]
        for flaw in flaws:
            kinds = {each.kind for each in found if meets(each, flaw, scale)}
            # A pore on a crack does not mean that the crack was seen.
            seen = any(kind.is_planar for kind in kinds) if flaw.kind.is_planar else bool(kinds)
            self.outcomes.append(FlawResult(film, flaw, scale, seen, flaw.kind in kinds))
        self.false_calls += [
            (film, each) for each in found if each.relevant and not any(meets(each, flaw, scale) for flaw in flaws)
        ]

    def film_rates(self) -> dict[str, Rate]:
        cracked = [result for flaws, result in self._films if any(flaw.kind is Kind.CRACK for flaw in flaws)]
        sound = [result for flaws, result in self._films if not flaws]
        return {
            "films_evaluated": _rate([result.status is not Status.NOT_EVALUABLE for _, result in self._films]),
            "cracked_films_suspect": _rate([result.status is Status.SUSPECT for result in cracked]),
            "sound_films_clear": _rate([result.status is Status.CLEAR for result in sound]),
        }

    def detection(self) -> list[tuple[Kind, str, Rate, Rate]]:
        """For each kind, at each size and in all: how many were found, and how many named rightly."""
        rows = []
        for kind in Kind:
            every = [outcome for outcome in self.outcomes if outcome.flaw.kind is kind]
            sizes = sorted({outcome.size_class for outcome in every})
            groups = [(size[1], [each for each in every if each.size_class == size]) for size in sizes]
            for size, group in [*groups, ("all", every)] if every else ():
                rows.append((kind, size, _rate([o.found for o in group]), _rate([o.named for o in group])))
        return rows

    @property
    def metres(self) -> float:
        """The length of seam inspected on films that have a scale."""
        pages = (page for _, result in self._films for page in result.pages[: None if self._every_page else 1])
        return sum(page.seam_length_px * page.scale.mm_per_px for page in pages if page.scale) / 1000

    @property
    def false_calls_per_metre(self) -> float | None:
        return sum(bool(each.mm_per_px) for _, each in self.false_calls) / self.metres if self.metres else None


def _rate(hits: list[bool]) -> Rate:
    return Rate(sum(hits), len(hits))


def meets(call: Indication, spot: LabelledFlaw, mm_per_px: float | None) -> bool:
    a, b, slack = call.box, spot.box, _SLACK_MM / mm_per_px if mm_per_px else _SLACK_PX
    near = -a.width - slack < a.x - b.x < b.width + slack and -a.height - slack < a.y - b.y < b.height + slack
    return near and call.page == spot.page
