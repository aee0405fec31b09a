"""What routes work with: the site's parts, and the parameters and filters in an address."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path, Query, Request
from jinja2 import Environment

from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.errors import InputError
from weldwatch.history import FILTER_KEYS, HistoryFilter, TrailFilter, parse_filter
from weldwatch.records.users import canonical_name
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


def typed_filters(request: Request) -> dict[str, list[str]]:
    typed = {key: [text for text in request.query_params.getlist(key) if text.strip()] for key in FILTER_KEYS}
    return {key: texts for key, texts in typed.items() if texts}


def read_filter(
    request: Request, site: Site, other_names: Collection[str], keys: Collection[str] = FILTER_KEYS
) -> HistoryFilter:
    """Reads the filter from a request's address.

    A mistyped name is refused, since ignoring it would answer another question.
    """
    for name in request.query_params:
        if name not in keys and name not in other_names:
            raise InputError(f"there is no filter named {name!r}: choose from {', '.join(keys)}")
    return parse_filter(typed_filters(request), site.calendar, date_order=site.settings.date_order)


def read_trail_filter(request: Request, site: Site, by: str) -> TrailFilter:
    where = read_filter(request, site, ("by", "before", "export"), ("name", "joint", "date"))
    return TrailFilter(where=where, by=canonical_name(by) or None)
