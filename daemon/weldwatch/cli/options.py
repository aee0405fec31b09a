"""Options that several commands share. By its kind of `--config`, a command declares its settings and its user."""

import os
import pwd
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from weldwatch.config import Settings


def config_option(*, installed: bool, as_owner: bool, unless: tuple[str, ...] = ("data",)) -> Any:
    """Makes a command's `--config`.

    With `installed`, it defaults to the installation's file, unless one of the options in `unless` is given.
    With `as_owner`, root goes on as the data folder's owner.
    """

    def settle(context: typer.Context, config: Path | None) -> Path | None:
        from weldwatch.config import load_settings
        from weldwatch.config.installed import installed_config

        default = None if config or any(map(context.params.get, unless)) else installed_config()
        if installed:
            config = config or default
        elif default:
            print(f"weldwatch: for this installation's scale and model, add --config {default}", file=sys.stderr)
        if as_owner and os.geteuid() == 0:
            become_owner_of(load_settings(config, data=context.params.get("data")).data)
        return config

    # Typer's own check that a path is readable would hide the errno, by which a refusal is explained.
    return typer.Option(
        "--config", metavar="FILE", readable=False, envvar="WELDWATCH_CONFIG", callback=settle, help=_CONFIG_HELP
    )


_CONFIG_HELP = (
    "Settings file (TOML). Commands on records default to /etc/weldwatch/weldwatch.toml, unless given --data."
)

ConfigOption = Annotated[Path | None, config_option(installed=True, as_owner=True)]
"""For a command on the records."""
ConfigAsCallerOption = Annotated[Path | None, config_option(installed=True, as_owner=False)]
"""For one that writes beside the settings, which takes root."""
NamedConfigOption = Annotated[Path | None, config_option(installed=False, as_owner=False)]
"""For one on any camera's films, which the installation's scale might size wrongly."""
DataOption = Annotated[
    Path | None,
    # Eager, so that it is known when --config is settled.
    typer.Option(
        "--data", metavar="DIR", is_eager=True, readable=False, help="Folder for the database, archive and reports."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ModelOption = Annotated[
    str | None,
    typer.Option("--model", metavar="MODEL", help="Not the one in use, but a folder, an installed name or `shipped`."),
]
ScaleOption = Annotated[float | None, typer.Option("--mm-per-px", metavar="X", help="Size of a pixel at the weld.")]


def settings_with_model(config: Path | None, *, model: str | None = None, **options: object) -> "Settings":
    """Loads settings whose `model` is the one asked for, or else the one that the daemon would use."""
    from weldwatch.admin.switching.catalogue import find_model
    from weldwatch.archive.films import Archive
    from weldwatch.archive.models import Choice, read_choice
    from weldwatch.config import load_settings

    settings = load_settings(config, **options)
    if model is not None:
        return Choice(find_model(settings, model).folder).applied_to(settings)
    choice = read_choice(settings)
    if settings.archive and choice == Choice(None) and not Archive(settings.archive).is_in_use():
        print(f"weldwatch: there is no archive in {settings.archive}, so this is the shipped model.", file=sys.stderr)
    return choice.applied_to(settings)


def become_owner_of(folder: Path) -> None:
    """Makes root go on as the folder's owner, so that it leaves no files there that the daemon cannot use."""
    if os.geteuid() != 0 or not folder.is_dir() or (owner := folder.stat()).st_uid == 0:
        return
    try:
        user = pwd.getpwuid(owner.st_uid)
        group, groups, home = user.pw_gid, os.getgrouplist(user.pw_name, user.pw_gid), user.pw_dir
    except KeyError:
        # A folder mounted into a container has an owner with no account there.
        group, groups, home = owner.st_gid, [], str(folder.absolute())
    os.setgroups(groups)
    os.setgid(group)
    os.setuid(owner.st_uid)
    # Libraries keep their caches there.
    os.environ["HOME"] = home
