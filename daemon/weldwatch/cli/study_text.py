"""The study of shape features, as `features` prints it."""

from operator import itemgetter

from weldwatch.cli.listing import table_text
from weldwatch.studies.shape_study import ShapeStudy


def study_text(study: ShapeStudy) -> str:
    correlations = [
        {"": symbol, "Meaning": meaning.replace("_", " ")}
        | {
            f" {other}": f"{value: z.2f}" + "*" * int(abs(value) > study.threshold)
            for other, value in zip(study.symbols, row, strict=True)
        }
        for (symbol, meaning), row in zip(study.meanings.items(), study.correlation, strict=True)
    ]
    trials = [
        {
            "Features": ", ".join(trial.features),
            "Training": f"{trial.training:.1%}",
            "Cross-validated": f"{trial.cross_validated:.1%}",
            "Paper (training)": f"{trial.paper:.2%}",
        }
        for trial in study.trials
    ]
    lines = [*study.summary, *(f"Warning: {warning}" for warning in study.warnings)]
    for title, rows, note in (
        ("Correlation", correlations, study.correlation_note),
        ("Accuracy of the network", trials, study.trials_note),
    ):
        lines += ["", title, table_text(rows, {name: itemgetter(name) for name in rows[0]}) + note]
    return "\n".join(lines)
