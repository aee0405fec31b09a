"""The lab's own files that the settings name. A backup keeps each under its full path."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from weldwatch.archive.files import copy_whole, files_under
from weldwatch.background import BackgroundCall
from weldwatch.config import Settings
from weldwatch.config.sources import file_source, form_of
from weldwatch.config.template import settings_file
from weldwatch.errors import access_hint

_TEMPLATE_SUFFIXES = (".html", ".css", ".svg")


def save_site_files(settings: Settings, config: Path | None, target: Path, scratch: Path) -> list[str]:
    """Backs up the lab's own files, and returns what could not be read, and why. Its earlier copy stays."""
    named = [settings.report_logo, settings.report_templates, settings.acceptance_tables, settings.model]
    # A folder of templates may be the very one that holds these.
    never = [each.resolve() for each in (settings.data, settings.archive_folder, target.parent)]
    problems = []
    for path in filter(None, (*settings.weld_logs, *named)):
        saving = BackgroundCall("site files", partial(_save, path, target, never, config))
        if not saving.ends_within(settings.share_timeout_seconds):
            problems.append(f"{path}: no answer")
            continue
        try:
            saving.result()
        except OSError as error:
            problems.append(f"{path}: {error.strerror}{access_hint(error)}")
    if config:
        scratch.write_text(_without_secrets(config), encoding="utf-8")
        copy_whole(scratch, _place(config, target))
    return problems


def _save(path: Path, target: Path, never: list[Path], config: Path | None) -> None:
    if not path.is_dir():
        copy_whole(path, _place(path, target))
        return
    # Beside the settings lie their earlier versions, secrets.env and keys.
    holds_settings = config and any(each.resolve().is_relative_to(path.resolve()) for each in (config, config.parent))
    endings = _TEMPLATE_SUFFIXES if holds_settings else ("",)
    copies = {_place(file, target): file for file in _wanted(path, never) if file.name.endswith(endings)}
    for copy, file in copies.items():
        copy_whole(file, copy)
    # A table or template that was withdrawn must not come back into force. An empty folder may be a dropped mount.
    for copy in set(files_under(_place(path, target))) - copies.keys() if copies else ():
        if copy.name.endswith(endings):
            copy.unlink()


def _wanted(folder: Path, never: list[Path]) -> Iterator[Path]:
    inside = [each for each in never if each.is_relative_to(folder.resolve())]
    return (file for file in files_under(folder) if not any(map(file.resolve().is_relative_to, inside)))


def _place(path: Path, target: Path) -> Path:
    return target.joinpath(*Path(os.path.normpath(path.absolute())).parts[1:])


def _without_secrets(config: Path) -> str:
    """Written afresh, since a comment may hold a password too. A backup's disk often ignores permissions."""
    values = file_source(config).values
    secret = [name for name in values if form_of(Settings.model_fields[name]).is_secret]
    note = f"# Left out of the backup, so set them again: {', '.join(secret)}\n\n" if secret else ""
    return note + settings_file({name: value for name, value in values.items() if name not in secret})
