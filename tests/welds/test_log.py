import unicodedata
from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.workbooks import saved, workbook
from weldwatch.errors import InputError
from weldwatch.welds import sheets, workbooks
from weldwatch.welds.dates import DateOrder
from weldwatch.welds.headings import LogField
from weldwatch.welds.log import parse_log
from weldwatch.welds.weld import Weld

PLAIN = """Line,Joint,Welder,Thickness,Diameter,Date,Material
L-1,J-1,W-07,12.7,6",2026-03-04,geglüht
L-1,007,W-12,8,2",2026-03-25,
"""
WELDS = [
    Weld(
        line="L-1",
        joint="J-1",
        welders=("W-07",),
        thickness_mm=12.7,
        diameter='6"',
        length_mm=528.7,
        welded_on=date(2026, 3, 4),
        material="geglüht",
    ),
    Weld(
        line="L-1",
        joint="007",
        welders=("W-12",),
        thickness_mm=8,
        diameter='2"',
        length_mm=189.4,
        welded_on=date(2026, 3, 25),
    ),
]
HEADINGS = PLAIN.partition("\n")[0]


def dated(first, second):
    return PLAIN.replace("2026-03-04", first).replace("2026-03-25", second)


def read(text, **options):
    return parse_log(text if isinstance(text, bytes) else text.encode(), **options).welds


