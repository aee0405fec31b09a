"""The history queries that the command line, the web pages and the reports share."""

from weldwatch.store.history.caveats import search_caveats
from weldwatch.store.history.filters import GroupBy, HistoryFilter
from weldwatch.store.history.groups import group_indications
from weldwatch.store.history.joints import JointHistory, joint_history, logged_welds, welds_without_films
from weldwatch.store.history.loading import films_by_id, indications_of
from weldwatch.store.history.rows import FilmRow, GroupRow, IndicationRow, ResultPage, ReviewState
from weldwatch.store.history.search import find_films, find_indications, iter_films, iter_indications
from weldwatch.store.history.shape_limits import ShapeLimit
from weldwatch.store.history.typed_filters import FILTER_KEYS, parse_filter

__all__ = [
    "FILTER_KEYS",
    "FilmRow",
    "GroupBy",
    "GroupRow",
    "HistoryFilter",
    "IndicationRow",
    "JointHistory",
    "ResultPage",
    "ReviewState",
    "ShapeLimit",
    "films_by_id",
    "find_films",
    "find_indications",
    "group_indications",
    "indications_of",
    "iter_films",
    "iter_indications",
    "joint_history",
    "logged_welds",
    "parse_filter",
    "search_caveats",
    "welds_without_films",
]
