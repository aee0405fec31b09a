"""Describes the settings from their declarations, as a commented settings file."""

import textwrap
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Literal, get_args, get_origin

import tomlkit
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python
from tomlkit.items import Item

from weldwatch.config.settings import GROUPS
from weldwatch.config.sources import form_of

_INTRODUCTION = """\
# weldwatch settings. To change one, remove the # before its name. `weldwatch doctor` checks the result.
# Each is also a variable, such as WELDWATCH_DATA, which wins over this file.
# Relative paths start at this file's folder.
"""


def settings_file(chosen: Mapping[str, object]) -> str:
    """Writes every setting, commented out but for the chosen ones, so that the others follow the defaults."""
    lines = [_INTRODUCTION]
    for title, group in GROUPS.items():
        lines.append(f"\n# ---- {title} ----\n")
        for name, field in group.model_fields.items():
            note = "" if has_default(field) or name in chosen else " Example:"
            lines += textwrap.wrap(describe(field) + note, 100, initial_indent="# ", subsequent_indent="# ")
            if name in chosen:
                lines.append(f"{name} = {as_toml(chosen[name])}\n")
            else:
                lines.append(textwrap.indent(f"{name} = {_shown(field)}\n", "#"))
    return "\n".join(lines)


def describe(field: FieldInfo) -> str:
    return " ".join([field.description or "", *_allowed(field)])


def has_default(field: FieldInfo) -> bool:
    return not field.is_required() and field.default not in (None, "", (), {})


def as_toml(value: object) -> str:
    """Writes a value. Tables are inline, so that no setting falls into the section above it."""
    return _inline(value).as_string()


def _inline(value: object) -> Item:
    if isinstance(value, BaseModel):
        value = value.model_dump(exclude_defaults=True)
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(each) for key, each in value.items()})
        return table
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array.multiline(any(isinstance(each, dict | BaseModel) for each in value))
    plain: Item = tomlkit.item(to_jsonable_python(value))
    return plain


def _allowed(field: FieldInfo) -> Iterator[str]:
    form = form_of(field)
    if form.table:
        yield f"Keys: {', '.join(form.table.model_fields)}."
    elif get_origin(form.item) is Literal:
        yield f"One of: {', '.join(get_args(form.item))}."
    elif isinstance(form.item, type) and issubclass(form.item, Enum):
        yield f"One of: {', '.join(member.value for member in form.item)}."


def _shown(field: FieldInfo) -> str:
    form = form_of(field)
    if has_default(field):
        return as_toml(field.default)
    if field.examples:
        return as_toml(field.examples[0])
    keys = form.table.model_fields if form.table else {}
    return as_toml([{name: each.examples[0] for name, each in keys.items() if each.examples}])