SPELLINGS = {
    "plain": PLAIN,
    "german excel": dated("04.03.2026", "25.03.2026").replace(",", ";").replace("12.7", "12,7").encode("cp1252"),
    "utf-8 mark": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "macos": unicodedata.normalize("NFD", PLAIN).replace("\n", "\r"),
    "title and total": f"sep=,\nWeld log, all lines\nJoint,all\n\n{PLAIN},,,\nTotal,2,,20.7\nPrinted by the office\n",
    "repeated headings": PLAIN.replace("L-1,007", f"{HEADINGS}\nL-1,007"),
    "other headings": PLAIN.replace(HEADINGS, "LINE NO., Weld #,Welder ID,Wall_Thickness_mm,Dia,Date Welded,Grade"),
    "units row": PLAIN.replace(HEADINGS, f"{HEADINGS}\n,,,(in),,,").replace("12.7", "0.5").replace(",8,", ",8 mm,"),
    "fraction": PLAIN.replace("12.7", '1/2"'),
    "kept as text": PLAIN.replace("007", '"=""007"""'),
    "pasted": PLAIN.replace("J-1", "\u200bJ-1\u00a0").replace("W-07", "\x1b[32mW-07\x1b[0m\x00"),
    "month first": dated("3/4/26 14:05", "3/25/26"),
    "mixed dates": dated("4-Mar-26", "46106"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_log_reads_the_same_however_it_was_saved(spelling):
    assert read(SPELLINGS[spelling]) == WELDS


def test_a_workbook_with_a_cover_merged_cells_and_formatted_numbers():
    rows = [
        ["Line", "Joint", "Welder", None, "Thickness", "Diameter", "Date", "Material"],
        [None, None, "Root", "Cap"],
        ["L-1", "J-1", "W-07", "W-07", 12.7, '6"', date(2026, 3, 4), "geglüht"],
        [None, 7, None, "W-12", 8, '2"', "25 March 2026"],
    ]
    book = workbook(Cover=[["Weld log"]], Welds=rows, Old=[["Joint"], ["J-99"]])
    book["Old"].sheet_state = "hidden"
    for cells in ("A3:A4", "C1:D1", "B1:B2"):
        book["Welds"].merge_cells(cells)
    book["Welds"]["B4"].number_format = "000"
    assert read(saved(book)) == [replace(WELDS[0], root_welders=("W-07",)), WELDS[1]]


@pytest.mark.parametrize(
    "text",
    [
        "Joint,Root welder,Cap welder,Lot No.,RT %\nJ-1,W-1,W-2,7,5",
        "Joint;Welder (root);Welder (cap);NDT lot;% RT\nJ-1;W-1;W-2;7;5,0 %",
        "Joint,Pass,Welder,Lot,RT extent (%)\nJ-1,Root,W-1,7,0.05\nJ-1,Cap,W-2,7,RT 5%",
    ],
)
def test_a_log_names_the_root_welder_the_lot_and_its_share(text):
    assert read(text) == [Weld(joint="J-1", welders=("W-1", "W-2"), root_welders=("W-1",), lot="7", rt_percent=5)]


def test_a_share_that_is_no_number_is_named_and_exempts_no_joint():
    log = parse_log(b"Joint,RT %\nJ-1,spot\nJ-2,1\nJ-3,500")
    assert [(weld.rt_percent, weld.lot_key) for weld in log.welds] == [(None, None), (100, None), (None, None)]
    assert log.gaps == [f"RT % is left empty where it says {each}" for each in ("'spot': row 2", "'500': row 4")]


def test_rows_for_passes_and_repairs_make_one_weld():
    (weld,) = read(
        "Weld No,Joint,Suffix,Welder,Welder name,Thk,Process,Standard,Quality level\n"
        "J-1,BW,,W-07,x,10,GTAW,ISO 5817,B\nj1,BW,,w07/W-12,x,10.0,SMAW,ISO 5817,B\n"
        "J-1,BW,R01,W-20,x,4\nJ-1RW1RS1,BW,,W-21,x\nJ-1,BW,RS,W-07,x\n"
    )
    assert (weld.joint, weld.welders, weld.repairs) == ("J-1", ("W-07", "W-12"), {"R1": ("W-20",), "RW": ("W-21",)})
    assert (weld.thickness_mm, weld.process, weld.code) == (10, "GTAW, SMAW", "ISO 5817 B")
    assert [weld.welders_at(each) for each in ("RS", "R1RS", "R2")] == [weld.welders, ("W-20",), weld.welders]


def test_a_project_called_total_is_not_a_total():
    assert [weld.label for weld in read("Project,Joint,Welder\nTotal,1,W-07\nTotal,1,")] == ["Total 1"]


def test_a_count_of_repairs_does_not_take_a_weld_from_its_welder():
    first, second = read("Joint,Welder,Repair\nJ-1,W-1,1\nJ-2,W-2,0\nJ-2,W-3,1\n")
    assert (first.welders, second.welders, second.repairs) == (("W-1",), ("W-2",), {"R1": ("W-3",)})


@pytest.mark.parametrize(
    ("cell", "welders"),
    [("W1, W2", 2), ("W-07 W-12", 2), ("AB/CD", 2), ("12+14", 2), ("W/07", 1), ("Surname, Name", 1), ("n/a", 0)],
)
def test_welders_in_one_cell(cell, welders):
    assert len(read(f'Joint,Welder\nJ-1,"{cell}"')[0].welders) == welders


@pytest.mark.parametrize(
    ("heading", "cell", "length"),
    [("NPS", "1½", 151.7), ("Size", "DN50", 189.4), ("OD", "168.3", 528.7), ("Dia", "8", 688.3), ("Dia", "24", None)],
)
def test_a_diameter_gives_the_length_only_where_its_unit_is_sure(heading, cell, length):
    assert read(f"Joint,Thickness,{heading}\nJ-1,5,{cell}")[0].length_mm == length


@pytest.mark.parametrize(
    "cell", ["1,219.2", "1.219,2", "1 219,2", "1\u00a0219,2", "1\u202f219.2", "1'219.2", "1219,20", "1,219.2 mm"]
)
def test_thousands_may_be_set_apart(cell):
    first, second = read(f"Joint;Weld length;OD\nJ-1;{cell};\nJ-2;;{cell}")
    assert (first.length_mm, second.length_mm) == (1219.2, 3830.2)


@given(st.integers(100, 999_999), st.sampled_from([",.", ".,", " ,", " .", "'."]))
def test_any_length_with_both_separators_is_read(tenths, marks):
    cell = f"{tenths / 10:,.1f}".translate(str.maketrans(",.", marks))
    assert read(f"Joint;Weld length\nJ-1;{cell}")[0].length_mm == tenths / 10


@pytest.mark.parametrize(
    ("row", "length"),
    [
        ("12.7;1,200;", 1200),
        ("12,7;1.200;", 1200),
        ("12,7;528,700;", 528.7),
        ("12.7;;1,219", 3829.6),
        ("12,7;;1.219", 3829.6),
        ("12;;1 219", 3829.6),
        ("12;;6.625", 528.7),
        ("12;;168,275", 528.7),
        ('12;;"1,250 in"', 132.6),
    ],
)
def test_three_digits_after_a_mark_are_read_by_the_other_sizes_and_by_what_is_possible(row, length):
    assert read(f"Joint;Thickness;Weld length;OD\nJ-1;{row}")[0].length_mm == length


@pytest.mark.parametrize("cell", ["1-Mar", "Mar-45", "1-Feb-03", "01. Mrz", "3/1/2026", "01.03.2026", "2026-03-01"])
def test_a_joint_that_was_turned_into_a_date_is_refused(cell):
    with pytest.raises(InputError, match=r"row 3, Joint: .* turned it into the date"):
        read(f"Joint\nJ-1\n{cell}")


@pytest.mark.parametrize("name", ["SEP-01", "1-3", "1.2.3", "1-2-2003", "Marine-12"])
def test_a_name_that_only_resembles_a_date_is_kept(name):
    assert read(f"Project,Joint\nMar-26,{name}")[0].label == f"Mar-26 {name}"


@pytest.mark.parametrize(
    ("top", "thickness"),
    [
        (",Dimensions (in),\nJoint,OD,Thickness", 31.75),
        ("Joint,Dimensions (in),\n,OD,Thickness", 31.75),
        ("All dimensions in inches\n\nJoint,OD,Thickness", 31.75),
        ("Units: in\nJoint,OD,Thickness", 31.75),
        (",,inch\nJoint,OD,Thickness", 31.75),
        ("All dimensions in inches\nJoint,OD,Thickness (mm)", 1.25),
        ("Tie-in\nJoint,OD,Thickness", 1.25),
        ("Log of the 24 inch line\nJoint,OD,Thickness", 1.25),
        (',,"Gary, IN"\nJoint,OD,Thickness', 1.25),
        (",,Pipe size (in),24\n\nJoint,OD,Thickness", 1.25),
    ],
)
def test_a_unit_above_the_headings_counts_only_where_it_is_one(top, thickness):
    assert read(f"{top}\nJ-1,24,1.25")[0].thickness_mm == thickness


def test_options_settle_what_the_file_does_not():
    assert read(dated("04/03/2026", "25/03/2026"), date_order=DateOrder.MDY)[0].welded_on == date(2026, 4, 3)
    (weld,) = read(
        "Шов;Сварщик\n1;Ж-1".encode("cp1251"),
        encoding="cp1251",
        columns={"шов": LogField.JOINT, "Сварщик": LogField.WELDER},
    )
    assert (weld.joint, weld.welders) == ("1", ("Ж-1",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (dated("03/04/2026", "2026-03-25"), "row 2, Date: '03/04/2026' could be day first or month first"),
        (dated("03/04/2026", "25/03/2026") + "L-1,J-3,,,,03/25/2026", "row 2, Date: .* could be day first"),
        (dated("2026-02-30", "March 2026"), "row 2, Date: .* not a date.*; row 3, Date: .* not a date"),
        ("\n\n" + PLAIN.replace("12.7", "thick"), "row 4, Thickness: 'thick' is not a size"),
        (PLAIN.replace("12.7", "0.375"), "row 2, Thickness: '0.375' looks like inches"),
        (PLAIN.replace("12.7", "12700"), "row 2, Thickness: .* not between"),
        (PLAIN.replace("12.7", "-3"), "row 2, Thickness"),
        ("Joint,Thickness\nJ-1,12,7", "row 2: it has more cells"),
        (PLAIN + ",,W-13", "row 4: it has no joint"),
        (PLAIN + "L-1,J-1,W-13,9", "row 4: joint 'J-1' has the thickness 9.0, but 12.7 in row 2"),
        (PLAIN.replace("W-12", '"W-12"x'), "row 3: a quotation mark"),
        (PLAIN.replace("geglüht", '"geglüht'), "row 2: it has more cells"),
        ('Joint,Weld length\nJ-1,"1,200"', "row 2, Weld length: '1,200' could be a decimal or thousands"),
        ('Joint,Weld length\nJ-1,"12,700"', "row 2, Weld length: .* decimal or thousands"),
        ("Joint,Thickness,Weld length\nJ-1,12.7,1.200", "row 2, Weld length: .* decimal or thousands"),
        ("Joint;OD\nJ-1;1.219", "row 2, OD: .* decimal or thousands"),
        ("Joint;Thickness;OD\nJ-1;12.7;1.219\nJ-2;12,7", "row 2, OD: .* decimal or thousands"),
        ("Joint;Weld length\nJ-1;1.219.2", "row 2, Weld length: .* not a number"),
        ("Joint,OD\nJ-1,2-Jan", "row 2, OD: .* turned it into the date"),
        ("Joint,Welder\nJ-1,1/2/2003", "row 2, Welder: .* turned it into the date"),
        (
            ",Pipe (in),\nJoint,OD,Thickness\nJ-1,24,12",
            "row 2: 'Pipe .in.' may or may not give the unit of 'Thickness'",
        ),
        ("Joint No,Weld No\n1,2", "both 'Joint No' and 'Weld No' could be the joint"),
        ("Naht,Dicke\n1,2", "no column is headed Joint"),
        (HEADINGS, "no welds"),
        (b"", "it is empty"),
        (b"\xd0\xcf\x11\xe0", "not a sound .xlsx, .xls or .ods workbook, or has a password"),
        ("<html><table><tr><td>Joint</td></tr></table></html>", "web page or XML"),
        (saved(workbook(A=[["Joint"], [date(2026, 1, 2)]])), "row 2 of 'A', Joint: .* turned it into the date"),
        (saved(workbook(A=[["Joint", "Welder"], [1, "W1"]], B=[["Joint", "Welder"], [1, "W2"]])), "add a Line column"),
        (saved(workbook(A=[["Joint"], [1]]))[:-99], "not a sound .xlsx"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_log_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_limits(tmp_path, monkeypatch):
    for name in ("MAX_ROWS", "MAX_FILE_BYTES"):
        monkeypatch.setattr(sheets, name, 2)
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 2)
    (tmp_path / "log.csv").write_text(PLAIN, encoding="utf-8")
    for attempt in (
        lambda: read(PLAIN),
        lambda: sheets.read_bytes(tmp_path / "log.csv"),
        lambda: read(saved(workbook())),
    ):
        with pytest.raises(InputError, match="split it"):
            attempt()


@given(st.lists(st.text('0123456789./-,;" \nJWRSinm:e', max_size=12), min_size=7, max_size=7))
def test_any_row_is_read_or_refused(cells):
    try:
        outcome = read(f"{PLAIN}{','.join(cells)}")[0].joint
    except InputError as error:
        outcome = str(error)
    assert outcome == "J-1" or outcome.startswith("row ")
