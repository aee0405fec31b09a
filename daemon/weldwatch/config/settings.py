"""Joins the groups of settings into one flat set, and loads it."""

import tomllib
from pathlib import Path

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from weldwatch.config.daemon import DaemonSettings
from weldwatch.config.inspection import InspectionSettings
from weldwatch.config.reports import ReportSettings
from weldwatch.config.storage import StorageSettings
from weldwatch.config.web import WebSettings
from weldwatch.config.welds import WeldSettings
from weldwatch.errors import SettingsError


class Settings(
    BaseSettings,
    WebSettings,
    WeldSettings,
    ReportSettings,
    InspectionSettings,
    DaemonSettings,
    StorageSettings,
):
    model_config = SettingsConfigDict(env_prefix="WELDWATCH_", extra="forbid", frozen=True)


def load_settings(config: Path | None = None, **options: object) -> Settings:
    """Options that are None were not given."""
    from_file = tomllib.loads(config.read_text(encoding="utf-8-sig")) if config else {}
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return Settings(**(from_file | EnvSettingsSource(Settings)() | given))
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingsError(f"setting {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
