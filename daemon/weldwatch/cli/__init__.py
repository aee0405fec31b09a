"""The command line. Results go to standard output; progress, logs and errors to standard error."""

import importlib
import pkgutil
import sys

import typer

from weldwatch.cli import commands
from weldwatch.errors import WeldwatchError


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="weldwatch",
        help="Screens weld radiographs and reports what it finds. A person decides.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def main() -> None:
    try:
        build_app()()
    except WeldwatchError as error:
        print(f"weldwatch: {error}", file=sys.stderr)
        sys.exit(2)
