"""The filters of `weldwatch query`, read from an address."""

from collections.abc import Collection

from fastapi import Request

from weldwatch.errors import InputError
from weldwatch.history import FILTER_KEYS, HistoryFilter, parse_filter
from weldwatch.web.site import Site


def typed_filters(request: Request) -> dict[str, list[str]]:
    typed = {key: [text for text in request.query_params.getlist(key) if text.strip()] for key in FILTER_KEYS}
    return {key: texts for key, texts in typed.items() if texts}


def read_filter(request: Request, site: Site, other_names: Collection[str]) -> HistoryFilter:
    """Reads the filter from a request's address.

    A mistyped name is refused, since ignoring it would answer another question.
    """
    for name in request.query_params:
        if name not in FILTER_KEYS and name not in other_names:
            raise InputError(f"there is no filter named {name!r}: choose from {', '.join(FILTER_KEYS)}")
    return parse_filter(typed_filters(request), site.calendar, date_order=site.settings.date_order)
