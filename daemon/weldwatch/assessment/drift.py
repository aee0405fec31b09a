"""Whether a lab's films have changed since its model was qualified."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean, median
from typing import NamedTuple

from weldwatch.domain import Page

RECENT_FILMS, FEWEST_FILMS = 30, 10
RECENT_VERDICTS, FEWEST_VERDICTS = 100, 50
_SHARE_OF_FILMS = 1 / 3
_DISMISSED_MOVES_BY = 0.2


class Measure(NamedTuple):
    label: str
    form: str
    slack: float
    """How many times beyond the qualified films' range a film may lie."""
    of: Callable[[Page], float | None]


MEASURES = {
    "scale": Measure("Scale", "{:.3g} mm a pixel", 1.1, lambda page: page.scale.mm_per_px if page.scale else None),
    "grain": Measure("Grain", "{:.2g}% of white", 1.25, lambda page: page.tone.grain if page.tone else None),
    "exposure": Measure("The weld's grey", "{:.3g}% of white", 1.2, lambda page: page.tone.grey if page.tone else None),
    "wires": Measure("IQI wires seen", "{:g}", 1.25, lambda page: max((len(i.wires) for i in page.iqis), default=0)),
}


@dataclass(frozen=True, kw_only=True)
class Drift:
    qualified_at: datetime | None
    """None if the model in use has never been qualified here."""
    films: int = 0
    """How many later films were compared."""
    changes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        """It avoids the word "qualified", which a lab takes for a pass, while a qualification only measures."""
        if not self.qualified_at:
            return "The model in use has not been measured on this lab's films. Run weldwatch qualify."
        if self.changes:
            return "The films have changed since the model was measured. Find the cause, then run weldwatch qualify."
        if self.films < FEWEST_FILMS:
            return "Too few films have come since the model was measured to tell whether they have changed."
        return f"The latest {self.films} films are like those on which the model was measured."


def measured(pages: Sequence[Page]) -> dict[str, list[float]]:
    """Each measure's values, on the pages that show a weld."""
    values = {name: [each.of(page) for page in pages if page.inspected] for name, each in MEASURES.items()}
    return {name: [value for value in own if value is not None] for name, own in values.items()}


def film_changes(qualified: Mapping[str, Sequence[float]], recent: Mapping[str, Sequence[float]]) -> Iterator[str]:
    """Words each measure on which over a third of the recent films lie beyond the qualified ones."""
    for name, measure in MEASURES.items():
        then, now = sorted(qualified.get(name, ())), recent[name]
        if not then or len(now) < FEWEST_FILMS:
            continue
        # One odd film in ten does not widen what counts as qualified.
        low, high = then[len(then) // 10] / measure.slack, then[-1 - len(then) // 10] * measure.slack
        beyond = [value for value in now if not low <= value <= high]
        if len(beyond) > _SHARE_OF_FILMS * len(now):
            most = max([value for value in beyond if value < low], [value for value in beyond if value > high], key=len)
            new, old = (measure.form.format(median(each)) for each in (most, then))
            yield f"{measure.label}: about {new} on {len(most)} of the latest {len(now)} films. It was {old}."


def dismissal_changes(then: Sequence[bool], now: Sequence[bool]) -> Iterator[str]:
    """Words a change in the share of the machine's flags that inspectors dismiss."""
    if min(len(then), len(now)) >= FEWEST_VERDICTS and abs(fmean(now) - fmean(then)) > _DISMISSED_MOVES_BY:
        yield f"Flags dismissed: {fmean(now):.0%} of the latest {len(now)}. It was {fmean(then):.0%}."
