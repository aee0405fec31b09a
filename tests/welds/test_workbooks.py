import io
from datetime import date, time

import pytest
import xlsxwriter

from support.workbooks import ods, rewritten, saved, saved_as_strict, saved_as_xls, workbook
from weldwatch.errors import InputError
from weldwatch.welds import sheets
from weldwatch.welds.cell_text import formatted_text, unrounded_text
from weldwatch.welds.log import parse_log

SAVERS = [saved, saved_as_strict, saved_as_xls]


def summary(data):
    return [(w.label, w.welders, w.thickness_mm, w.length_mm, w.welded_on) for w in parse_log(data).welds]


def formatted_log():
    rows = [
        [None, None, None, "Dimensions (in)"],
        ["Line", "Joint", "Welder", "OD", "Thickness", "Weld length", "Date"],
        ["L-1", (14, '"J-"000'), (7, '"W-"00'), 24, 1.25, None, date(2026, 3, 4)],
        [None, (1.1, "0.00"), ("8", '"W-"@'), None, (12.7, '0" mm"'), (1219.2, "#,##0")],
    ]
    book = workbook(Welds=rows, Old=[["Joint"], ["J-99"]])
    book["Old"].sheet_state = "hidden"
    for cells in ("D1:E1", "A3:A4"):
        book["Welds"].merge_cells(cells)
    return book


FORMATTED_WELDS = [
    ("L-1 J-014", ("W-07",), 31.75, 1915.1, date(2026, 3, 4)),
    ("L-1 1.10", ("W-8",), 12.7, 1219.2, None),
]


@pytest.mark.parametrize("save", SAVERS)
def test_a_workbook_is_read_as_it_is_shown(save):
    assert summary(save(formatted_log())) == FORMATTED_WELDS


def row(*cells, repeated=1):
    return f'<table:table-row table:number-rows-repeated="{repeated}">{"".join(cells)}</table:table-row>'


def cell(shown, attributes='office:value-type="string"', comment=""):
    return f"<table:table-cell {attributes}>{comment}<text:p>{shown}</text:p></table:table-cell>"


def number(value, shown):
    return cell(shown, f'office:value-type="float" office:value="{value}"')


def empty(count=1):
    return f'<table:table-cell table:number-columns-repeated="{count}"/>'


def table(*rows, style="shown"):
    return f'<table:table table:name="{style}" table:style-name="{style}">{"".join(rows)}</table:table>'


def test_an_ods_workbook_is_read_as_it_is_shown():
    covered = "<table:covered-table-cell/>"
    comment = "<office:annotation><text:p>Check this</text:p></office:annotation>"
    welds = table(
        row(empty(3), cell("Dimensions (in)", 'table:number-columns-spanned="2"'), covered),
        row(*map(cell, ["Line", "Joint", "Welder", "OD", "Thickness", "Weld<text:s/>length", "Date"])),
        row(
            cell("L-1", 'table:number-rows-spanned="2"', comment),
            *(number(14, "J-014"), number(7, "W-07"), number(24, "24"), number(1.25, "1,25"), empty()),
            cell("04.03.26", 'office:value-type="date" office:date-value="2026-03-04"'),
        ),
        row(
            *(covered, number(1.1, "1,10"), cell("W-<text:span>8</text:span>"), empty()),
            *(number(12.7, "13 mm"), number(1219.2, "1.219"), empty(16000)),
        ),
        row(empty(16384), repeated=1_048_000),
    )
    assert summary(ods(welds + table(row(cell("Joint")), row(cell("J-99")), style="hidden"))) == FORMATTED_WELDS


def test_repeated_ods_rows_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 100)
    with pytest.raises(InputError, match="over 100 rows"):
        parse_log(ods(table(row(cell("Joint")), row(cell("J-1"), repeated=10**12))))


SHOWN = [
    (1.25, '0.000\\"', '1,250"', '1.250"'),
    (1.25, '0.0 "in"', "1.3 in", "1.25 in"),
    (1.25, "# ?/?", "1 1/4", "1 1/4"),
    (0.375, '#\\ ??/16\\"', '6/16"', '3/8"'),
    (14, '"J-"000', "J-014", "J-014"),
    (14, '"L1-"General', "L1-14", "L1-14"),
    (12345, "00\\-000", "12-345", "12-345"),
    (7, '[<10]"A"0;"B"0', "A7", "A7"),
    (17, '[<10]"A"0;"B"0', "B17", "B17"),
    (1219.2, '_(* #,##0.00_);_(* \\(#,##0.00\\);_(* "-"??_);_(@_)', "1 219,20", "1219.20"),
    (1219, "[Blue]#,##0", "1,219", "1219"),
    (12.7, "0", "13", "12.7"),
    (0.1 + 0.2, "General", "0,3", "0.3"),
    (0.5, "0%", "50%", "50%"),
    (0, '0;-0;"-"', "-", "-"),
    (-3, "0;(0)", "(3)", "-3"),
    (123456, "0.00E+00", "1.23E+05", "123456"),
]


@pytest.mark.parametrize(("value", "number_format", "shown", "text"), SHOWN)
def test_a_number_keeps_what_its_format_adds_and_all_its_digits(value, number_format, shown, text):
    assert (formatted_text(value, number_format), unrounded_text(value, shown)) == (text, text)


def test_a_format_may_scale_its_number():
    assert formatted_text(1219, '0.000," m"') == "1.219 m"


@pytest.mark.parametrize("save", SAVERS)
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["J-1", (1.25, "# ?/?")], "Thickness: '1 1/4' looks like inches"),
        ([time(1, 2), 10], "Joint: .* turned it into the date"),
    ],
)
def test_a_cell_whose_format_leaves_a_doubt_is_refused(save, cells, message):
    with pytest.raises(InputError, match=f"row 2 of 'A', {message}"):
        parse_log(save(workbook(A=[["Joint", "Thickness"], cells])))


def by_xlsxwriter(*cells):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Joint", "Thickness"])
        sheet.write_row(1, 0, cells)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "heading"),
    [
        (saved(workbook(A=[["Joint", "Thickness"], ["J-1", "=25.4/2"]])), "Thickness"),
        (saved(workbook(A=[["Joint", "Thickness"], ['="J"&2']])), "Joint"),
        (by_xlsxwriter('="J"&2', 10), "Joint"),
        (ods(table(row(cell("Joint")), row('<table:table-cell table:formula="of:=1+1"/>'))), "Joint"),
    ],
    ids=["size", "whole row", "zero for a result", "ods"],
)
def test_a_formula_with_no_result_is_refused(data, heading):
    with pytest.raises(InputError, match=f"row 2 of .*, {heading}: it is a formula with no saved result"):
        parse_log(data)


def test_formulas_with_results_and_those_that_are_not_read_do_no_harm():
    rows = [["Joint", "Thickness", "Welder", "Cost"], ["J-1", "=25.4/2", '=""', "=1+1"], ["Total", "=SUM(B2:B2)"]]
    results = {"25.4/2</f><v />": "25.4/2</f><v>12.7</v>", '<c r="C2">': '<c r="C2" t="str">'}
    assert summary(rewritten(saved(workbook(A=rows)), results)) == [("J-1", (), 12.7, None, None)]


@pytest.mark.parametrize("data", [saved_as_xls(formatted_log()), ods(table(row(cell("Joint"))))], ids=["xls", "ods"])
def test_a_workbook_that_is_cut_short_is_refused(data):
    with pytest.raises(InputError, match="not a sound"):
        parse_log(data[: len(data) // 2])
