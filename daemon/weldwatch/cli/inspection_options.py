"""Options of the commands that run a model."""

from pathlib import Path
from typing import Annotated

import typer

ModelOption = Annotated[Path | None, typer.Option("--model", metavar="DIR", help="A model other than the shipped one.")]
ScaleOption = Annotated[float | None, typer.Option("--mm-per-px", metavar="X", help="Size of a pixel at the weld.")]
