"""A tile evaluation as text and as a page."""

from collections.abc import Sequence
from typing import NamedTuple

from weldwatch.evaluation.pages import curve_chart, render_evaluation
from weldwatch.evaluation.tile_evaluation import DEGRADATION, TileEvaluation
from weldwatch.models.labels import TILE_LABELS
from weldwatch.training.record import CurvePoint


class Table(NamedTuple):
    title: str
    rows: list[list[str]]
    """The first holds the headings."""


def as_text(evaluation: TileEvaluation) -> str:
    tables = _tables(evaluation) + [_curve_table(each.name, each.curves) for each in evaluation.trials if each.curves]
    lines = _summary(evaluation) + [f"Warning: {warning}" for warning in evaluation.warnings]
    for title, rows in tables:
        first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines += ["", title]
        lines += [row[0].ljust(first) + "".join(map(str.rjust, row[1:], (width + 3 for width in rest))) for row in rows]
    return "\n".join(lines)


def as_html(evaluation: TileEvaluation) -> str:
    charts = {
        trial.name: [curve_chart(trial.curves, measure) for measure in ("accuracy", "loss")]
        for trial in evaluation.trials
        if trial.curves
    }
    return render_evaluation(
        "tiles.html",
        summary=_summary(evaluation),
        warnings=evaluation.warnings,
        tables=_tables(evaluation),
        charts=charts,
    )


def _summary(evaluation: TileEvaluation) -> list[str]:
    lines = [
        f"Accuracy {evaluation.accuracy:.1%} on {evaluation.confusion.tiles:,} tiles of {len(evaluation.films)} films."
    ]
    if len(evaluation.trials) > 1:
        lines.append(f"The mean of the {len(evaluation.trials)} folds is {evaluation.mean_accuracy:.1%}.")
    if evaluation.degraded_accuracy is not None:
        lines.append(f"Accuracy {evaluation.degraded_accuracy:.1%} with, simulated, {DEGRADATION}.")
    if evaluation.left_out:
        lines.append(f"Left out: {evaluation.left_out:,} tiles of films that the model was made with.")
    if not any(trial.curves for trial in evaluation.trials):
        lines.append("This model's folder holds no training curves.")
    return lines


def _tables(evaluation: TileEvaluation) -> list[Table]:
    confusion = evaluation.confusion
    measures = [[label, *map(_percent, row.values())] for label, row in confusion.by_class.items()]
    shares = [
        [label, *map(_percent, row), f"{count:,}"]
        for label, row, count in zip(TILE_LABELS, confusion.normalised, confusion.counts.sum(axis=1), strict=True)
    ]
    trials = [
        [
            trial.name,
            f"{trial.confusion.tiles:,}",
            _percent(trial.confusion.accuracy),
            _percent(trial.degraded.accuracy if trial.degraded else None),
            _percent(trial.validation_accuracy),
        ]
        for trial in evaluation.trials
    ]
    return [
        Table("By class", [["", "precision", "recall", "F1"], *measures]),
        Table("Confusion: what each true class was called", [["", *TILE_LABELS, "tiles"], *shares]),
        Table("By classifier", [["", "test tiles", "accuracy", "degraded", "in validation"], *trials]),
    ]


def _curve_table(name: str, curves: Sequence[CurvePoint]) -> Table:
    rows = [
        [
            point.stage,
            str(point.step),
            f"{point.loss:.3f}",
            _percent(point.accuracy),
            "-" if point.validation_loss is None else f"{point.validation_loss:.3f}",
            _percent(point.validation_accuracy),
        ]
        for point in curves
    ]
    return Table(f"Training of {name}", [["", "step", "loss", "accuracy", "held-out loss", "held-out accuracy"], *rows])


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
