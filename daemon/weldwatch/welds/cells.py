"""Reads single cells of a weld log. Each function raises ValueError, worded for the user."""

import math
import re
import unicodedata
from datetime import date, timedelta

from weldwatch.welds.dates import DateOrder, read_moment
from weldwatch.welds.names import is_suffix, name_key, tidy_suffix
from weldwatch.welds.sheets import DateCell

LONGEST_NAME = 100
THICKNESS_RANGE_MM = (0.3, 500)

_BLANKS = frozenset(
    {"", "n/a", "n.a.", "#n/a", "null", "none", "nan", "tbd", "tba", "?", "-", "--", "\u2013", "\u2014"}
)
_MM_PER = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4}
_SIZE = re.compile(
    r"\+?(?:(?P<decimal>(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d\d?)?)"
    r"|(?:(?P<whole>\d+)[ -])?(?P<over>\d+)/(?P<under>[1-9]\d*))"
    r"""\s*(?:(?P<metric>mm|cm|m)|(?P<inch>in\.?|inch|inches|["\u201d\u201c]|''|\u2032\u2032))?"""
)
# Up to 12 inches, a pipe is wider than its nominal size. NPS in inches, DN, outside diameter in mm.
_PIPES = (
    *((0.5, 15, 21.3), (0.75, 20, 26.7), (1, 25, 33.4), (1.25, 32, 42.2), (1.5, 40, 48.3), (2, 50, 60.3)),
    *((2.5, 65, 73.0), (3, 80, 88.9), (4, 100, 114.3), (5, 125, 141.3), (6, 150, 168.3), (8, 200, 219.1)),
    *((10, 250, 273.0), (12, 300, 323.9)),
)
_LARGEST_NPS = 80
_EXCEL_DAY_ZERO = date(1899, 12, 30)


def is_blank(cell: str) -> bool:
    return cell.casefold() in _BLANKS


def is_placeholder(cell: str) -> bool:
    """A word such as TBD, which is read as blank. A dash says no more than an empty cell."""
    return is_blank(cell) and re.search(r"[\w?]", cell) is not None


def read_name(cell: str) -> str:
    if isinstance(cell, DateCell):
        raise ValueError(f"the spreadsheet has turned it into the date {cell}: format the column as text")
    if len(cell) > LONGEST_NAME:
        raise ValueError(f"{cell[:20]!r}... is over {LONGEST_NAME} characters")
    if re.fullmatch(r"#(?:REF!|VALUE!|NAME\?|DIV/0!|NUM!)|\d[.,]\d+E\+\d+", cell) or not name_key(cell):
        raise ValueError(f"{cell!r} is not a name")
    # A column of whole numbers with a gap comes out of some programs as 7.0.
    return re.sub(r"^(\d+)\.0$", r"\1", " ".join(cell.split()))


def read_welders(cell: str) -> list[str]:
    """ "W-07/W-12" is two welders, but "W/07" and "Surname, Name" are one each."""
    if isinstance(cell, DateCell):
        return [read_name(cell)]
    names: list[str] = []
    for group in re.split(r"[;\n|&]| and | / |(?<=\w) ?\+", cell):
        parts = [part.strip() for part in re.split(r"[,/]", group) if part.strip()]
        are_numbered = all(re.search(r"\d", part) for part in parts)
        are_stamps = all(part.isalpha() and part.isupper() and len(part) <= 4 for part in parts)
        for part in parts if are_numbered or are_stamps else [group.strip()]:
            words = part.split()
            names += words if all(re.fullmatch(r"[A-Za-z]+-?\d+", word) for word in words) else [part]
    return [read_name(name) for name in names if not is_blank(name)]


def read_suffix(cell: str) -> str | None:
    squeezed = re.sub(r"[\s_-]", "", cell).upper()
    # Yes says that this weld was repaired later, not that this row is the repair.
    if squeezed in ("O", "ORIG", "ORIGINAL", "NEW", "N", "NO", "FALSE", "Y", "YES", "TRUE"):
        return None
    squeezed = re.sub(r"^(?:R|REPAIR)$", "R1", squeezed).replace("REPAIR", "R")
    squeezed = re.sub(r"^(\d\d?)(?:\.0)?$", r"R\1", squeezed.replace("RESHOOT", "RS").replace("REWELD", "RW"))
    if not is_suffix(squeezed):
        raise ValueError(f"{cell!r} is not a suffix such as R1, RS or RW")
    return tidy_suffix(squeezed)


def read_size(cell: str, unit: str | None) -> float:
    """In millimetres."""
    number, unit = _number(cell, unit)
    if unit is None and "/" in cell:
        raise ValueError(f"{cell!r} has no unit: write it as {cell} in, or in mm")
    if unit in (None, "mm") and re.match(r"[1-9][.,]\d{3}(?!\d)", cell):
        raise ValueError(f"{cell!r} could be a decimal or thousands: write it without a separator")
    return round(number * _MM_PER[unit or "mm"], 3)


def read_thickness(cell: str, unit: str | None) -> float:
    number, unit = _number(cell, unit)
    if unit is None and (number < 1 or "/" in cell):
        raise ValueError(f"{cell!r} looks like inches: put (in) or (mm) in the heading, or after the number")
    millimetres = round(number * _MM_PER[unit or "mm"], 3)
    least, most = THICKNESS_RANGE_MM
    if not least <= millimetres <= most:
        raise ValueError(f"{cell!r} is not between {least} and {most} mm")
    return millimetres


def circumference(diameter: str, unit: str | None, thickness_mm: float | None) -> float | None:
    """None where the diameter, which is also kept as text, does not tell."""
    named = re.match(r"(nps|dn|od|ø)\s*", diameter, re.IGNORECASE)
    if named:
        unit = {"nps": "in", "dn": "dn"}.get(named[1].lower(), unit)
    try:
        number, unit = _number(diameter[named.end() if named else 0 :], unit)
    except ValueError:
        return None
    if unit is None and number > _LARGEST_NPS:
        unit = "mm"
    elif unit is None and number <= max(2 * (thickness_mm or 0), 12):
        unit = "in"
    if unit is None:
        return None
    nominal = (outside for nps, dn, outside in _PIPES if number == {"in": nps, "dn": dn}.get(unit))
    return round(math.pi * next(nominal, number * _MM_PER.get(unit, 1)), 1)


def read_day(cell: str, order: DateOrder | None) -> date:
    if serial := re.fullmatch(r"([2-7]\d{4})(?:[.,]\d+)?", cell):
        return _EXCEL_DAY_ZERO + timedelta(days=int(serial[1]))
    return read_moment(cell, order).date()


def _number(cell: str, unit: str | None) -> tuple[float, str | None]:
    """A unit in the cell wins over the heading's."""
    spaced = re.sub("(?<=\\d)(?=[\u00bc-\u00be\u215b-\u215e])", " ", cell)
    found = _SIZE.fullmatch(unicodedata.normalize("NFKC", spaced).replace("\u2044", "/").lower())
    if not found:
        raise ValueError(f"{cell!r} is not a size: write it as 12.7, 12.7 mm or 0.5 in")
    if found["decimal"]:
        number = float(found["decimal"].replace(",", "."))
    else:
        number = int(found["whole"] or 0) + int(found["over"]) / int(found["under"])
    unit = found["metric"] or ("in" if found["inch"] else unit)
    if found["under"] and unit not in (None, "in"):
        raise ValueError(f"{cell!r} is two sizes: give the one that the code uses")
    if number == 0:
        raise ValueError("it is zero: leave the cell empty if the size is not known")
    return number, unit
