import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from weldwatch.cli.options import ConfigOption, DataOption
from weldwatch.errors import InputError
from weldwatch.training.recipe_names import RecipeName

app = typer.Typer()
_HOLD_OUT_PERCENT = 20
_COPIES_TO_QUALIFY = 5


def _shortening(text: str, least: int, most: int | None = None) -> Any:
    return typer.Option(metavar="N", min=least, max=most, help=text, rich_help_panel="To shorten --recipe paper")


@app.command()
def train(
    tiles: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", exists=True, file_okay=False, help="Tiles in class folders, or zips of them."),
    ] = None,
    reviews: Annotated[bool, typer.Option("--reviews", help="Learn from the reviewed and accepted films.")] = False,
    recipe: Annotated[
        RecipeName | None, typer.Option(help="Default: adapt the model in use, or full for 10,000 tiles and more.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="The new model's folder.")] = Path(
        "weldwatch-model"
    ),
    start_from: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Go on from a folder, an installed name or `shipped`.")
    ] = None,
    imagenet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="ResNet50 safetensors. Default: download them."),
    ] = None,
    hold_out: Annotated[
        int | None,
        typer.Option(
            metavar="PERCENT",
            min=0,
            max=90,
            help=f"Reviewed joints kept out to compare models on. Default: {_HOLD_OUT_PERCENT}.",
        ),
    ] = None,
    validate: Annotated[
        list[str] | None, typer.Option(metavar="FILM", help="Hold this film of DIR out, and give the accuracy on it.")
    ] = None,
    steps: Annotated[
        list[str] | None, typer.Option(metavar="STAGE=N", help="Change a stage's length; 0 skips it.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    bfloat16: Annotated[bool, typer.Option("--bfloat16", help="Faster on processors with AVX-512 BF16.")] = False,
    copies: Annotated[int | None, _shortening("Augmented copies of each tile. Default: 4.", 0)] = None,
    epochs: Annotated[int | None, _shortening("Epochs of each stage. Default: 50.", 1)] = None,
    fine_tune_folds: Annotated[int | None, _shortening("Fine-tune only the first N of the 5 folds.", 0, 5)] = None,
    fine_tune_steps: Annotated[int | None, _shortening("Fine-tune for N batches, not whole epochs.", 1)] = None,
    tiles_a_class: Annotated[int | None, _shortening("A quarter as many again are the test. Default: 400.", 5)] = None,
    tile_px: Annotated[int | None, _shortening("The size that tiles are enlarged to. Default: 224.", 32, 512)] = None,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Train a model on tiles, reviews or simulated films. After an interruption, the same command resumes."""
    lengths = dict(map(_stage_length, steps or ()))
    copies_to_qualify = lengths.pop("qualifying", _COPIES_TO_QUALIFY)
    shortening = {
        "copies": copies,
        "epochs": epochs,
        "fine_tune_folds": fine_tune_folds,
        "fine_tune_steps": fine_tune_steps,
        "tiles_a_class": tiles_a_class,
        "tile_px": tile_px,
    }
    given = {name: value for name, value in shortening.items() if value is not None}
    if recipe is RecipeName.PAPER and (not tiles or reviews or validate or steps):
        raise InputError("--recipe paper needs a folder of tiles, and takes no --reviews, --validate or --steps")
    if recipe is not RecipeName.PAPER and given:
        raise InputError(f"--{next(iter(given)).replace('_', '-')} needs --recipe paper")
    if not (tiles or reviews or recipe is RecipeName.SIMULATED):
        raise InputError("say what to train on: a folder of tiles, --reviews, or --recipe simulated")
    if hold_out is not None and not reviews:
        raise InputError("--hold-out needs --reviews; --validate holds out a film of the tiles")

    from weldwatch.cli.options import settings_with_model
    from weldwatch.training.reviews import read_reviews

    settings = settings_with_model(config, model=start_from, data=data)
    reviewed = read_reviews(settings, _HOLD_OUT_PERCENT if hold_out is None else hold_out) if reviews else None

    from weldwatch.cli.progress import stage_progress
    from weldwatch.training.run import Run

    with stage_progress() as report:
        run = Run(
            out=out,
            start_from=None if start_from is None else settings.model,
            imagenet=imagenet,
            seed=seed,
            bfloat16=bfloat16,
            require_gpu=settings.require_gpu,
            report=report,
            say=lambda sentence: print(sentence, file=sys.stderr),
        )
        if tiles and recipe is RecipeName.PAPER:
            from weldwatch.training.paper.plan import Plan
            from weldwatch.training.paper.recipe import train_as_published

            model, results = train_as_published(tiles, Plan(**given), run)
            text = f"{results.as_text()}\n\n{model.folder}"
        else:
            from weldwatch.training import recipe as staged

            wanted = staged.Recipe(
                name=recipe,
                tiles=tiles,
                reviews=reviewed,
                model_in_use=settings.model,
                validation_films=tuple(validate or ()),
                steps=lengths,
            )
            model = staged.train(wanted, run)
            text = str(model.folder)
            if reviewed and copies_to_qualify:
                from weldwatch.admin.switching.offering import offer
                from weldwatch.cli.qualification_text import changes_text
                from weldwatch.evaluation.qualifying import Plan as Planting

                held_out = {page.sha256 for page in reviewed.pages if page.held_out}
                in_use = settings_with_model(config, data=data)
                offered = offer(in_use, model, held_out, Planting(copies=copies_to_qualify, seed=seed), report)
                run.say(f"{changes_text(offered.changes)}\n{offered.advice}")
    print(text)


def _stage_length(text: str) -> tuple[str, int]:
    stage, _, count = text.partition("=")
    if not count.isdecimal():
        raise InputError(f"--steps {text}: give a stage and a whole number, such as classifier=600")
    return stage, int(count)
