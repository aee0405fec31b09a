"""Reads a weld log: finds its headings, checks every row, and joins the rows of each weld."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any

from weldwatch.errors import InputError
from weldwatch.welds import cells
from weldwatch.welds.cell_text import DateCell, FormulaCell, check_computed
from weldwatch.welds.dates import DateOrder, order_shown, separator_of
from weldwatch.welds.headings import SIZE_FIELDS, Heading, LogField, choose_columns, read_headings, with_unit_from_above
from weldwatch.welds.rows import LogRow, join_rows
from weldwatch.welds.sheets import HEADER_WITHIN_ROWS, Sheet, read_sheets
from weldwatch.welds.weld import Weld
from weldwatch.welds.workbooks import MAX_COLUMNS

PROBLEMS_LISTED = 10
_PLACES_LISTED = 20
# A project is not among them, since it may well be named after a month.
_NEVER_DATES = (LogField.LINE, LogField.JOINT, LogField.WELDER, *SIZE_FIELDS)

_TOTAL = re.compile(r"(?:grand |sub ?)?(?:totals?|sum|count|end of \w+)\b(?![-_/]\w)", re.IGNORECASE)
_PROSE = re.compile(r"\S\s+\S+\s+\S|: |^#\s|^#[A-Za-z]{3}|^\W+$")


@dataclass(frozen=True, kw_only=True)
class WeldLog:
    welds: list[Weld]
    rows: int
    unread_columns: list[str]
    skipped: list[str]
    """Totals, notes and sheets that hold no weld."""
    placeholders: dict[tuple[str, str], list[str]]
    """The rows in which a word such as TBD stands for a value, by heading and word."""

    @property
    def gaps(self) -> list[str]:
        return [
            f"{heading} is left empty where it says {word!r}: {first_few(places)}"
            for (heading, word), places in self.placeholders.items()
        ]


@dataclass(frozen=True, kw_only=True)
class _Table:
    titles: list[str]
    columns: list[Heading]
    rows: list[tuple[int, list[str]]]

    def cells_of(self, *fields: LogField) -> Iterator[str]:
        columns = [each.column for each in self.columns if each.field in fields]
        return (row[column] for _, row in self.rows for column in columns if column < len(row))


def parse_log(
    data: bytes,
    *,
    columns: Mapping[str, LogField] = {},
    encoding: str | None = None,
    date_order: DateOrder | None = None,
) -> WeldLog:
    """Reads the welds in a log file. Raises InputError, which names the bad rows, unless every row is sound."""
    rows: list[LogRow] = []
    problems: list[str] = []
    skipped: list[str] = []
    placeholders: dict[tuple[str, str], list[str]] = {}
    unread: dict[str, None] = {}
    has_table = False
    for sheet in read_sheets(data, encoding, lambda row: _heading_count(row, columns)):
        table = _find_table(sheet, columns)
        if table is None:
            skipped.append(f"sheet {sheet.name!r}")
            continue
        has_table = True
        read = {heading.column for heading in table.columns}
        unread |= {title: None for column, title in enumerate(table.titles) if title and column not in read}
        rows += _read_rows(sheet, table, date_order, problems, skipped, placeholders)
    if not has_table:
        raise InputError(
            f"no column is headed Joint or Weld No in the first {HEADER_WITHIN_ROWS} rows: "
            'rename it, or name it with --column "Heading=joint"'
        )
    welds = join_rows(rows, problems)
    if problems:
        more = [f"and {len(problems) - PROBLEMS_LISTED} more"] if len(problems) > PROBLEMS_LISTED else []
        raise InputError("; ".join(problems[:PROBLEMS_LISTED] + more))
    if not welds:
        raise InputError("it has headings but no welds")
    return WeldLog(welds=welds, rows=len(rows), unread_columns=list(unread), skipped=skipped, placeholders=placeholders)


def first_few(places: Sequence[str]) -> str:
    more = len(places) - _PLACES_LISTED
    return ", ".join(places[:_PLACES_LISTED]) + (f" and {more} more" if more > 0 else "")


def _heading_count(row: Sequence[str], mapped: Mapping[str, LogField]) -> int:
    fields = {heading.field for heading in read_headings(row[:MAX_COLUMNS], mapped)}
    return len(fields) if LogField.JOINT in fields else 0


def _find_table(sheet: Sheet, mapped: Mapping[str, LogField]) -> _Table | None:
    top = list(islice(sheet.rows, HEADER_WITHIN_ROWS))
    counts = [_heading_count(row, mapped) for row in top]
    if not any(counts):
        return None
    at = counts.index(max(counts))
    titles, first = top[at], at + 1
    if first < len(top) and _continues_headings(titles, top[first], mapped):
        titles, first = _joined_headings(titles, top[first], mapped), first + 1
    try:
        chosen = choose_columns(read_headings(titles, mapped))
        columns = [with_unit_from_above(heading, top[: first - 1], sheet.merged) for heading in chosen]
    except ValueError as error:
        raise InputError(f"{sheet.place(at + 1)}: {error}") from None
    numbered = enumerate(chain(top[first:], sheet.rows), first + 1)
    # A printed log repeats its titles and headings on each page.
    rows = [(number, row) for number, row in numbered if any(row) and row not in top[:first]]
    return _Table(titles=titles, columns=columns, rows=rows)


def _continues_headings(titles: list[str], below: list[str], mapped: Mapping[str, LogField]) -> bool:
    """Tells whether a row is a second row of headings, such as units, or Root and Cap under Welder."""
    joint = next(each.column for each in read_headings(titles, mapped) if each.field is LogField.JOINT)
    under_joint = below[joint] if joint < len(below) else ""
    has_no_joint = under_joint.casefold().strip(".") in (
        "",
        "-",
        "no",
        "id",
        "number",
        titles[joint].casefold().strip("."),
    )
    return has_no_joint and any(below) and not any(re.search(r"\d", cell) for cell in below)


def _joined_headings(titles: list[str], below: list[str], mapped: Mapping[str, LogField]) -> list[str]:
    joined, above = [], ""
    for title, subtitle in zip_longest(titles, below, fillvalue=""):
        above = title or above
        choices = [f"{above} {subtitle}", title, subtitle] if subtitle and subtitle != title else [title]
        joined.append(next((each for each in choices if read_headings([each], mapped)), choices[0]))
    return joined


def _read_rows(
    sheet: Sheet,
    table: _Table,
    order: DateOrder | None,
    problems: list[str],
    skipped: list[str],
    placeholders: dict[tuple[str, str], list[str]],
) -> Iterator[LogRow]:
    shown = order_shown(table.cells_of(LogField.DATE))
    decimal_mark = cells.decimal_mark_shown(table.cells_of(*SIZE_FIELDS))
    for number, row in table.rows:
        place = sheet.place(number)
        filled = [
            (each, row[each.column])
            for each in table.columns
            if each.column < len(row) and not cells.is_blank(row[each.column])
        ]
        joint = next((cell for each, cell in filled if each.field is LogField.JOINT), None)
        if not isinstance(joint, FormulaCell) and _is_remark(row, joint, len(table.titles)):
            skipped.append(place)
        elif joint is None:
            if any(each.field not in (LogField.PROJECT, LogField.LINE) for each, _ in filled):
                problems.append(f"{place}: it has no joint")
        elif sheet.name is None and any(row[len(table.titles) :]):
            problems.append(f"{place}: it has more cells than there are headings; quote text that holds a comma")
        else:
            for placeholder in _placeholders(table, row):
                placeholders.setdefault(placeholder, []).append(place)
            values: dict[LogField, Any] = {LogField.WELDER: [], LogField.ROOT_WELDER: []}
            for heading, cell in filled:
                try:
                    value = _value(heading, cell, order or shown.get(separator_of(cell)), decimal_mark)
                except ValueError as error:
                    problems.append(f"{place}, {' '.join(heading.text.split())}: {error}")
                    break
                if heading.field is LogField.WELDER:
                    values[LogField.WELDER] += value
                    values[LogField.ROOT_WELDER] += value * heading.is_root
                elif value is not None:
                    values[heading.field] = value
            else:
                yield LogRow(sheet=sheet.name, place=place, values=values)


def _placeholders(table: _Table, row: list[str]) -> Iterator[tuple[str, str]]:
    for each in table.columns:
        cell = row[each.column] if each.column < len(row) else ""
        # With no share, every joint is owed its films, so an unknown word there hides nothing.
        is_unknown = each.field is LogField.RT_PERCENT and not cells.is_blank(cell) and cells.read_percent(cell) is None
        # Most welds have no repair, so "none" is a full answer there.
        if is_unknown or (each.field is not LogField.REPAIR and cells.is_placeholder(cell)):
            yield " ".join(each.text.split()), cell


def _is_remark(row: list[str], joint: str | None, width: int) -> bool:
    """Tells whether a row is a total or a note. A lone welder is neither: that row has lost its joint."""
    filled = [cell for cell in row if cell]
    # A project may be called Total, so beside a joint only the bare word and numbers count as one.
    are_sums = _TOTAL.fullmatch(filled[0].rstrip(":")) and not re.search(r"[^\W\d]", "".join(filled[1:]))
    if are_sums or _TOTAL.match(joint or filled[0]):
        return True
    is_alone = (len(filled) == 1 or len(row) < width / 2) and joint in (None, filled[0]) and width > 1
    return is_alone and _PROSE.search(filled[0]) is not None


def _value(heading: Heading, cell: str, order: DateOrder | None, decimal_mark: str | None) -> Any:
    check_computed(cell)
    if heading.field in _NEVER_DATES or (isinstance(cell, DateCell) and heading.field is LogField.PROJECT):
        cells.check_not_a_date(cell)
    match heading.field:
        case LogField.PROJECT | LogField.LINE | LogField.JOINT:
            return cells.read_name(cell)
        case LogField.WELDER:
            return cells.read_welders(cell)
        case LogField.REPAIR:
            return cells.read_suffix(cell), cell[0].isdecimal()
        case LogField.THICKNESS:
            return cells.read_thickness(cell, heading.unit)
        case LogField.LENGTH:
            return cells.read_length(cell, heading.unit, decimal_mark)
        case LogField.WIDTH:
            return cells.read_width(cell, heading.unit)
        case LogField.DIAMETER:
            return cells.read_diameter(cell, heading.unit, decimal_mark)
        case LogField.RT_PERCENT:
            return cells.read_percent(cell)
        case LogField.LOT:
            return cells.read_name(cell)
        case LogField.DATE:
            return cells.read_day(cell, order)
        case _:
            return " ".join(cell.split())
