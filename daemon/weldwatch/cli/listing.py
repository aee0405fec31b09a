"""Prints records as a table, JSON, CSV or XLSX."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import typer

from weldwatch.errors import InputError

Record = dict[str, Any]
TableColumns = Mapping[str, Callable[[Record], object]]


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    XLSX = "xlsx"


FormatOption = Annotated[
    Format | None,
    typer.Option("--format", case_sensitive=False, help="Default: by the ending of --output, or else table."),
]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", dir_okay=False, readable=False, help="Write to this file."),
]


@dataclass(frozen=True)
class Listing:
    format: Format
    file: Path | None = None

    @staticmethod
    def chosen(format_: Format | None, file: Path | None) -> "Listing":
        endings = {f".{each}": each for each in Format}
        format_ = format_ or endings.get(file.suffix.lower() if file else "", Format.TABLE)
        if format_ is Format.XLSX and file is None and sys.stdout.isatty():
            raise InputError("a workbook cannot be shown here: add --output FILE.xlsx")
        return Listing(format_, file)

    def write(
        self, records: Iterable[Record], columns: Sequence[str], table: TableColumns, limit: int | None = None
    ) -> None:
        remaining = iter(records)
        shown = islice(remaining, min(limit, sys.maxsize)) if limit else records
        if self.file is None:
            self._write_out(shown, columns, table)
        elif self.file.exists() and not self.file.is_file():
            with self.file.open("wb") as device:
                self._write(device, shown, columns, table)
        else:
            self._replace(self.file.resolve(), shown, columns, table)
        if limit and next(remaining, None):
            print(f"These are the first {limit}. For all, add --limit 0.", file=sys.stderr)

    def _write_out(self, records: Iterable[Record], columns: Sequence[str], table: TableColumns) -> None:
        from weldwatch.history.export import export_chunks

        if self.format is Format.TABLE:
            sys.stdout.write(table_text(records, table))
        elif self.format is Format.CSV and sys.stdout.isatty():
            for chunk in export_chunks(self.format, columns, records):
                print(*map(printable, chunk.decode("utf-8-sig").split("\r\n")[:-1]), sep="\n")
        else:
            sys.stdout.flush()
            self._write(sys.stdout.buffer, records, columns, table)

    def _replace(self, file: Path, records: Iterable[Record], columns: Sequence[str], table: TableColumns) -> None:
        """An export that fails half-way leaves the earlier file, not a shorter list that looks whole."""
        partial = file.with_name(f".{os.getpid()}-{file.name}")
        try:
            with partial.open("wb") as out:
                if file.exists():
                    shutil.copymode(file, partial)
                self._write(out, records, columns, table)
            partial.replace(file)
        except OSError as error:
            raise InputError(f"{file} cannot be written: {error.strerror}") from None
        finally:
            partial.unlink(missing_ok=True)

    def _write(self, out: BinaryIO, records: Iterable[Record], columns: Sequence[str], table: TableColumns) -> None:
        from weldwatch.history.export import export_chunks
        from weldwatch.machine import usable_cores

        if self.format is Format.TABLE:
            out.write(table_text(records, table).encode())
        else:
            out.writelines(export_chunks(self.format, columns, records, usable_cores()))


def table_text(records: Iterable[Record], columns: TableColumns) -> str:
    """Nothing is cut short or wrapped, so each row is one line. Empty columns are left out."""
    from rich.cells import cell_len

    from weldwatch.history.export import cell_text

    rows = [[printable(cell_text(cell(record))) for cell in columns.values()] for record in records]
    if not rows:
        return "Nothing matches.\n"
    padded = []
    for heading, *cells in zip(columns, *rows, strict=True):
        if any(cells):
            width = max(map(cell_len, (heading, *cells)))
            padded.append([text + " " * (width - cell_len(text)) for text in (heading, *cells)])
    return "".join("  ".join(line).rstrip() + "\n" for line in zip(*padded, strict=True))


def printable(text: str) -> str:
    """A file name can hold line breaks, and codes that a terminal would obey."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
