"""`weldwatch init`: a settings file and, if asked, the systemd units."""

import os
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.options import DataOption
from weldwatch.errors import InputError

app = typer.Typer()


@app.command()
def init(
    file: Annotated[
        Path | None, typer.Argument(help="Default: --config, or weldwatch.toml. With -, it is printed.")
    ] = None,
    watch: Annotated[list[Path] | None, typer.Option(metavar="DIR", help="A folder to watch.")] = None,
    systemd: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write the units, as to /etc/systemd/system.")
    ] = None,
    gpu: Annotated[bool, typer.Option("--gpu", help="Let the units use an NVIDIA GPU.")] = False,
    data: DataOption = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", envvar="WELDWATCH_CONFIG", help="The settings file to write.")
    ] = None,
) -> None:
    """Write a commented settings file. It never overwrites a file."""
    from weldwatch.admin.units import STATE_FOLDER, unit_files
    from weldwatch.config import load_settings
    from weldwatch.config.installed import command_for
    from weldwatch.config.template import settings_file

    file = file or config or Path("weldwatch.toml")
    if gpu and not systemd:
        raise InputError("--gpu is for the units: give --systemd DIR too")
    if systemd and file == Path("-"):
        raise InputError("the units must name a settings file: give its path instead of -")
    given = load_settings(data=data or (STATE_FOLDER if systemd else None), watch=watch)
    chosen: dict[str, object] = {"data": given.data.absolute()} if data or systemd else {}
    if watch:
        chosen["watch"] = [folder.absolute() for folder in given.watch]
    if file == Path("-"):
        print(settings_file(chosen), end="")
        return

    only_units = bool(systemd and file.exists() and not (data or watch))
    texts = {} if only_units else {file: settings_file(chosen)}
    if systemd:
        units = unit_files(file, load_settings(file) if only_units else given, gpu=gpu)
        texts |= {systemd / name: text for name, text in units.items() if not _holds(systemd / name, text)}
    if taken := next(filter(os.path.lexists, texts), None):
        raise InputError(f"{taken} is already there, so nothing was written. Edit it, or move it aside")
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        # Passwords may go into the settings later.
        path.touch(0o640 if path == file else 0o644, exist_ok=False)
        path.write_text(text, encoding="utf-8")
        print(path)
    step = "run `systemctl daemon-reload`" if only_units else f"edit {file}"
    typer.echo(f"Next: {step}, then run `{command_for('doctor', file, given.data)}`.", err=True)


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()
