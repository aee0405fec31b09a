"""Reads dates as people write them. Where the order of day and month is open, none is guessed."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from enum import StrEnum

_NUMERIC = re.compile(r"(\d{1,2})\s?([./ -])\s?(\d{1,2})\s?\2\s?(\d{4}|\d{2})(?![\d:])")
_YEAR_FIRST = re.compile(r"\d{4}([./-])\d{1,2}\1\d{1,2}|\d{8}(?!\d)")


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


def order_shown(texts: Iterable[str]) -> dict[str, DateOrder]:
    """Finds, for each separator, the order that some of these dates prove and none contradicts."""
    proofs: dict[str, set[DateOrder]] = {}
    for found in filter(None, map(_NUMERIC.match, texts)):
        if order := _forced_order(found):
            proofs.setdefault(found[2], set()).add(order)
    return {separator: orders.pop() for separator, orders in proofs.items() if len(orders) == 1}


def separator_of(text: str) -> str:
    found = _NUMERIC.match(text)
    return found[2] if found else ""


def read_moment(text: str, order: DateOrder | None = None) -> datetime:
    """Reads a whole date, perhaps with a time and a zone. Raises ValueError, worded for the user."""
    from dateutil import parser

    unknown = ValueError(f"{text!r} is not a date: write it as 2026-03-25")
    if numeric := _NUMERIC.match(text):
        order = _forced_order(numeric) or order
        if order is None and int(numeric[1]) != int(numeric[3]):
            raise ValueError(
                f"{text!r} could be day first or month first: write it as year-month-day, "
                "or set date_order to dmy or mdy"
            )
        day, month = (numeric[3], numeric[1]) if order is DateOrder.MDY else (numeric[1], numeric[3])
        year = numeric[4] if len(numeric[4]) == 4 else f"{19 if numeric[4] >= '70' else 20}{numeric[4]}"
        plain = f"{year}-{month:0>2}-{day:0>2}{text[numeric.end() :]}"
    elif _YEAR_FIRST.match(text) or re.search(r"[^\W\d]{3}", text):
        plain = text
    else:
        raise unknown
    try:
        # The parser fills what is missing from its default, so two defaults show whether anything was.
        first, second = (
            parser.parse(plain, default=datetime.combine(default, datetime.min.time()))
            for default in (date(2000, 1, 1), date(2004, 3, 3))
        )
    except (ValueError, OverflowError):
        raise unknown from None
    if first != second or not 1900 <= first.year <= 2200:
        raise unknown
    return first


def _forced_order(found: re.Match[str]) -> DateOrder | None:
    first, second = int(found[1]), int(found[3])
    if first > 12 >= second:
        return DateOrder.DMY
    return DateOrder.MDY if second > 12 >= first else None
