"""Reads a lab's table of its films and their flaws, with a row for each flaw."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from weldwatch.domain import Box, Kind
from weldwatch.errors import InputError
from weldwatch.welds.cell_text import check_computed, clean_text
from weldwatch.welds.cells import decimal_mark_shown, is_blank, read_number
from weldwatch.welds.sheets import HEADER_WITHIN_ROWS, Sheet, read_bytes, read_sheets

COLUMNS = ("file", "kind", *Box._fields)


@dataclass(frozen=True)
class LabelledFlaw:
    kind: Kind
    box: Box
    page: int = 1


def read_labels(table: Path) -> dict[Path, list[LabelledFlaw]]:
    """Reads the flaws of each film. Files are relative to the table, and a file alone in its row is a sound film."""
    data = read_bytes(table)
    try:
        rows = [row for sheet in read_sheets(data, None, _heading_count) for row in _rows(sheet)]
    except InputError as error:
        raise InputError(f"{table}: {error}") from None
    decimal_mark = decimal_mark_shown(row[name] for _, row in rows for name in Box._fields)
    films: dict[Path, list[LabelledFlaw]] = {}
    for place, row in rows:
        try:
            for cell in row.values():
                check_computed(cell)
            flaws = films.setdefault(_film(table.parent, row["file"]), [])
            if not all(is_blank(row[name]) for name in COLUMNS[1:]):
                flaws.append(LabelledFlaw(_kind(row["kind"]), _box(row, decimal_mark)))
        except ValueError as error:
            raise InputError(f"{table}, {place}: {error}") from None
    if not films:
        raise InputError(f"{table} lists no films under the headings {', '.join(COLUMNS)}")
    return films


def _headings(row: Sequence[str]) -> list[str]:
    return [re.sub(r"\W+(?:px|pixels)\W*$", "", cell.strip().casefold()) for cell in row]


def _heading_count(row: Sequence[str]) -> int:
    return len(set(_headings(row)) & set(COLUMNS))


def _rows(sheet: Sheet) -> Iterator[tuple[str, dict[str, str]]]:
    """Yields the place and the cells of each row under the headings. A sheet of notes has none."""
    top = list(islice(sheet.rows, HEADER_WITHIN_ROWS))
    titles = max(top, key=_heading_count, default=[])
    if _heading_count(titles) < 2:
        return
    at, headings = top.index(titles), _headings(titles)
    for name in COLUMNS:
        if headings.count(name) != 1:
            count = "more than one" if name in headings else "no"
            raise InputError(f"{sheet.place(at + 1)} has {count} column {name!r}: it must name {', '.join(COLUMNS)}")
    for number, cells in enumerate([*top[at + 1 :], *sheet.rows], at + 2):
        if any(cells) and cells != titles:
            row = dict(zip(headings, cells, strict=False))
            yield sheet.place(number), {name: row.get(name, "") for name in COLUMNS}


def _film(folder: Path, name: str) -> Path:
    film = folder / name
    if film.is_file():
        return film
    # The cell's text has been tidied, while the file's name may have accents as macOS writes them, or odd spaces.
    alike = [each for each in film.parent.glob("*") if clean_text(each.name) == film.name and each.is_file()]
    if len(alike) != 1:
        raise ValueError(f"there is no file {name!r} beside the table")
    return alike[0]


def _kind(cell: str) -> Kind:
    name = re.sub(r"[\s-]+", "_", cell.lower())
    if name not in list(Kind):
        raise ValueError(f"{cell!r} is not a kind of flaw; use one of {', '.join(Kind)}")
    return Kind(name)


def _box(row: dict[str, str], decimal_mark: str | None) -> Box:
    rule = "x, y, width and height must be whole pixels, and the last two above 0"
    try:
        numbers = [read_number(row[name], decimal_mark) for name in Box._fields]
    except ValueError as error:
        raise ValueError(f"{rule}, but {error}") from None
    if not all(number.is_integer() for number in numbers) or 0 in numbers[2:]:
        raise ValueError(rule)
    return Box(*map(int, numbers))
