"""Joins the groups of settings into one flat set, and loads it."""

import os
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from weldwatch.config.daemon import DaemonSettings
from weldwatch.config.inspection import InspectionSettings
from weldwatch.config.reports import ReportSettings
from weldwatch.config.sources import CONFIG_VARIABLE, VARIABLE_PREFIX, Source, file_source, form_of, prepared
from weldwatch.config.storage import StorageSettings
from weldwatch.config.web import WebSettings
from weldwatch.config.welds import WeldSettings
from weldwatch.errors import SettingsError


class Settings(
    WebSettings,
    WeldSettings,
    ReportSettings,
    InspectionSettings,
    DaemonSettings,
    StorageSettings,
):
    # The groups defer building their validators, since a command needs only this one.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


GROUPS: dict[str, type[BaseModel]] = {
    "Storage": StorageSettings,
    "Shares, limits and alerts": DaemonSettings,
    "Inspection": InspectionSettings,
    "Shifts, reports and mail": ReportSettings,
    "Welds and acceptance": WeldSettings,
    "Review pages": WebSettings,
}
_PLAIN_WORDS = {
    "tuple_type": 'write it as a list, such as ["a", "b"]',
    "missing": "it is missing; add it",
    "string_type": 'put it in "quotes"',
    "path_type": 'give a path in "quotes"',
    "path_not_file": "there is no such file; check the path",
    "path_not_directory": "there is no such folder; check the path",
    "float_parsing": "give a number such as 0.5, with a decimal point and no unit",
    "float_type": "give a number such as 0.5",
    "int_parsing": "give a whole number, with no unit",
    "bool_parsing": "give true or false",
    "model_type": "give a list of tables, as `weldwatch init -` shows",
}


def load_settings(config: Path | None = None, **options: object) -> Settings:
    """Reads the file, the variables and the options, of which the later wins. An option of None was not given."""
    sources = [
        _variables(),
        Source({name: value for name, value in options.items() if value is not None}, "given as an option"),
    ]
    values: dict[str, object] = {}
    if config:
        sources.insert(0, file_source(config))
        # One file must mean one history, whichever folder a command is typed in.
        values["data"] = sources[0].folder / Settings.model_fields["data"].default
    for source in sources:
        values |= prepared(source, Settings, source.values)
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise SettingsError(_one_line(error.errors()[0], sources)) from None


def _variables() -> Source:
    given = [name for name, text in os.environ.items() if name.startswith(VARIABLE_PREFIX) and text]
    if not (given := [name for name in given if name != CONFIG_VARIABLE]):
        return Source({}, "")
    # Only now, since importing pydantic-settings slows every short command.
    from weldwatch.config.variables import variable_source

    return variable_source(Settings, given)


def _one_line(error: ErrorDetails, sources: list[Source]) -> str:
    message = _PLAIN_WORDS.get(error["type"], error["msg"].removeprefix("Value error, "))
    message = " ".join(message.replace("Input should", "it should").split())
    if not error["loc"]:
        return message
    name, *within = error["loc"]
    if form_of(Settings.model_fields[str(name)]).is_secret and error["input"]:
        message = message.replace(str(error["input"]), "***")
    source = next((each for each in reversed(sources) if name in each.values), Source({}, "by default"))
    return f"{source.label(str(name), *within)}: {message}"
