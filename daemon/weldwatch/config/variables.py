"""Reads settings from `WELDWATCH_*` variables, through pydantic-settings."""

import re
from typing import Any, cast, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, EnvSettingsSource

from weldwatch.config.sources import VARIABLE_PREFIX, Source, close_names, form_of
from weldwatch.errors import SettingsError


class _Variables(EnvSettingsSource):
    def decode_complex_value(self, field_name: str, field: FieldInfo, value: Any) -> Any:
        """Reads JSON, or a plain list with commas or semicolons."""
        form = form_of(field)
        if not (form.table or get_origin(form.item) is dict):
            if not form.is_list:
                return value
            if not value.lstrip().startswith("["):
                return [part.strip() for part in re.split("[,;]", value) if part.strip()]
        try:
            return super().decode_complex_value(field_name, field, value)
        except ValueError as error:
            raise SettingsError(
                f"the variable {VARIABLE_PREFIX}{field_name.upper()} is not valid JSON: {error}. "
                'Write it as ["a", "b"] or {"a": "b"}'
            ) from None


def variable_source(model: type[BaseModel], given: list[str]) -> Source:
    """Reads the `given` variables, and refuses any that names no setting."""
    names = {variable.removeprefix(VARIABLE_PREFIX).lower(): variable for variable in given}
    for name, variable in names.items():
        if name not in model.model_fields:
            known = [VARIABLE_PREFIX + each.upper() for each in close_names(name, model, "config")]
            fix = f"Did you mean {known[0]}?" if known else "Unset it"
            raise SettingsError(f"the variable {variable} names no setting. {fix}")
    # Not a BaseSettings itself, or the demo's settings would take in a real database from a variable.
    variables = _Variables(cast(type[BaseSettings], model), env_prefix=VARIABLE_PREFIX, env_ignore_empty=True)
    return Source({name: value for name, value in variables().items() if name in names}, "variable {NAME}")
