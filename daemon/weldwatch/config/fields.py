"""What a setting's declared type says about how it is written."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo


@dataclass(frozen=True)
class Form:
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
