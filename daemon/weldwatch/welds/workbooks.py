"""Reads the visible sheets of XLSX, XLS and ODS workbooks."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from weldwatch.errors import InputError
from weldwatch.welds.cell_text import UNCOMPUTED, DateCell, clean_text, formatted_text, unrounded_text

MAX_UNPACKED_BYTES = 400_000_000
MAX_COLUMNS = 256

_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")
_AWAITS_CALCULATION = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
_STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)


class MergedRange(NamedTuple):
    """Cells that are shown as one. Rows and columns count from 0."""

    row: int
    column: int
    height: int
    width: int


@dataclass(frozen=True)
class Worksheet:
    name: str
    rows: Iterable[tuple[int, list[str]]]
    """Each with its place, from 0. Empty rows may be left out."""
    merged: list[MergedRange]


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _XLS))


def read_workbook(data: bytes) -> Iterator[Worksheet]:
    """Tells the format from the content. A damaged workbook raises errors of any class, also while rows are read."""
    if data.startswith(_XLS):
        return _xls_sheets(data)
    package = zipfile.ZipFile(io.BytesIO(data))
    if sum(part.file_size for part in package.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB: split it into several files")
    if "content.xml" in package.namelist():
        return _ods_sheets(package)
    return _xlsx_sheets(_from_strict_xlsx(package) if _STRICT_NAMESPACE.search(package.read("_rels/.rels")) else data)


def _from_strict_xlsx(package: zipfile.ZipFile) -> bytes:
    """Converts Strict XLSX to the usual form, which is the only one that openpyxl reads. Only namespaces differ."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as usual:
        for name in package.namelist():
            usual.writestr(
                name, _STRICT_NAMESPACE.sub(rb"http://schemas.openxmlformats.org/\1/2006/", package.read(name))
            )
    return file.getvalue()


def _xlsx_sheets(data: bytes) -> Iterator[Worksheet]:
    import openpyxl
    from openpyxl.utils import range_boundaries

    def load(*, results: bool) -> Any:
        return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results, keep_links=False)

    package = zipfile.ZipFile(io.BytesIO(data))
    settings = b"".join(package.read(name) for name in package.namelist() if name.endswith("workbook.xml"))
    # Some programs write 0 as the result of every formula, and ask the spreadsheet to work them all out.
    no_results = (None, 0) if _AWAITS_CALCULATION.search(settings) else (None,)
    with_formulas = None
    for sheet in load(results=True).worksheets:
        if sheet.sheet_state != "visible":
            continue
        # The streaming reader tells neither of merged cells nor, while it gives results, of formulas.
        source = package.read(sheet._worksheet_path)
        ranges = ([edge or 1 for edge in range_boundaries(each.decode())] for each in _MERGED.findall(source))
        merged = [MergedRange(top - 1, left - 1, low - top + 1, right - left + 1) for left, top, right, low in ranges]
        formulas: Iterable[Any] = repeat(())
        if _FORMULA.search(source):
            with_formulas = with_formulas or load(results=False)
            formulas = _xlsx_cells(with_formulas[sheet.title])
        rows = map(_xlsx_row, _xlsx_cells(sheet), formulas, repeat(no_results))
        yield Worksheet(sheet.title, enumerate(rows), merged)


def _xlsx_cells(sheet: Any) -> Iterator[Any]:
    # Some programs state a wrong size for the sheet.
    sheet.reset_dimensions()
    return (cells[:MAX_COLUMNS] for cells in sheet.iter_rows())


def _xlsx_row(cells: Any, formulas: Any, no_results: tuple[int | None, ...]) -> list[str]:
    row = [formatted_text(cell.value, cell.number_format) for cell in cells]
    for column, (cell, formula) in enumerate(zip(cells, formulas, strict=False)):
        # A result of empty text has a type of its own.
        if formula.data_type == "f" and cell.data_type == "n" and cell.value in no_results:
            row[column] = UNCOMPUTED
    return row


