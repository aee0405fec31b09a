"""Settings, from options, then `WELDWATCH_*` variables, then a TOML file, then defaults."""

from weldwatch.config.settings import Settings, load_settings

__all__ = ["Settings", "load_settings"]
