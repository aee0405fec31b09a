"""A lab's own truth about its films, from a table with a row for each flaw."""

import csv
from dataclasses import dataclass
from pathlib import Path

from weldwatch.domain import Box, Kind
from weldwatch.errors import InputError

COLUMNS = ("file", "kind", *Box._fields)


@dataclass(frozen=True)
class LabelledFlaw:
    kind: Kind
    box: Box
    page: int = 1


def read_labels(table: Path) -> dict[Path, list[LabelledFlaw]]:
    """Files are relative to the table. A row with a file and nothing else marks a sound film."""
    try:
        lines = table.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{table} is not UTF-8 text: save it as CSV UTF-8") from None
    delimiter = max(",;\t", key="".join(lines[:1]).count)
    rows = csv.reader(lines, delimiter=delimiter)
    headings = [heading.strip().lower() for heading in next(rows, [])]
    if missing := [name for name in COLUMNS if name not in headings]:
        raise InputError(f"{table} has no column {missing[0]!r}: its first row must name {', '.join(COLUMNS)}")
    films: dict[Path, list[LabelledFlaw]] = {}
    for number, cells in enumerate(rows, start=2):
        row = dict.fromkeys(COLUMNS, "") | dict(zip(headings, map(str.strip, cells), strict=False))
        if not any(row.values()):
            continue
        film = table.parent / row["file"]
        if not film.is_file():
            raise InputError(f"{table}, row {number}: there is no file {row['file']!r} beside the table")
        films.setdefault(film, [])
        if any(row[name] for name in COLUMNS[1:]):
            films[film].append(_flaw(row, f"{table}, row {number}"))
    if not films:
        raise InputError(f"{table} lists no films")
    return films


def _flaw(row: dict[str, str], where: str) -> LabelledFlaw:
    kind = row["kind"].lower().replace(" ", "_")
    if kind not in list(Kind):
        raise InputError(f"{where}: {row['kind']!r} is not a kind of flaw; use one of {', '.join(Kind)}")
    numbers = [row[name] for name in Box._fields]
    if not all(number.isdecimal() for number in numbers) or 0 in map(int, numbers[2:]):
        raise InputError(f"{where}: x, y, width and height must be whole pixels, and the last two above 0")
    return LabelledFlaw(Kind(kind), Box(*map(int, numbers)))
