"""Turns a CSV file or a workbook into rows of cells."""

import csv
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from weldwatch.errors import InputError
from weldwatch.welds.cell_text import clean_text
from weldwatch.welds.workbooks import MAX_COLUMNS, MergedRange, Worksheet, is_workbook, read_workbook

MAX_FILE_BYTES = 50_000_000
MAX_ROWS = 500_000
HEADER_WITHIN_ROWS = 50

_DELIMITERS = ",;\t|"
_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@dataclass(frozen=True, kw_only=True)
class Sheet:
    name: str | None
    """None for CSV."""
    rows: Iterator[list[str]]
    """From the first row on, with the empty ones, so that counting them gives a spreadsheet's numbers."""
    merged: Sequence[MergedRange] = ()

    def place(self, number: int) -> str:
        """Names a row for a message."""
        return f"row {number}" if self.name is None else f"row {number} of {self.name!r}"


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB: split it into several files")
    return data


def read_sheets(data: bytes, encoding: str | None, heading_count: Callable[[Sequence[str]], int]) -> Iterator[Sheet]:
    """Reads a workbook's visible sheets, or a CSV file at whichever delimiter shows the most headings."""
    if not data.strip():
        raise InputError("it is empty")
    if is_workbook(data):
        yield from _workbook_sheets(data)
        return
    from charset_normalizer import from_bytes

    # Sound UTF-8 is sound Windows-1252 too, and a guess between them garbles names such as those with Roman numerals.
    # So is much UTF-16, but that is full of zeros.
    is_utf8 = data.count(0) < len(data) / 20 and data.decode(errors="ignore").encode() == data
    allowed = [encoding] if encoding else ["utf_8"] if is_utf8 else _USUAL_ENCODINGS
    text = from_bytes(data, cp_isolation=allowed, threshold=1).best()
    if text is None:
        raise InputError("its encoding is not known: save it as CSV UTF-8 or, for a weld log, set weld_log_encoding")
    whole = str(text)
    if whole.lstrip().lower().startswith(("<!doctype", "<html", "<table", "<?xml")):
        raise InputError("it is a web page or XML, whatever its name says: open it, and save it as .xlsx or CSV")

    def headings_with(delimiter: str) -> int:
        lines = islice(io.StringIO(whole[:200_000], newline=""), 2 * HEADER_WITHIN_ROWS)
        try:
            rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            return max((heading_count(row[:MAX_COLUMNS]) for row in rows), default=0)
        except csv.Error:
            return 0

    yield Sheet(name=None, rows=_csv_rows(whole, max(_DELIMITERS, key=headings_with)))


def _csv_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, row in enumerate(rows, 1):
            _check_length(number)
            yield [clean_text(cell) for cell in row]
    except csv.Error:
        raise InputError(f"row {number + 1}: a quotation mark is out of place, or never closed") from None


def _workbook_sheets(data: bytes) -> list[Sheet]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return [Sheet(name=each.name, rows=iter(_rows(each)), merged=each.merged) for each in read_workbook(data)]
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in any of the ZIP, XML and cell layers.
        raise InputError(
            f"it is not a sound .xlsx, .xls or .ods workbook, or has a password ({error}): "
            "save it again as .xlsx or CSV, with no password"
        ) from None


def _rows(sheet: Worksheet) -> list[list[str]]:
    rows: list[list[str]] = []
    for place, row in sheet.rows:
        if any(row):
            _check_length(place + 1)
            rows += [[]] * (place - len(rows)) + [row]
    # A cell merged over several rows holds for each of them.
    for top, left, height, _ in sheet.merged:
        if top < len(rows) and left < len(rows[top]):
            for place, row in enumerate(rows[top + 1 : top + height], top + 1):
                rows[place] = [*row[:left], *[""] * (left - len(row)), rows[top][left], *row[left + 1 :]]
    return rows


def _check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"it has over {MAX_ROWS:,} rows: split it into several files")
