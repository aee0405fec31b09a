"""`weldwatch models`"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.listing import printable
from weldwatch.cli.options import ConfigOption, DataOption, JsonOption, ScaleOption, settings_with_model
from weldwatch.errors import InputError, ModelError, StoreError

app = typer.Typer()
models = typer.Typer(help="List, compare and switch models.", no_args_is_help=True)
app.add_typer(models, name="models")

_MODEL_HELP = "A folder made by `weldwatch train`, a name or checksum from `models list`, or `shipped`."


@models.command("list")
def list_all(as_json: JsonOption = False, data: DataOption = None, config: ConfigOption = None) -> None:
    """List the shipped and installed models, which is in use, and the latest switches."""
    from weldwatch.admin.switching.catalogue import model_records
    from weldwatch.archive.models import ModelArchive, read_choice
    from weldwatch.cli.model_texts import list_text
    from weldwatch.config import load_settings
    from weldwatch.store.database import opened
    from weldwatch.store.results import results_by_model

    settings = load_settings(config, data=data)
    # The list is needed most when something is broken.
    choice = counts = None
    try:
        choice = read_choice(settings)
    except ModelError as error:
        print(f"weldwatch: {error}", file=sys.stderr)
    try:
        with opened(settings, create=False) as database, database.connect() as connection:
            counts = results_by_model(connection)
    except StoreError as error:
        print(f"weldwatch: results are not counted: {error}", file=sys.stderr)
    records, switches = model_records(settings, choice, counts), ModelArchive(settings.archive_folder).switches()
    if as_json:
        print(json.dumps({"models": records, "switches": [switch.model_dump(mode="json") for switch in switches]}))
    else:
        print(list_text(records, switches, settings.calendar), end="")


@models.command()
def compare(
    candidate: Annotated[str, typer.Argument(metavar="CANDIDATE", help=_MODEL_HELP)],
    on: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            exists=True,
            readable=False,
            help="A spreadsheet of films, or a folder of tiles. Default: the reviewed films.",
        ),
    ] = None,
    against: Annotated[str | None, typer.Option(metavar="MODEL", help="Default: the model in use.")] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Try every cracked film, but only N of the others.")
    ] = None,
    mm_per_px: ScaleOption = None,
    as_json: JsonOption = False,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Try a candidate and the model in use on films that neither was trained on. Exits with 1 if a crack is lost."""
    from weldwatch.admin.switching.catalogue import find_model
    from weldwatch.admin.switching.comparing import compare_models
    from weldwatch.cli.model_texts import comparison_lines
    from weldwatch.cli.progress import second_interrupt_kills, stage_progress
    from weldwatch.config.installed import INSTALLED_CONFIG
    from weldwatch.models.manifest import read_model

    if mm_per_px and not on:
        raise InputError("reviewed films have their own scales; --mm-per-px is for a table given with --on")
    if on and not mm_per_px and config == INSTALLED_CONFIG:
        print(f"weldwatch: films get the scale in {config}. For another, give --mm-per-px", file=sys.stderr)
    settings = settings_with_model(config, data=data, mm_per_px=mm_per_px, model=against)
    current, other = read_model(settings.model), find_model(settings, candidate)
    with second_interrupt_kills(), stage_progress() as report:
        comparison = compare_models(settings, current, other, on, limit, report)
    print(json.dumps(comparison.as_json()) if as_json else "\n".join(comparison_lines(comparison)))
    raise typer.Exit(int(comparison.loses_a_crack))


@models.command()
def use(
    model: Annotated[str | None, typer.Argument(metavar="[MODEL]", help=_MODEL_HELP)] = None,
    previous: Annotated[bool, typer.Option("--previous", help="Go back to the model before the last switch.")] = False,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Kept with who switched, and when.")] = "",
    untried: Annotated[bool, typer.Option("--untried", help="Skip the trial on simulated cracks.")] = False,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Check a model, copy it into the archive and put it in use. The daemon and its workers follow by themselves."""
    from weldwatch.admin.switching.catalogue import find_model
    from weldwatch.admin.switching.switch import previous_model, switch_to
    from weldwatch.archive.models import model_label
    from weldwatch.config import load_settings

    if previous == (model is not None):
        raise InputError("name one model, or give --previous")
    settings = load_settings(config, data=data)
    chosen = previous_model(settings) if model is None else find_model(settings, model)
    label = printable(model_label(chosen.stamp.name, chosen.stamp.sha256))
    if not switch_to(settings, chosen, printable(reason), trial=not (untried or previous)):
        print(f"{label} is in use already.")
        return
    print(
        f"Now using {label} for the films of {settings.archive_folder.resolve()}.\n"
        "A running daemon and its workers finish the films in hand, and then switch. Earlier results stay.\n"
        "`weldwatch reinspect --other-model` adds new ones, and `weldwatch models use --previous` goes back."
    )


@models.command("check-gpu")
def check_gpu(as_json: JsonOption = False, data: DataOption = None, config: ConfigOption = None) -> None:
    """Check that the GPU reports the same flaws as the CPU, and time it by batch size. Exits with 1 if it differs."""
    from weldwatch.evaluation import gpu_check

    check = gpu_check.check_gpu(settings_with_model(config, data=data))
    print(json.dumps(vars(check)) if as_json else check.as_text())
    raise typer.Exit(int(bool(check.differences)))
