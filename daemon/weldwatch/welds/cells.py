"""Reads single cells of a weld log. Each function raises ValueError, worded for the user."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

from weldwatch.welds.cell_text import DateCell, NumberCell
from weldwatch.welds.dates import DateOrder, read_moment
from weldwatch.welds.names import is_suffix, name_key, tidy_suffix

LONGEST_NAME = 100
THICKNESS_RANGE_MM = (0.3, 500)
# Where 1,219 as thousands would be over these, its comma is a decimal mark.
_LARGEST_DIAMETER_MM = 9_999
_LARGEST_LENGTH_MM = 99_999

_BLANKS = frozenset(
    {"", "n/a", "n.a.", "#n/a", "null", "none", "nan", "tbd", "tba", "?", "-", "--", "\u2013", "\u2014"}
)
_MM_PER = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4}
_NUMBER = r"\d+(?:[.,' \u2019]\d{3})*(?:[.,]\d*)?(?:e[+-]?\d\d?)?|[.,]\d+"
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' \u2019])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_SIZE = re.compile(
    rf"\+?(?:(?P<decimal>{_NUMBER})"
    r"|(?:(?P<whole>\d+)(?: +|-))?(?P<over>\d+)/(?P<under>[1-9]\d*))"
    r"""\s*(?:(?P<metric>mm|cm|m)|(?P<inch>in\.?|inch|inches|["\u201d\u201c]|''|\u2032\u2032))?"""
)
# Up to 12 inches, a pipe is wider than its nominal size. NPS in inches, DN, outside diameter in mm.
_PIPES = (
    *((0.5, 15, 21.3), (0.75, 20, 26.7), (1, 25, 33.4), (1.25, 32, 42.2), (1.5, 40, 48.3), (2, 50, 60.3)),
    *((2.5, 65, 73.0), (3, 80, 88.9), (4, 100, 114.3), (5, 125, 141.3), (6, 150, 168.3), (8, 200, 219.1)),
    *((10, 250, 273.0), (12, 300, 323.9)),
)
_LARGEST_NPS = 80
_MONTH = "(?:Jan|Feb|Mar|Mär|Mrz|Apr|May|Mai|Jun|Jul|Aug|Sep|Sept|Oct|Okt|Nov|Dec|Dez)"
# What Excel writes to a CSV file for 1-3, 3-45 or 1-2-3. It never writes capitals, so SEP-01 is a name.
_TURNED_INTO_A_DATE = re.compile(
    rf"\d\d?(?:-|\. ){_MONTH}(?:[- ]\d\d(?:\d\d)?)?|{_MONTH}-\d\d"
    r"|(?:\d\d?/\d\d?/|\d\d\.\d\d\.)(?:19|20)\d\d|(?:19|20)\d\d-[01]\d-[0-3]\d"
)
_EXCEL_DAY_ZERO = date(1899, 12, 30)


class Diameter(NamedTuple):
    text: str
    number: float | None
    unit: str | None


class _AmbiguousNumberError(ValueError):
    """A number such as 1,219 can be read in two ways."""


def is_blank(cell: str) -> bool:
    return cell.casefold() in _BLANKS


def is_placeholder(cell: str) -> bool:
    """Tells whether a cell holds a word such as TBD in place of a value. A dash is no more than an empty cell."""
    return is_blank(cell) and re.search(r"[\w?]", cell) is not None


def check_not_a_date(cell: str) -> None:
    """Refuses a name or a size, such as 1-3 or 1/2, that a spreadsheet has taken for a date."""
    if isinstance(cell, DateCell) or _TURNED_INTO_A_DATE.fullmatch(cell):
        raise ValueError(f"a spreadsheet has turned it into the date {cell}: format the column as text, and retype it")


def read_name(cell: str) -> str:
    if len(cell) > LONGEST_NAME:
        raise ValueError(f"{cell[:20]!r}... is over {LONGEST_NAME} characters")
    if re.fullmatch(r"#(?:REF!|VALUE!|NAME\?|DIV/0!|NUM!)|\d[.,]\d+E\+\d+", cell) or not name_key(cell):
        raise ValueError(f"{cell!r} is not a name")
    # A column of whole numbers with a gap comes out of some programs as 7.0.
    return re.sub(r"^(\d+)\.0$", r"\1", " ".join(cell.split()))


def read_welders(cell: str) -> list[str]:
    """Splits a cell into welders. "W-07/W-12" is two, but "W/07" and "Surname, Name" are one each."""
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


def read_percent(cell: str) -> float | None:
    """Reads the share of a lot that is radiographed. None for other text, such as "spot" or "5% RT, 10% MT".

    A spreadsheet holds 5% as 0.05, and nobody examines a twentieth of one percent.
    """
    text = _plain(cell)
    found = re.fullmatch(r"(?:rt ?-? ?)?(\d{0,3}[.,]?\d+) ?(%?)(?: ?rt)?", text)
    if not found:
        return 100 if text in ("full", "all") else None
    number = float(found[1].replace(",", "."))
    percent = round(100 * number, 6) if number <= 1 and not found[2] else number
    return percent if percent <= 100 else None


def decimal_mark_shown(cells: Iterable[str]) -> str | None:
    """Finds the decimal mark that some of these typed numbers prove and none contradicts."""
    marks = set()
    for cell in cells:
        found = None if isinstance(cell, NumberCell) else _SIZE.fullmatch(_plain(cell))
        digits = (found and found["decimal"]) or ""
        decimals = re.search(r"([.,])\d+$", digits)
        if decimals and digits.count(decimals[1]) == 1 and not _THOUSANDS_OR_DECIMAL.fullmatch(digits):
            marks.add(decimals[1])
    return marks.pop() if len(marks) == 1 else None


def read_number(cell: str, decimal_mark: str | None) -> float:
    """Reads a number that has no unit."""
    if not re.fullmatch(_NUMBER, digits := _plain(cell)):
        raise ValueError(f"{cell!r} is not a number")
    return _decimal(digits, cell, decimal_mark, math.inf)


def read_length(cell: str, unit: str | None, decimal_mark: str | None) -> float:
    """Reads a weld's length, in millimetres."""
    millimetres = _millimetres(cell, *_size(cell, unit, decimal_mark, _LARGEST_LENGTH_MM))
    # No weld is 1.219 mm long, whatever decimal mark the other numbers have.
    if millimetres < 10 and _THOUSANDS_OR_DECIMAL.match(cell):
        raise _thousands_or_decimal(cell)
    return millimetres


def read_width(cell: str, unit: str | None) -> float:
    """Reads a weld's width, in millimetres."""
    return _millimetres(cell, *_size(cell, unit))


def read_thickness(cell: str, unit: str | None) -> float:
    """Reads a wall's thickness, in millimetres."""
    number, unit = _size(cell, unit)
    if unit is None and (number < 1 or "/" in cell):
        raise ValueError(f"{cell!r} looks like inches: put (in) or (mm) in the heading, or after the number")
    millimetres = round(number * _MM_PER[unit or "mm"], 3)
    least, most = THICKNESS_RANGE_MM
    if not least <= millimetres <= most:
        raise ValueError(f"{cell!r} is not between {least} and {most} mm")
    return millimetres


def read_diameter(cell: str, unit: str | None, decimal_mark: str | None) -> Diameter:
    """Reads a pipe's size. Text that is no plain size, such as 6" Sch 40, is kept and gives no number."""
    named = re.match(r"(nps|dn|od|ø)\s*", cell, re.IGNORECASE)
    if named:
        unit = {"nps": "in", "dn": "dn"}.get(named[1].lower(), unit)
    size = cell[named.end() if named else 0 :]
    is_pipe_in_inches = re.fullmatch(r"\d\.\d{3}", size) and any(
        abs(float(size) * _MM_PER["in"] - outside) < 0.1 for *_, outside in _PIPES
    )
    try:
        mark = _mark(cell, decimal_mark) or ("." if is_pipe_in_inches and not unit else None)
        return Diameter(str(cell), *_size(size, unit, mark, _LARGEST_DIAMETER_MM))
    except _AmbiguousNumberError:
        raise
    except ValueError:
        return Diameter(str(cell), None, unit)


def circumference(diameter: Diameter, thickness_mm: float | None) -> float | None:
    """Works out a girth weld's length in millimetres, or None where the diameter's unit is not sure."""
    _, number, unit = diameter
    if number is None:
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


def _plain(cell: str) -> str:
    """Spells fractions such as ½ out, and makes all kinds of space one."""
    spaced = re.sub("(?<=\\d)(?=[\u00bc-\u00be\u215b-\u215e])", " ", cell)
    return unicodedata.normalize("NFKC", spaced).replace("\u2044", "/").lower()


def _mark(cell: str, decimal_mark: str | None) -> str | None:
    return "." if isinstance(cell, NumberCell) else decimal_mark


def _thousands_or_decimal(cell: str) -> ValueError:
    return _AmbiguousNumberError(
        f"{cell!r} could be a decimal or thousands: write thousands with no separator, and give inches their unit"
    )


def _decimal(digits: str, cell: str, decimal_mark: str | None, largest: float) -> float:
    """Reads digits with any separators. 1,219 is thousands only if the table's decimal mark and `largest` allow."""
    grouped = _GROUPED.fullmatch(digits)
    if grouped and _THOUSANDS_OR_DECIMAL.fullmatch(digits):
        mark = _mark(cell, decimal_mark)
        if mark == grouped[1] or int(digits.replace(grouped[1], "")) > largest:
            grouped = None
        elif mark is None:
            raise _thousands_or_decimal(cell)
    try:
        return float((digits.replace(grouped[1], "") if grouped else digits).replace(",", "."))
    except ValueError:
        raise ValueError(f"{cell!r} is not a number") from None


def _millimetres(cell: str, number: float, unit: str | None) -> float:
    if unit is None and "/" in cell:
        raise ValueError(f"{cell!r} has no unit: write it as {cell} in, or in mm")
    return round(number * _MM_PER[unit or "mm"], 3)


def _size(
    cell: str, unit: str | None, decimal_mark: str | None = None, largest_mm: float = 0
) -> tuple[float, str | None]:
    """Reads a number and its unit. A unit in the cell wins over the heading's."""
    found = _SIZE.fullmatch(_plain(cell))
    if not found:
        raise ValueError(f"{cell!r} is not a size: write it as 12.7, 12.7 mm or 0.5 in")
    unit = found["metric"] or ("in" if found["inch"] else unit)
    if found["decimal"]:
        # Nothing here measures thousands of inches or metres.
        number = _decimal(found["decimal"], cell, decimal_mark, largest_mm if unit in (None, "mm", "dn") else 0)
    else:
        number = int(found["whole"] or 0) + int(found["over"]) / int(found["under"])
    if found["under"] and unit not in (None, "in"):
        raise ValueError(f"{cell!r} is two sizes, or inches under a metric heading: give one size with its unit")
    if number == 0:
        raise ValueError("it is zero: leave the cell empty if the size is not known")
    return number, unit
