"""Runs two models on the same labelled films, and sets their results side by side flaw by flaw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FilmHints, Indication, Inspection, Kind, ModelStamp
from weldwatch.evaluation.comparison import Comparison, Crack, LeftOut, PairedCount, crack_caution
from weldwatch.evaluation.film_labels import LabelledFlaw
from weldwatch.evaluation.film_scores import FilmScores, FlawResult, meets
from weldwatch.models.manifest import Model
from weldwatch.training.stages import Report

_REVIEW_BIAS = (
    "Inspectors mostly judge what the model of the day flagged. A flaw that it missed is a label only if someone drew "
    "it, so these figures favour that model in flaws found, and the other in dismissed spots. "
    "A call that nobody has judged may be a real flaw."
)


@dataclass(frozen=True, kw_only=True)
class LabelledFilm:
    path: Path
    """As people know it."""
    file: Path
    hints: FilmHints
    flaws: Sequence[LabelledFlaw]
    dismissed: Sequence[LabelledFlaw] = ()


@dataclass(frozen=True)
class HeldOut:
    cases: list[LabelledFilm]
    left_out: list[LeftOut]
    reviewed: bool
    """The labels are inspectors' decisions, and not a table that claims to hold every flaw."""


class ModelResults:
    """One model's results."""

    def __init__(self, stamp: ModelStamp, films: HeldOut, results: Sequence[Inspection]) -> None:
        self.stamp = stamp
        self.scores = FilmScores(every_page=films.reviewed)
        self.dismissed_again = 0
        self.unlabelled: list[list[Indication]] = []
        """For each film, the calls that meet neither a flaw nor a dismissed spot."""
        self.results = results
        for case, result in zip(films.cases, results, strict=True):
            before = len(self.scores.false_calls)
            self.scores.add(case.path, case.flaws, result)
            calls = [call for _, call in self.scores.false_calls[before:]]
            self.unlabelled.append([call for call in calls if not _on_any(call, case.dismissed)])
            self.dismissed_again += sum(any(_on_any(call, [spot]) for call in calls) for spot in case.dismissed)


def try_model(model: Model, settings: InspectionSettings, films: HeldOut, stage: str, report: Report) -> ModelResults:
    from weldwatch.inspection.inspector import Inspector

    inspector = Inspector(settings.model_copy(update={"model": model.folder}))
    results: list[Inspection] = []
    for case in films.cases:
        results += [result for _, result, _ in inspector.inspect_each([case.file], case.hints)]
        report(stage, len(results), len(films.cases), None)
    return ModelResults(model.stamp, films, results)


def compare_films(films: HeldOut, current: ModelResults, candidate: ModelResults) -> Comparison:
    pairs = zip(current.scores.outcomes, candidate.scores.outcomes, strict=True)
    cracks = [(old, new) for old, new in pairs if old.flaw.kind is Kind.CRACK]
    flaws = sum(len(case.flaws) for case in films.cases)
    return Comparison(
        current=current.stamp,
        candidate=candidate.stamp,
        tried_on=f"{'reviewed' if films.reviewed else 'labelled'} films: {len(films.cases)}; flaws on them: {flaws}",
        left_out=films.left_out,
        measures=list(_measures(films, current, candidate)),
        cracks_lost=[_crack(old) for old, new in cracks if old.found and not new.found],
        cracks_renamed=[_crack(old) for old, new in cracks if old.named and new.found and not new.named],
        cracks_gained=[_crack(new) for old, new in cracks if new.found and not old.found],
        unjudged_crack_calls=[
            *_lone_crack_calls(films, current, candidate, "only the current model"),
            *_lone_crack_calls(films, candidate, current, "only the candidate"),
        ],
        cautions=[*crack_caution(len(cracks)), *[_REVIEW_BIAS] * films.reviewed],
    )


def _measures(films: HeldOut, current: ModelResults, candidate: ModelResults) -> Iterator[PairedCount]:
    for kind in Kind:
        old, new = ([o for o in each.scores.outcomes if o.flaw.kind is kind] for each in (current, candidate))
        if old:
            yield PairedCount(f"{kind.label} found", sum(o.found for o in old), sum(o.found for o in new), len(old))
            yield PairedCount(
                f"{kind.label} named rightly", sum(o.named for o in old), sum(o.named for o in new), len(old)
            )
    rates = candidate.scores.film_rates()
    for name, rate in current.scores.film_rates().items():
        if rate.total:
            yield PairedCount(name.replace("_", " "), rate.hits, rates[name].hits, rate.total)
    if dismissed := sum(len(case.dismissed) for case in films.cases):
        yield PairedCount(
            "dismissed spots flagged", current.dismissed_again, candidate.dismissed_again, dismissed, False
        )
    before, after = (sum(map(len, each.unlabelled)) for each in (current, candidate))
    if films.reviewed:
        yield PairedCount("calls that nobody has judged", before, after, more_is_better=None)
    else:
        yield PairedCount("false calls", before, after, more_is_better=False)


def _lone_crack_calls(films: HeldOut, one: ModelResults, other: ModelResults, note: str) -> Iterator[Crack]:
    """Lists the unjudged crack calls that only one model makes. Against a table they are plain false calls."""
    for case, calls, theirs in zip(films.cases, one.unlabelled, other.results, strict=True):
        shared = [LabelledFlaw(each.kind, each.box, each.page) for each in theirs.indications if each.kind.is_planar]
        for call in calls:
            if films.reviewed and call.kind is Kind.CRACK and not _on_any(call, shared):
                yield Crack(str(case.path), call.page, call.box, note)


def _on_any(call: Indication, spots: Sequence[LabelledFlaw]) -> bool:
    return any(meets(call, spot, call.mm_per_px) for spot in spots)


def _crack(outcome: FlawResult) -> Crack:
    return Crack(str(outcome.film), outcome.flaw.page, outcome.flaw.box)
