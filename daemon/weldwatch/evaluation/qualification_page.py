"""The page on a qualification, with its curves as inline SVG."""

import base64
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from weldwatch import __version__
from weldwatch.archive.qualifications import Qualified, keep_qualification
from weldwatch.assessment.drift import measured
from weldwatch.config import Settings
from weldwatch.evaluation.detection_curve import ADVISED_FLAWS
from weldwatch.evaluation.lab_films import ADVISED_FILMS
from weldwatch.evaluation.pages import render_evaluation
from weldwatch.evaluation.qualification import CONTRASTS, KindResult, Qualification, Trial, changes
from weldwatch.training.gauging import PLAIN_GRAINS
from weldwatch.training.planting import RANGES

_MISSES_SHOWN, _CALLS_SHOWN = 4, 24
_LEFT, _RIGHT, _TOP, _BOTTOM = 38, 330, 18, 158
_TICKS_MM = (0.5, 1, 2, 5, 10, 20)
_BANDS = 6


def qualification_page(qualification: Qualification, settings: Settings, against: Qualification | None = None) -> str:
    calls = [(film.name, call) for film in qualification.films for call in film.false_calls]
    return render_evaluation(
        "qualification.html",
        q=qualification,
        against=against,
        changes=list(changes(against, qualification)) if against else [],
        site_name=settings.site_name,
        at=settings.calendar.local(qualification.at),
        version=__version__,
        ranges=RANGES,
        contrasts=list(CONTRASTS),
        plain_grains=PLAIN_GRAINS,
        advised=ADVISED_FLAWS,
        advised_films=ADVISED_FILMS,
        chart=_chart,
        misses=lambda result: _largest_misses(qualification, result),
        calls=sorted(calls, key=lambda each: each[1].kind.rank)[:_CALLS_SHOWN],
        picture=lambda jpeg: f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}",
        file_name=lambda path: Path(path).name,
    )


def file_qualification(qualification: Qualification, page: str, settings: Settings) -> Path:
    """Keeps it in the archive, where drift is measured from it."""
    films = measured([film.page for film in qualification.films])
    qualified = Qualified(model_sha256=qualification.model.sha256, at=qualification.at, films=films)
    return keep_qualification(settings.archive_folder, qualified, page)


def _largest_misses(qualification: Qualification, result: KindResult) -> list[tuple[str, Trial]]:
    missed = [(film.name, each) for film in qualification.films for each in film.trials if each.picture]
    own = [each for each in missed if each[1].kind is result.kind]
    return sorted(own, key=lambda each: -each[1].size_mm)[:_MISSES_SHOWN]


def _chart(result: KindResult) -> dict[str, object]:
    """Where everything on a kind's chart lies. Sizes run along a logarithmic axis."""
    curve = result.curve
    assert curve
    ends = np.log(curve.sizes[0]), np.log(curve.sizes[-1])

    def x(size: float) -> float:
        return round(float(np.interp(np.log(size), ends, (_LEFT, _RIGHT))), 1)

    def y(chance: float) -> float:
        return round(_BOTTOM - chance * (_BOTTOM - _TOP), 1)

    def line(chances: Sequence[float]) -> str:
        return " ".join(f"{x(size)},{y(chance)}" for size, chance in zip(curve.sizes, chances, strict=True))

    flaws = np.array(sorted((each.size_mm, each.found) for each in result.trials))
    return {
        "left": _LEFT,
        "right": _RIGHT,
        "y": y,
        "fitted": line(curve.chances),
        "lower": line(curve.lower),
        "ticks": [(x(mm), f"{mm:g}") for mm in _TICKS_MM if curve.sizes[0] <= mm <= curve.sizes[-1]],
        "flaws": [(x(each.size_mm), each.found) for each in result.trials],
        "observed": [(x(np.median(band[:, 0])), y(band[:, 1].mean())) for band in np.array_split(flaws, _BANDS)],
        "a90_95": curve.a90_95 and x(curve.a90_95),
    }
