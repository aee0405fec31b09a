import sys
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.errors import InputError

app = typer.Typer()


@app.command()
def train(
    tiles: Annotated[
        Path,
        typer.Argument(metavar="DIR", exists=True, file_okay=False, help="Tiles in class folders, or zips of them."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The new model's folder.")] = Path("weldwatch-model"),
    start_from: Annotated[Path | None, typer.Option(metavar="DIR", help="Go on from this model's weights.")] = None,
    imagenet: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, help="ResNet50 safetensors. Default: download them.")
    ] = None,
    validate: Annotated[
        list[str] | None, typer.Option(metavar="FILM", help="Hold this film out, and give the accuracy on it.")
    ] = None,
    steps: Annotated[
        list[str] | None, typer.Option(metavar="STAGE=N", help="Change a stage's length; 0 skips it.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    bfloat16: Annotated[bool, typer.Option("--bfloat16", help="Faster on processors with AVX-512 BF16.")] = False,
) -> None:
    """Train a model. After an interruption, the same command resumes."""
    lengths = dict(map(_stage_length, steps or ()))

    from weldwatch.cli.stage_progress import stage_progress
    from weldwatch.training import recipe

    wanted = recipe.Recipe(
        tiles=tiles,
        out=out,
        start_from=start_from,
        imagenet=imagenet,
        validation_films=tuple(validate or ()),
        steps=lengths,
        seed=seed,
        bfloat16=bfloat16,
    )
    with stage_progress() as report:
        model = recipe.train(wanted, report)
    if (accuracy := model.manifest.training.validation_accuracy) is not None:
        print(f"Accuracy on the validation films: {accuracy:.1%}", file=sys.stderr)
    print(model.folder)


def _stage_length(text: str) -> tuple[str, int]:
    stage, _, count = text.partition("=")
    if not count.isdecimal():
        raise InputError(f"--steps {text}: give a stage and a whole number, such as classifier=600")
    return stage, int(count)
