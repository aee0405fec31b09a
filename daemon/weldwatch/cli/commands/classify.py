import json
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.options import DataOption, JsonOption, ModelOption, NamedConfigOption, settings_with_model

app = typer.Typer()


@app.command()
def classify(
    files: Annotated[list[Path], typer.Argument(metavar="TILE...", readable=False, help="Tiles about 3 mm wide.")],
    as_json: JsonOption = False,
    model: ModelOption = None,
    data: DataOption = None,
    config: NamedConfigOption = None,
) -> None:
    """Label ready-cut tiles, whose seam runs left to right, with ResNet50."""
    settings = settings_with_model(config, data=data, model=model)

    from weldwatch.inspection.tile_files import classify_files

    for result in classify_files(files, settings):
        if as_json:
            print(json.dumps(vars(result) | {"path": str(result.path)}))
        elif result.label and result.probabilities:
            print(f"{result.path}: {result.label} ({result.probabilities[result.label]:.2f})")
        else:
            print(f"{result.path}: not evaluable ({result.reason})")
