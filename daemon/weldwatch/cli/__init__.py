"""The command line. Results go to standard output; progress, logs and errors to standard error."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated, cast

import typer
from typer.core import TyperGroup

from weldwatch import __version__
from weldwatch.cli import commands
from weldwatch.errors import WeldwatchError, access_hint

HELP_PANELS = {
    "Start": ("demo", "init", "doctor"),
    "Run": ("run", "worker", "serve", "status", "acknowledge"),
    "Look up": ("query", "films", "report", "welds", "dossier"),
    "Inspect by hand": ("inspect", "classify", "calibrate", "reinspect"),
    "Administer": ("users", "backup", "restore", "migrate", "alert-death"),
    "Models": ("qualify", "train", "evaluate", "features", "models"),
}


def build_app(only: str | None = None) -> typer.Typer:
    """If `only` names a command, the others are left out, since each takes time to build."""
    app = typer.Typer(name="weldwatch", add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [only] if only in names else names:
        app.add_typer(importlib.import_module(f"{commands.__name__}.{name}").app)
    return app


def build_command(only: str | None = None) -> TyperGroup:
    """The commands in the order in which a new user needs them."""
    root = cast(TyperGroup, typer.main.get_command(build_app(only)))
    ordered = {}
    for panel, names in HELP_PANELS.items():
        for name in filter(root.commands.__contains__, names):
            ordered[name] = root.commands[name]
            cast(TyperGroup, ordered[name]).rich_help_panel = panel
    root.commands = ordered | dict(root.commands)
    return root


def main() -> None:
    _collect_garbage_rarely()
    # We use none, and pydantic would read every installed package's metadata to find them.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Our matrices are small, and OpenBLAS's threads would spin on cores that other films need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file name that the terminal cannot show is no reason to stop.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = sys.argv[1:] or ["--help"]
        code = build_command(arguments[0])(arguments, prog_name="weldwatch", standalone_mode=False)
        sys.stdout.flush()
    except typer.Abort:
        sys.exit(130)
    except BrokenPipeError:
        _drop_output()
        sys.exit(1)
    except Exception as error:
        message = _one_line(error)
        if message is None:
            raise
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        if message:
            print(f"weldwatch: {message}{access_hint(error)}", file=sys.stderr)
        sys.exit(2)
    sys.exit(code if isinstance(code, int) else 0)


def _collect_garbage_rarely() -> None:
    """Imports make many objects and no garbage. So the first search comes later than a short command's end."""
    gc.set_threshold(300_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(50_000))
    atexit.register(gc.freeze)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"weldwatch {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Screens weld radiographs and reports what it finds. A person decides."""


def _one_line(error: Exception) -> str | None:
    """Words an expected error. None for a bug, which keeps its traceback."""
    if isinstance(error, WeldwatchError):
        return str(error)
    if isinstance(error, typer.TyperException):
        # Empty when a group of commands has printed its help instead.
        message, context = " ".join(error.format_message().split()), getattr(error, "ctx", None)
        return f"{message} (see `{context.command_path} --help`)" if message and context else message
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)

    from weldwatch.store.database import is_database_fault, outage_message

    return outage_message(error) if is_database_fault(error) else None


def _drop_output() -> None:
    """Discards standard output, or Python's last flush at exit would complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
