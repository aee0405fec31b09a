"""What one model made of a lab's films and of the virtual flaws in them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from weldwatch import __version__
from weldwatch.domain import Kind, ModelStamp, Page
from weldwatch.evaluation.comparison import LeftOut
from weldwatch.evaluation.detection_curve import ADVISED_FLAWS, DetectionCurve, fit_curve
from weldwatch.evaluation.film_scores import Rate
from weldwatch.training.planting import RANGES, Gauge

CONTRASTS = {0.5: 0.15, 1.0: 0.7, 2.0: 0.15}
"""Multiples of a kind's stated contrast, each with its share of the flaws."""
_BY_CHANCE = 0.05


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What became of one virtual flaw."""

    kind: Kind
    size_mm: float
    times: float
    found: bool
    called: Kind | None
    called_mm: float | None
    picture: bytes | None = None
    """Of a miss at the stated contrast."""


class Call(NamedTuple):
    kind: Kind
    length_mm: float | None
    picture: bytes


@dataclass(frozen=True, kw_only=True)
class FilmTrial:
    name: str
    sha256: str
    page: Page
    """As it was inspected before any flaw was planted."""
    mm_per_px: float
    gauges: list[Gauge]
    seam_mm: float
    seen_mm: float
    false_calls: list[Call]
    real_flaws: list[tuple[Kind, bool]]
    """Those that a person confirmed, each with whether it was found."""
    trials: list[Trial]


@dataclass(frozen=True)
class KindResult:
    kind: Kind
    every: list[Trial]

    @cached_property
    def trials(self) -> list[Trial]:
        """Those at the stated contrast, on which every figure but `found_at` rests."""
        return [each for each in self.every if each.times == 1]

    @cached_property
    def curve(self) -> DetectionCurve | None:
        return fit_curve([each.size_mm for each in self.trials], [each.found for each in self.trials])

    @property
    def a90_95(self) -> float | None:
        return self.curve.a90_95 if self.curve else None

    @property
    def is_enough(self) -> bool:
        return len(self.trials) >= ADVISED_FLAWS

    def found_at(self, times: float = 1) -> Rate:
        found = [each.found for each in self.every if each.times == times]
        return Rate(sum(found), len(found))

    @property
    def named(self) -> int:
        return sum(each.found and each.called is self.kind for each in self.trials)

    @property
    def called_otherwise(self) -> int:
        """Misses on which there was a call all the same, such as a crack that was called slag."""
        return sum(not each.found and each.called is not None for each in self.trials)

    @property
    def largest_miss_mm(self) -> float | None:
        return max((each.size_mm for each in self.trials if not each.found), default=None)

    @property
    def sizing_error_mm(self) -> dict[str, float] | None:
        """The reported length less the true one."""
        errors = [each.called_mm - each.size_mm for each in self.trials if each.found and each.called_mm]
        marks = {"p5": 5, "median": 50, "p95": 95}
        return {name: round(float(np.percentile(errors, at)), 2) for name, at in marks.items()} if errors else None

    def as_json(self) -> dict[str, Any]:
        return {
            "planted": len(self.trials),
            "found": self.found_at().hits,
            "named": self.named,
            "missed_but_called": self.called_otherwise,
            "a50_mm": self.curve and self.curve.a50,
            "a90_mm": self.curve and self.curve.a90,
            "a90_95_mm": self.a90_95,
            "largest_miss_mm": self.largest_miss_mm,
            "sizing_error_mm": self.sizing_error_mm,
            "contrast_in_wires": RANGES[self.kind].wires,
            "flaws": [{"size_mm": each.size_mm, "contrast": each.times, "found": each.found} for each in self.every],
        }


@dataclass(frozen=True, kw_only=True)
class Qualification:
    model: ModelStamp
    kinds: tuple[Kind, ...]
    seed: int
    films: Sequence[FilmTrial]
    left_out: list[LeftOut]
    at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @cached_property
    def results(self) -> list[KindResult]:
        trials = [trial for film in self.films for trial in film.trials]
        return [KindResult(kind, [each for each in trials if each.kind is kind]) for kind in self.kinds]

    @property
    def metres(self) -> float:
        """Of seam that was seen."""
        return sum(film.seen_mm for film in self.films) / 1000

    @property
    def share_seen(self) -> float:
        return 1000 * self.metres / sum(film.seam_mm for film in self.films)

    @property
    def false_calls(self) -> Counter[Kind]:
        return Counter(call.kind for film in self.films for call in film.false_calls)

    @property
    def false_calls_per_m(self) -> float:
        return self.false_calls.total() / max(self.metres, 0.001)

    def real_found(self, kind: Kind) -> Rate:
        found = [found for film in self.films for each, found in film.real_flaws if each is kind]
        return Rate(sum(found), len(found))

    def as_json(self) -> dict[str, Any]:
        return {
            "flaws_are_virtual": True,
            "model": asdict(self.model),
            "version": __version__,
            "seed": self.seed,
            "metres": round(self.metres, 3),
            "share_of_seam_seen": round(self.share_seen, 3),
            "false_calls": self.false_calls.total(),
            "false_calls_per_m": round(self.false_calls_per_m, 2),
            "kinds": {each.kind.value: each.as_json() for each in self.results},
            "films": [
                {"path": film.name, "sha256": film.sha256, "mm_per_px": film.mm_per_px}
                | {"false_calls": len(film.false_calls), "gauges": [asdict(gauge) for gauge in film.gauges]}
                for film in self.films
            ],
            "left_out": [asdict(each) for each in self.left_out],
        }


@dataclass(frozen=True)
class Change:
    """One measure of two models on the same pictures."""

    name: str
    old: int
    new: int
    total: int | None
    is_worse: bool


def changes(old: Qualification, new: Qualification) -> Iterator[Change]:
    """Sets two models side by side. Virtual flaws are drawn at random and may differ by chance. Nothing else may."""
    for before, after in zip(old.results, new.results, strict=True):
        pairs = Counter((a.found, b.found) for a, b in zip(before.every, after.every, strict=True))
        both, lost, gained = pairs[True, True], pairs[True, False], pairs[False, True]
        yield Change(
            f"virtual {before.kind.label} found", both + lost, both + gained, pairs.total(), _more(lost, gained)
        )
    for kind in Kind:
        if (was := old.real_found(kind)).total:
            now = new.real_found(kind).hits
            yield Change(f"confirmed {kind.label} found", was.hits, now, was.total, now < was.hits)
    for kind in sorted(old.false_calls | new.false_calls, key=lambda kind: kind.rank):
        calls = old.false_calls[kind], new.false_calls[kind]
        yield Change(f"false calls of {kind.label}", *calls, None, calls[1] > calls[0])


def _more(count: int, other: int) -> bool:
    """Whether one count exceeds another by more than chance. On paired flaws this is McNemar's exact test."""
    return count > other and bool(stats.binomtest(count, count + other, alternative="greater").pvalue < _BY_CHANCE)
