"""Reads settings from a file and from variables, and notes where each came from."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from weldwatch.config.fields import Form, form_of
from weldwatch.errors import SettingsError

VARIABLE_PREFIX = "WELDWATCH_"
CONFIG_VARIABLE = "WELDWATCH_CONFIG"
_LARGEST_FILE_BYTES = 2**20
# In double quotes, TOML has already turned the \t of C:\temp into a tab.
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/\x00-\x1f]|\\")


@dataclass(frozen=True)
class Source:
    values: Mapping[str, object]
    place: str
    """For messages. {NAME} stands for the setting's variable."""
    folder: Path = Path()
    """Relative paths start here."""

    def label(self, *at: object) -> str:
        name, within = str(at[0]), at[1:]
        inner = "".join(f", entry {key + 1}" if isinstance(key, int) else f", {key}" for key in within)
        return f"setting {name}{inner} ({self.place.replace('{NAME}', VARIABLE_PREFIX + name.upper())})"


def file_source(path: Path) -> Source:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LARGEST_FILE_BYTES + 1)
    except FileNotFoundError:
        raise SettingsError(
            f"there is no settings file {path}. Check the name, or write one with `weldwatch init`"
        ) from None
    except OSError as error:
        raise SettingsError(
            f"cannot read the settings file {path}: {error.strerror}. Give a file that this user may read"
        ) from None
    except UnicodeDecodeError:
        raise SettingsError(
            f"the settings file {path} is not UTF-8. Save it again with that encoding (in Notepad: Save As)"
        ) from None
    if len(text) > _LARGEST_FILE_BYTES:
        raise SettingsError(f"{path} is over 1 MB, so it is no settings file. Check the name")
    try:
        return Source(tomllib.loads(text), f"in {path}", path.absolute().parent)
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}. {_syntax_fix(text, error)}") from None


def variable_source(model: type[BaseModel]) -> Source:
    """An empty variable counts as not set."""
    values: dict[str, object] = {}
    for variable, text in os.environ.items():
        if variable.startswith(VARIABLE_PREFIX) and variable != CONFIG_VARIABLE and text:
            name = variable.removeprefix(VARIABLE_PREFIX).lower()
            if name not in model.model_fields:
                known = [VARIABLE_PREFIX + each.upper() for each in _close_names(name, model, "config")]
                fix = f"Did you mean {known[0]}?" if known else "Unset it"
                raise SettingsError(f"the variable {variable} names no setting. {fix}")
            values[name] = _from_text(variable, text, model.model_fields[name])
    return Source(values, "variable {NAME}")


def prepared(source: Source, model: type[BaseModel], table: Mapping[str, object], *at: object) -> dict[str, object]:
    """Checks the names and settles the paths, so that validation sees files where they are."""
    result: dict[str, object] = {}
    for name, value in table.items():
        if name not in model.model_fields:
            raise SettingsError(f"{source.label(*at, name)} is unknown. {_name_fix(name, value, model, at)}")
        form = form_of(model.model_fields[name])
        if form.is_list and isinstance(value, list | tuple):
            result[name] = [_prepared_item(source, form, item, *at, name, n) for n, item in enumerate(value)]
        elif form.is_list and (form.item is Path or form.table):
            result[name] = [_prepared_item(source, form, value, *at, name)]
        else:
            result[name] = _prepared_item(source, form, value, *at, name)
    return result


def _close_names(typed: str, model: type[BaseModel], *others: str) -> list[str]:
    names = [*model.model_fields, *others]
    word = typed.lower().replace("-", "_")
    return get_close_matches(word, names, cutoff=0.7) or [name for name in names if word in name.split("_")]


def _prepared_item(source: Source, form: Form, value: object, *at: object) -> object:
    if form.table and isinstance(value, dict):
        return prepared(source, form.table, value, *at)
    if isinstance(value, bool) and form.item in (int, float):
        raise SettingsError(f"{source.label(*at)}: give a number, not true or false")
    if form.item is not Path or not isinstance(value, str | Path):
        return value
    if not str(value).strip() or "\0" in str(value):
        raise SettingsError(f"{source.label(*at)}: give a path, or leave the setting out")
    if _WINDOWS_PATH.match(str(value)) or str(value).startswith(("smb:", "nfs:")):
        raise SettingsError(
            f"{source.label(*at)}: that is a Windows path or a share's address. "
            "Mount it on this machine and give the folder, such as /mnt/films"
        )
    # Path.expanduser raises for a folder that merely starts with a tilde.
    return source.folder / os.path.expanduser(value)  # noqa: PTH111


def _from_text(variable: str, text: str, field: FieldInfo) -> object:
    form = form_of(field)
    holds_tables = form.table is not None or get_origin(form.item) is dict
    if not (form.is_list or holds_tables):
        return text
    if not holds_tables and not text.lstrip().startswith("["):
        return [part.strip() for part in re.split("[,;]", text) if part.strip()]
    try:
        return json.loads(text)
    except ValueError as error:
        raise SettingsError(
            f'the variable {variable} is not valid JSON: {error}. Write it as ["a", "b"] or {{"a": "b"}}'
        ) from None


def _name_fix(name: str, value: object, model: type[BaseModel], at: tuple[object, ...]) -> str:
    if at:
        return f"This table takes {', '.join(model.model_fields)}; other settings belong above the first [[section]]"
    close = _close_names(name, model)
    if isinstance(value, dict) and not (close and form_of(model.model_fields[close[0]]).table):
        return f"Settings are not grouped: remove the line [{name}], and give each its full name"
    return f"Did you mean {' or '.join(close[:2])}?" if close else "`weldwatch init -` lists all settings"


def _syntax_fix(text: str, error: tomllib.TOMLDecodeError) -> str:
    """Never quotes the line, which may hold a password."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    key = re.match(r"\s*(\w+)\s*=", line)
    subject = key[1] if key else "each setting"
    if "overwrite" in str(error) or "twice" in str(error):
        return f"Give {subject} only once"
    if "\\" in line:
        return f"Put {subject} in 'single quotes', where a backslash is plain text"
    if re.search("[\u2018-\u201e]", line):
        return f'Put {subject} in "straight quotes"'
    if re.search(r"[^\S \t]", line):
        return "Type that line again: it holds a no-break space, as text copied from a web page does"
    if re.search(r"=\s*\d+,\d", line):
        return f"Write {subject} with a decimal point"
    return f'Write {subject} as name = "text", name = 1.5, name = true or name = ["a", "b"]'
