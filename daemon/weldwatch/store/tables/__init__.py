"""The schema. `metadata`, imported from here, holds every table."""

import importlib
import pkgutil

from sqlalchemy import MetaData

from weldwatch.store.tables import base


def __getattr__(name: str) -> MetaData:
    """Declares all tables only when they are asked for, since a short command needs few."""
    if name != "metadata":
        raise AttributeError(name)
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return base.metadata
