"""Evaluates a model on a lab's labelled films, and writes the result up."""

import base64
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from weldwatch.domain import Box, FilmHints, Indication, Inspection
from weldwatch.evaluation.film_labels import LabelledFlaw
from weldwatch.evaluation.film_scores import FilmScores, FlawResult, Rate
from weldwatch.evaluation.pages import render_evaluation
from weldwatch.imaging.decode import read_pages
from weldwatch.inspection.inspector import Inspector
from weldwatch.inspection.pictures import crop_box
from weldwatch.training.stages import Report

_MOST_PICTURES = 200
_TYPICAL_MM_PER_PX = 0.04


@dataclass(frozen=True)
class Mistake:
    film: Path
    what: str
    box: Box
    jpeg: bytes | None

    @property
    def picture_url(self) -> str | None:
        return "data:image/jpeg;base64," + base64.b64encode(self.jpeg).decode() if self.jpeg else None


class FilmEvaluation:
    def __init__(
        self, films: dict[Path, list[LabelledFlaw]], inspector: Inspector, hints: FilmHints, report: Report
    ) -> None:
        self.model = inspector.stamp
        self.scores = FilmScores()
        self.misses: list[Mistake] = []
        self.false_calls: list[Mistake] = []
        self.unjudged: dict[Path, str] = {}
        for done, (film, inspection, pictures) in enumerate(inspector.inspect_each(films, hints), start=1):
            outcomes, calls = len(self.scores.outcomes), len(self.scores.false_calls)
            self.scores.add(film, films[film], inspection)
            self._note_misses(film, inspection, [each for each in self.scores.outcomes[outcomes:] if not each.found])
            for _, indication in self.scores.false_calls[calls:]:
                self._note_false_call(film, indication, pictures.crops[indication.number])
            if inspection.reason:
                self.unjudged[film] = inspection.reason
            report("films", done, len(films), None)

    def as_json(self) -> dict[str, Any]:
        return {
            "model": self.model.name,
            **{name: _rate_record(rate) for name, rate in self.scores.film_rates().items()},
            "detection": [
                {"kind": kind, "size": size, "found": _rate_record(found), "named": _rate_record(named)}
                for kind, size, found, named in self.scores.detection()
            ],
            "metres": round(self.scores.metres, 3),
            "false_calls_per_metre": self.scores.false_calls_per_metre,
            "misses": [{"path": str(m.film), "kind": m.what, "box": m.box} for m in self.misses],
            "false_calls": [{"path": str(m.film), "kind": m.what, "box": m.box} for m in self.false_calls],
            "not_judged": {str(film): reason for film, reason in self.unjudged.items()},
        }

    def as_text(self) -> str:
        lines = [f"{name.replace('_', ' '):24}{rate}" for name, rate in self.scores.film_rates().items()]
        lines += [
            f"{'false calls':24}{self.false_call_summary}",
            "",
            f"{'':38}{'found (95% interval)':30}named rightly",
        ]
        lines += [
            f"{kind.label:21}{size:17}{found!s:30}{named}" for kind, size, found, named in self.scores.detection()
        ]
        return "\n".join(lines)

    def as_html(self) -> str:
        return render_evaluation("films.html", evaluation=self, most_pictures=_MOST_PICTURES)

    @property
    def false_call_summary(self) -> str:
        rate = self.scores.false_calls_per_metre
        per_metre = "a rate needs a scale" if rate is None else f"{rate:.1f} a metre, over {self.scores.metres:.2f} m"
        return f"{len(self.false_calls)} ({per_metre})"

    def _note_misses(self, film: Path, inspection: Inspection, missed: list[FlawResult]) -> None:
        wanted = missed and inspection.pages and len(self.misses) < _MOST_PICTURES
        pixels = next(read_pages(film, only=1)).pixels if wanted else None
        for outcome in missed:
            box, scale = outcome.flaw.box, outcome.mm_per_px or _TYPICAL_MM_PER_PX
            jpeg = None if pixels is None or len(self.misses) >= _MOST_PICTURES else crop_box(pixels, box, scale)
            self.misses.append(Mistake(film, outcome.flaw.kind, box, jpeg))

    def _note_false_call(self, film: Path, indication: Indication, jpeg: bytes) -> None:
        kept = jpeg if len(self.false_calls) < _MOST_PICTURES else None
        self.false_calls.append(Mistake(film, indication.kind, indication.box, kept))


def _rate_record(rate: Rate) -> dict[str, Any]:
    return asdict(rate) | {"interval": [round(end, 4) for end in rate.interval]}
