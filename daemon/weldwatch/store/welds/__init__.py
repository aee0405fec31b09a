"""Keeps each film's joint and advice in step with the log, the rules, the scale and the reviews."""

from weldwatch.store.welds.keeper import WeldKeeper
from weldwatch.store.welds.logs import LogImport, import_log
from weldwatch.store.welds.refreshing import pore_limit_mm, refresh_film

__all__ = ["LogImport", "WeldKeeper", "import_log", "pore_limit_mm", "refresh_film"]