def _xls_sheets(data: bytes) -> Iterator[Worksheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())

    def text(cell: Any) -> str:
        match cell.ctype:
            case xlrd.XL_CELL_DATE:
                return formatted_text(xlrd.xldate_as_datetime(cell.value, book.datemode))
            case xlrd.XL_CELL_BOOLEAN:
                return str(bool(cell.value))
            case xlrd.XL_CELL_ERROR:
                return str(xlrd.error_text_from_code[cell.value])
        return formatted_text(cell.value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str)

    for sheet in book.sheets():
        if not sheet.visibility:
            merged = [MergedRange(top, left, low - top, right - left) for top, low, left, right in sheet.merged_cells]
            yield Worksheet(sheet.name, enumerate(list(map(text, cells)) for cells in sheet.get_rows()), merged)


def _ods_sheets(package: zipfile.ZipFile) -> Iterator[Worksheet]:
    """Walks the XML itself: the libraries either drop the shown text or hold the whole document in memory."""
    from defusedxml.ElementTree import iterparse

    hidden_styles = set()
    rows: list[tuple[range, list[str]]] = []
    merged: list[MergedRange] = []
    place = 0
    for _, element in iterparse(package.open("content.xml")):
        if element.tag == f"{_STYLE}style" and any(each.get(f"{_TABLE}display") == "false" for each in element):
            hidden_styles.add(element.get(f"{_STYLE}name"))
        elif element.tag == f"{_TABLE}table-row":
            places = range(place, place + _ods_count(element, "rows-repeated"))
            if any(row := _ods_row(element, place, merged)):
                rows.append((places, row))
            place = places.stop
            element.clear()
        elif element.tag == f"{_TABLE}table":
            if element.get(f"{_TABLE}style-name") not in hidden_styles:
                numbered = ((at, cells) for repeats, cells in rows for at in repeats)
                yield Worksheet(element.get(f"{_TABLE}name", ""), numbered, merged)
            rows, merged, place = [], [], 0


def _ods_row(cells: Element, place: int, merged: list[MergedRange]) -> list[str]:
    """Reads one row, and adds the ranges that start in it to `merged`."""
    row: list[str] = []
    for cell in cells:
        size = _ods_count(cell, "rows-spanned"), _ods_count(cell, "columns-spanned")
        if size != (1, 1):
            merged.append(MergedRange(place, len(row), *size))
        text = _ods_cell(cell) if cell.tag == f"{_TABLE}table-cell" else ""
        row += [text] * min(_ods_count(cell, "columns-repeated"), MAX_COLUMNS - len(row))
    while row and not row[-1]:
        row.pop()
    return row


def _ods_cell(cell: Element) -> str:
    # Only the cell's own paragraphs count. A comment has its paragraphs one level down.
    paragraphs = cell.findall(f"{_TEXT}p")
    shown = "\n".join(map(_ods_text, paragraphs))
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "percentage" | "currency":
            return unrounded_text(float(cell.attrib[f"{_OFFICE}value"]), shown)
        case "date":
            return DateCell(cell.attrib[f"{_OFFICE}date-value"][:10])
        case "time":
            return DateCell(shown)
        case "boolean":
            return cell.attrib[f"{_OFFICE}boolean-value"].capitalize()
        case None if f"{_TABLE}formula" in cell.attrib and not paragraphs:
            return UNCOMPUTED
    return clean_text(shown or cell.get(f"{_OFFICE}string-value", ""))


def _ods_text(element: Element) -> str:
    gap = {f"{_TEXT}s": " ", f"{_TEXT}tab": " ", f"{_TEXT}line-break": "\n"}.get(element.tag, "")
    return gap + (element.text or "") + "".join(_ods_text(child) + (child.tail or "") for child in element)


def _ods_count(element: Element, name: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{name}", 1)), 1)
