"""Reads the settings file, and checks the names and paths of settings from any source."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import tomli
from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo

from weldwatch.errors import SettingsError

VARIABLE_PREFIX = "WELDWATCH_"
CONFIG_VARIABLE = "WELDWATCH_CONFIG"
_LARGEST_FILE_BYTES = 2**20
# In double quotes, TOML has already turned the \t of C:\temp into a tab.
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/\x00-\x1f]|\\")


@dataclass(frozen=True)
class Form:
    """What a setting's declared type says about how it is written."""

    item: Any
    """The type of the value, or of each value in a list, less None and constraints."""
    is_list: bool

    @property
    def table(self) -> type[BaseModel] | None:
        return self.item if isinstance(self.item, type) and issubclass(self.item, BaseModel) else None

    @property
    def is_secret(self) -> bool:
        return self.item is SecretStr


def form_of(field: FieldInfo) -> Form:
    item: Any = field.annotation
    is_list = False
    while (origin := get_origin(item)) not in (None, Literal, dict):
        is_list = is_list or origin in (tuple, list, frozenset)
        choices = get_args(item)[:1] if origin is Annotated else get_args(item)
        item = next(choice for choice in choices if choice is not type(None))
    return Form(item, is_list)


@dataclass(frozen=True)
class Source:
    """Settings as they were given in one place."""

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
        return Source(tomli.loads(text), f"in {path}", path.absolute().parent)
    except tomli.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML at line {error.lineno}. {_syntax_fix(error)}") from None
    except RecursionError:
        raise SettingsError(f"{path} has brackets hundreds deep, so it is no settings file. Check the name") from None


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


def close_names(typed: str, model: type[BaseModel], *others: str) -> list[str]:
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


def _name_fix(name: str, value: object, model: type[BaseModel], at: tuple[object, ...]) -> str:
    if at:
        return f"This table takes {', '.join(model.model_fields)}; other settings belong above the first [[section]]"
    close = close_names(name, model)
    if isinstance(value, dict) and not (close and form_of(model.model_fields[close[0]]).table):
        return f"Settings are not grouped: remove the line [{name}], and give each its full name"
    return f"Did you mean {' or '.join(close[:2])}?" if close else "`weldwatch init -` lists all settings"


def _syntax_fix(error: tomli.TOMLDecodeError) -> str:
    """Says how to mend the faulty line. It quotes nothing of a value, which may be a password."""
    line = error.doc.split("\n")[error.lineno - 1]
    key = re.match(r"\s*(\w+)\s*=", line)
    subject = key[1] if key else "each setting"
    if error.msg.startswith(("Cannot", "Duplicate")):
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
