"""Search and export, shared by the terminal, the pages, the reports and Python.

Joints are in `history.joints`, and are not imported here, since their rules would slow the start of every search.
"""

from weldwatch.domain import ReviewState
from weldwatch.history.typed_filters import FILTER_KEYS, parse_filter, search_caveats
from weldwatch.store.search.filters import GroupBy, HistoryFilter, ShapeLimit
from weldwatch.store.search.groups import group_indications
from weldwatch.store.search.loading import films_by_id, indications_of
from weldwatch.store.search.paging import find_films, find_indications, iter_films, iter_indications
from weldwatch.store.search.rows import DRAWN_CROP_NUMBER, FilmRow, GroupRow, IndicationRow, ResultPage
from weldwatch.store.search.totals import MOST_COUNTED, Tally, tally
from weldwatch.store.search.trail import TrailFilter, find_decisions, iter_decisions
from weldwatch.store.welds import logged_welds, welds_without_films

__all__ = [
    "DRAWN_CROP_NUMBER",
    "FILTER_KEYS",
    "MOST_COUNTED",
    "FilmRow",
    "GroupBy",
    "GroupRow",
    "HistoryFilter",
    "IndicationRow",
    "ResultPage",
    "ReviewState",
    "ShapeLimit",
    "Tally",
    "TrailFilter",
    "films_by_id",
    "find_decisions",
    "find_films",
    "find_indications",
    "group_indications",
    "indications_of",
    "iter_decisions",
    "iter_films",
    "iter_indications",
    "logged_welds",
    "parse_filter",
    "search_caveats",
    "tally",
    "welds_without_films",
]
