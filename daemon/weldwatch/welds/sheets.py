"""Turns a CSV or XLSX file into rows of cells."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

from weldwatch.errors import InputError

MAX_FILE_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 400_000_000
MAX_ROWS = 500_000
MAX_COLUMNS = 256
HEADER_WITHIN_ROWS = 50

_DELIMITERS = ",;\t|"
_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')


class DateCell(str):
    """A cell that the spreadsheet holds as a date, spelled year-month-day."""


@dataclass(frozen=True, kw_only=True)
class Sheet:
    name: str | None
    """None for CSV."""
    rows: Iterator[list[str]]
    """From the first row on, with the empty ones, so that counting them gives a spreadsheet's numbers."""


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB: split it into several logs")
    return data


def read_sheets(data: bytes, encoding: str | None, heading_count: Callable[[Sequence[str]], int]) -> Iterator[Sheet]:
    """A CSV file is cut at whichever delimiter shows the most headings."""
    if not data.strip():
        raise InputError("it is empty")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("it is an old .xls workbook, or has a password: save it as .xlsx or CSV, with none")
    if data.startswith(b"PK\x03\x04"):
        yield from _workbook_sheets(data)
        return
    from charset_normalizer import from_bytes

    text = from_bytes(data, cp_isolation=[encoding] if encoding else _USUAL_ENCODINGS, threshold=1).best()
    if text is None:
        raise InputError("its encoding is not known: save it as CSV UTF-8 or, for a weld log, set weld_log_encoding")
    whole = str(text)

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
            yield [_cell(cell) for cell in row]
    except csv.Error:
        raise InputError(f"row {number + 1}: a quotation mark is out of place, or never closed") from None


def _workbook_sheets(data: bytes) -> Iterator[Sheet]:
    import openpyxl

    try:
        package = zipfile.ZipFile(io.BytesIO(data))
        if sum(part.file_size for part in package.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB: split it into several logs")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            sheets = [Sheet(name=sheet.title, rows=iter(_sheet_rows(package, sheet))) for sheet in visible]
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in any of the ZIP, XML and cell layers.
        raise InputError(f"it is not a sound .xlsx workbook ({error}): save it again as .xlsx or CSV") from None
    yield from sheets


def _sheet_rows(package: zipfile.ZipFile, sheet: Any) -> list[list[str]]:
    from openpyxl.utils import range_boundaries

    # Some programs state a wrong size for the sheet.
    sheet.reset_dimensions()
    rows: list[list[str]] = []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        row = [_cell(_shown(cell)) for cell in cells[:MAX_COLUMNS]]
        if any(row):
            _check_length(number)
            rows += [[] for _ in range(number - 1 - len(rows))]
            rows.append(row)
    # A cell merged over several rows holds for each of them. The streaming reader does not tell of merges.
    for span in _MERGED.findall(package.read(sheet._worksheet_path)):
        left, top, _, bottom = (edge or 1 for edge in range_boundaries(span.decode()))
        if top <= len(rows) and left <= len(rows[top - 1]):
            for row in rows[top:bottom]:
                row += [""] * (left - len(row))
                row[left - 1] = rows[top - 1][left - 1]
    return rows


def _shown(cell: Any) -> object:
    """Joint 007 and joint 1.10 are numbers with a format."""
    value = cell.value
    if type(value) in (int, float) and (digits := re.fullmatch(r"(0+)(?:\.(0+))?", cell.number_format)):
        decimals = len(digits[2] or "")
        if round(value, decimals) == value:
            return f"{value:0{len(digits[0])}.{decimals}f}"
    return value


def _cell(value: object) -> str:
    if isinstance(value, date):
        return DateCell(f"{value:%Y-%m-%d}")
    if isinstance(value, float):
        return f"{value:.15g}"
    text = "" if value is None else unicodedata.normalize("NFC", str(value))
    if not text.isprintable():
        lines = (" ".join(line.split()) for line in _INVISIBLE.sub("", text).splitlines())
        text = "\n".join(filter(None, lines))
    kept = _KEPT_AS_TEXT.fullmatch(text) if text.startswith("=") else None
    return (kept[1] if kept else text).strip()


def _check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"it has over {MAX_ROWS:,} rows: split it into several logs")
