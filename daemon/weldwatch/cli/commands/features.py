import json
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weldwatch.cli.listing import table_text
from weldwatch.cli.options import DataOption, JsonOption, ModelOption, NamedConfigOption, settings_with_model
from weldwatch.errors import InputError

if TYPE_CHECKING:
    from weldwatch.config import Settings
    from weldwatch.studies.shape_study import ShapeStudy
    from weldwatch.training.shape_samples import Samples
    from weldwatch.training.stages import Report

app = typer.Typer()


@app.command()
def features(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...",
            exists=True,
            dir_okay=False,
            help="Indications as CSV, XLSX or JSON. Default: those in the records.",
        ),
    ] = None,
    confirmed: Annotated[bool, typer.Option("--confirmed", help="Only those that an inspector confirmed.")] = False,
    simulate: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Outline the flaws in N simulated scenes instead.")
    ] = None,
    per_class: Annotated[
        int, typer.Option(min=5, metavar="N", help="Train on at most so many of a class. The paper had 30.")
    ] = 500,
    as_json: JsonOption = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a page with a heat map.")
    ] = None,
    model: ModelOption = None,
    data: DataOption = None,
    config: NamedConfigOption = None,
) -> None:
    """Study which shape features tell the kinds of flaw apart."""
    from weldwatch.cli.progress import stage_progress
    from weldwatch.evaluation.pages import render_evaluation
    from weldwatch.studies.shape_study import ShapeStudy
    from weldwatch.training.shape_samples import Samples

    if simulate and (files or confirmed):
        raise InputError("--simulate makes its own indications: give it no file and no --confirmed")
    if model and not simulate:
        raise InputError("--model only chooses the outliner for --simulate")
    if html and not html.parent.is_dir():
        raise InputError(f"there is no folder {html.parent} for the page")
    samples = Samples(confirmed_only=confirmed)
    with stage_progress() as report:
        if simulate:
            _add_simulated(samples, settings_with_model(config, model=model, data=data), simulate, report)
        elif files:
            for file in files:
                samples.add_file(file)
        else:
            _add_stored(samples, data, config)
        study = ShapeStudy(samples, report, per_class=per_class)
    print(json.dumps(study.as_json()) if as_json else _study_text(study))
    if html:
        html.write_text(render_evaluation("features.html", study=study), encoding="utf-8")


def _add_stored(samples: "Samples", data: Path | None, config: Path | None) -> None:
    from weldwatch.api import History
    from weldwatch.history.flat import indication_record

    with History.open(data=data, config=config) as history:
        samples.add_records(indication_record(row, history.calendar.zone) for row in history.indications())


def _add_simulated(samples: "Samples", settings: "Settings", scenes: int, report: "Report") -> None:
    from weldwatch.models.manifest import read_model
    from weldwatch.models.runtime import Networks
    from weldwatch.training.shape_network import simulated_outlines
    from weldwatch.training.shape_samples import NamedBy, Sample
    from weldwatch.training.stages import Stage

    model = read_model(settings.model)
    networks = Networks.of(model, runtime=settings.runtime, require_gpu=settings.require_gpu)
    stage = Stage(name="scenes", steps=scenes, learning_rate=0, seed=0, folder=model.folder, report=report)
    for outline in simulated_outlines(networks, model.manifest.thresholds, stage, range(scenes)):
        samples.add(Sample(outline.kind, outline.shape, str(outline.scene), NamedBy.SIMULATOR))


def _study_text(study: "ShapeStudy") -> str:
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
