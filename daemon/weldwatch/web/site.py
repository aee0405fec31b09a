"""What every route works with."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path, Query, Request
from jinja2 import Environment

from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.shifts import ShiftCalendar
from weldwatch.store.database import Database
from weldwatch.web.open_films import OpenFilms
from weldwatch.web.pyramids import Pyramids
from weldwatch.web.throttle import Throttle

PAGE_SIZE = 50
LARGEST_ID = 2**63 - 1


@dataclass(frozen=True, kw_only=True)
class Site:
    settings: Settings
    database: Database
    calendar: ShiftCalendar
    archive: Archive
    templates: Environment
    pyramids: Pyramids
    open_films: OpenFilms
    throttle: Throttle


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


ThisSite = Annotated[Site, Depends(_site)]
RowId = Annotated[int, Path(ge=1, le=LARGEST_ID)]
PageNumber = Annotated[int, Query(ge=1, le=10_000)]
