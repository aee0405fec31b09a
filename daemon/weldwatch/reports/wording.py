"""How reports write numbers, times, welds and users' text."""

import re
from datetime import date, timedelta

from weldwatch.domain import belt_words
from weldwatch.history import FilmRow, IndicationRow

_LONGEST_TEXT = 240
# Controls, lone surrogates, and the marks that make a name read backwards.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def one_line(text: str) -> str:
    text = _UNPRINTABLE.sub("\ufffd", re.sub(r"\s+", " ", text))
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}…{text[-half:]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def day_name(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b %Y}"


def duration(span: timedelta) -> str:
    hours, minutes = divmod(round(span.total_seconds() / 60), 60)
    if hours >= 48:
        return counted(hours // 24, "day")
    if hours:
        return f"{hours} h {minutes} min" if minutes else f"{hours} h"
    return f"{minutes} min" if minutes else "under a minute"


def length(millimetres: float) -> str:
    return f"{millimetres / 1000:,.1f} m" if millimetres >= 1000 else f"{millimetres:.0f} mm"


def weld_name(film: FilmRow) -> str:
    """The joint, or the file's name where that is all that is known."""
    if not film.joint:
        return film.relative_path.rpartition("/")[2]
    return " ".join(part for part in (film.line, film.joint, film.exposure) if part)


def film_name(film: FilmRow) -> str:
    """Tells a joint's films apart."""
    span = belt_span(film)
    which = (film.joint and (film.segment or (span and f"belt {span}"))) or (film.part and f"film {film.part}")
    return f"{weld_name(film)} ({which})" if which else weld_name(film)


def cause_of(message: str) -> str:
    """A message's first sentence. The others name the fix in commands and settings, for the administrator."""
    return message.partition(". ")[0]


def belt_span(row: FilmRow | IndicationRow) -> str | None:
    """Where it lies on the number belt."""
    return belt_words(row.belt_from, row.belt_to)
