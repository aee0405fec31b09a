"""Writes records as JSON, CSV and XLSX, in flat memory. Text stays text: no cell becomes a formula."""

import codecs
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import cache, partial
from itertools import chain, groupby, islice, repeat
from typing import Any, BinaryIO

import orjson

from weldwatch.domain import Box
from weldwatch.history.flat import IndicationRecords, Record
from weldwatch.store.database import batches
from weldwatch.store.search.columns import IndicationBatch

XLSX_ROWS_PER_SHEET = 1_048_575

# Where its list separator is a semicolon, Excel starts a new cell at each one, in quotes or not.
_FORMULA_START = re.compile(r'^(?=[\t\r\n]|\s*[=+\-@])|(?<=;)(?=[\s"]*[=+\-@])')
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_NUMBERS = frozenset({int, float, bool, type(None)})


def export_chunks(
    format_: str, columns: Sequence[str], records: Iterable[Record], processes: int = 1
) -> Iterator[bytes]:
    """Yields the records as a json, csv or xlsx file. Only a program with no other threads may ask for `processes`."""
    if format_ == "json":
        return _json_chunks(records)
    return _csv_chunks(columns, records, processes) if format_ == "csv" else _xlsx_chunks(columns, records)


def _json_chunks(records: Iterable[Record]) -> Iterator[bytes]:
    """One array, with a record on each line."""
    encode = json.JSONEncoder(default=_json_time).encode
    opening = "["
    for batch in batches(records, 200):
        yield (opening + ",\n".join(map(encode, batch))).encode()
        opening = ",\n"
    yield b"[]\n" if opening == "[" else b"]\n"


def _csv_chunks(columns: Sequence[str], records: Iterable[Record], processes: int) -> Iterator[bytes]:
    """The byte-order mark tells Excel that it is UTF-8."""
    yield codecs.BOM_UTF8 + _csv_lines([map(_csv_cell, columns)])
    if isinstance(records, IndicationRecords):
        yield from records.map_batches(partial(_csv_indications, columns), processes)
    else:
        for batch in batches(records, 200):
            parts = _csv_parts([record.get(name) for record in batch] for name in columns)
            yield _csv_lines(zip(*parts, strict=True))


def _csv_indications(columns: Sequence[str], batch: IndicationBatch) -> bytes:
    """Writes all the numbers at once, with gaps between them, and then fills the gaps with the text."""
    cells: list[Iterable[object]] = []
    fillings: list[Iterable[object]] = []
    holders = {name: shared for shared in batch.shared for name in shared.columns}
    for (shared, is_box), names in groupby(columns, lambda name: (holders.get(name), name == "box")):
        if is_box:
            cells.append(repeat(orjson.Fragment('"%d, %d, %d, %d"')))
            fillings += (batch.numbers[name] for name in Box._fields)
        elif shared:
            texts = map(",".join, zip(*_csv_parts(shared.columns[name] for name in names), strict=True))
            cells.append(repeat(orjson.Fragment("%b")))
            fillings.append(map(list(map(str.encode, texts)).__getitem__, shared.places))
        else:
            cells += (batch.numbers[name] for name in names)
    lines = _number_lines(islice(zip(*cells, strict=False), len(batch.numbers["id"])))
    return lines % tuple(chain.from_iterable(zip(*fillings, strict=True)))


def _csv_parts(columns: Iterable[Sequence[object]]) -> list[Iterable[str]]:
    """The rows' text, from left to right, in parts of one column or several."""
    parts: list[Iterable[str]] = []
    for are_numbers, neighbours in groupby(columns, _are_numbers):
        if are_numbers:
            parts.append(_number_lines(zip(*neighbours, strict=True)).decode().splitlines())
        else:
            parts += map(_text_cells, neighbours)
    return parts


def _are_numbers(values: Sequence[object]) -> bool:
    return _NUMBERS.issuperset(map(type, values))


def _number_lines(rows: Iterable[Sequence[object]]) -> bytes:
    """JSON spells numbers as CSV does, and its encoder is far quicker than repr."""
    return orjson.dumps(list(rows))[2:-2].replace(b"null", b"").replace(b"],[", b"\r\n") + b"\r\n"


def _text_cells(values: Sequence[object]) -> Iterator[str]:
    """Most values repeat, and to look one up is far quicker than to write it."""
    return map(cache(_csv_cell), values)


def _xlsx_chunks(columns: Sequence[str], records: Iterable[Record]) -> Iterator[bytes]:
    # A ZIP file is written by seeking, which neither a pipe nor a socket can do.
    with tempfile.TemporaryFile() as file:
        write_xlsx(columns, records, file)
        file.seek(0)
        yield from iter(lambda: file.read(2**20), b"")


def write_xlsx(columns: Sequence[str], records: Iterable[Record], file: BinaryIO) -> None:
    """Writes the records as a workbook. Rows that do not fit on one sheet go on to the next."""
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        formats = {
            "heading": book.add_format({"bold": True, "bottom": 1}),
            "datetime": book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
            "date": book.add_format({"num_format": "yyyy-mm-dd"}),
        }
        remaining = iter(records)
        sample = list(islice(remaining, min(100, XLSX_ROWS_PER_SHEET)))
        widths = [
            min(60, 3 + max([len(name), *(len(cell_text(record[name])) for record in sample)])) for name in columns
        ]
        while True:
            sheet = book.add_worksheet()
            for column, (name, width) in enumerate(zip(columns, widths, strict=True)):
                sheet.set_column(column, column, width)
                sheet.write_string(0, column, name, formats["heading"])
            row = 0
            for row, record in enumerate(islice(chain(sample, remaining), XLSX_ROWS_PER_SHEET), 1):
                for column, value in enumerate(map(record.get, columns)):
                    if value is not None:
                        _write_cell(sheet, row, column, value, formats)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, row, len(columns) - 1)
            if not (sample := list(islice(remaining, 1))):
                return


def cell_text(value: object) -> str:
    """A value as a cell's text. Times lose their offset, which a spreadsheet cannot hold."""
    if isinstance(value, str):
        return value
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")[:19]
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(value)


def _json_time(value: date) -> str:
    return value.isoformat(timespec="seconds") if isinstance(value, datetime) else value.isoformat()


def _csv_lines(rows: Iterable[Iterable[str]]) -> bytes:
    return "\r\n".join([*map(",".join, rows), ""]).encode()


def _csv_cell(value: object) -> str:
    text = cell_text(value)
    if not text[:1].isalnum() or ";" in text:
        text = _FORMULA_START.sub("'", text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _write_cell(sheet: Any, row: int, column: int, value: object, formats: dict[str, Any]) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float):
        sheet.write_number(row, column, value)
    elif isinstance(value, datetime):
        sheet.write_datetime(row, column, value.replace(tzinfo=None, microsecond=0), formats["datetime"])
    elif isinstance(value, date):
        sheet.write_datetime(row, column, value, formats["date"])
    elif (text := cell_text(value)).startswith("<r>"):
        # XlsxWriter would take this for its own rich-text markup, and leave it unescaped.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    elif text:
        sheet.write_string(row, column, text)
