import csv
import io
import json
import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from support.installations import command_line
from support.weld_records import found
from weldwatch.api import GroupBy, History, HistoryFilter, Kind
from weldwatch.history import export

HOSTILE = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1", "a;=1+1", 'two\nlines, "quoted"', "<r>&<b></r>", "{=1}"]


@pytest.fixture
def weldwatch(sqlite_records, monkeypatch, capsys):
    sqlite_records.log("Joint,Welder,Thickness,Code", "J-1,=W7,10,ISO 5817 B", "J-2,W-12,10,ISO 5817 B")
    sqlite_records.film("J-1_Süd\x1b[2J\n.jpg", found(Kind.CRACK, 12), found(Kind.PORE, 1, 200, confidence=0.6))
    sqlite_records.film("IMG_1.jpg", found(Kind.SLAG, 5), hours=-48, pixel=None)
    sqlite_records.seen("notes.txt", state="ignored")
    return command_line(monkeypatch, capsys)


def test_json_is_one_array_with_the_promised_fields(weldwatch):
    (row,) = json.loads(weldwatch("query", "--format", "json", "--welder", "=W7", "--min-confidence", "0.8")[1])
    assert (
        row.items()
        >= {
            "path": "/share/J-1_Süd\x1b[2J\n.jpg",
            "digitized_at": "2026-03-25T13:00:00+01:00",
            "kind": "crack",
            "iso_6520": "100",
            "confidence": 0.9,
            "box": [200, 200, 240, 10],
            "length_mm": 12,
            "width_mm": 0.5,
            "advice": "exceeds",
            "limit": 0,
        }.items()
    )
    assert json.loads(weldwatch("query", "--format", "json", "--class", "undercut")[1]) == []
    films = json.loads(weldwatch("films", "--format", "json", "--date", "2026-03-25", "--shift", "morning")[1])
    assert [(film["state"], film["status"]) for film in films] == [("ignored", None), ("inspected", "suspect")]


def test_a_table_has_one_harmless_line_for_each_row(weldwatch):
    _, table, note = weldwatch("query", "--limit", "2")
    assert len(table.splitlines()) == 3
    assert r"J-1_Süd\x1b[2J\n.jpg" in table
    assert "Pore diameter: 1 mm, limit 2 mm; ISO 5817 B, unverified" in table
    assert "--limit 0" in note
    assert "100 x 10 px" in weldwatch("query", "--unmatched")[1]
    assert weldwatch("query", "--group-by", "welder")[1].splitlines()[1].split() == ["=W7", "2", "1", "0", "1"]


def test_exports_open_with_their_types(weldwatch, tmp_path):
    for name in ("all.csv", "all.xlsx"):
        assert weldwatch("query", "-o", tmp_path / name)[0] == 0
    raw = (tmp_path / "all.csv").read_bytes()
    rows = list(csv.DictReader(io.StringIO(raw.decode("utf-8-sig"), newline="")))
    assert raw.startswith(b"\xef\xbb\xbf")
    assert [(row["welders"], row["length_mm"]) for row in rows] == [("'=W7", "12.0"), ("'=W7", "1.0"), ("", "")]
    headings, first, *_ = openpyxl.load_workbook(tmp_path / "all.xlsx").active.values
    cells = dict(zip(headings, first, strict=True))
    assert (
        cells["digitized_at"]
        == datetime.fromisoformat(rows[0]["digitized_at"])
        == datetime.fromisoformat("2026-03-25 13:00")
    )
    assert (cells["welders"], cells["length_mm"], cells["relevant"]) == ("=W7", 12, True)


def test_no_text_becomes_a_formula_and_no_row_is_lost(monkeypatch):
    records = [{"text": text, "number": -1.5} for text in HOSTILE]
    lines = b"".join(export.export_chunks("csv", ["text", "number"], records)).decode("utf-8-sig")
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(lines, newline=""), delimiter=delimiter) for cell in row]
        assert {cell for cell in cells if re.match(r"\s*[=+@-]", cell)} <= {"-1.5"}
    assert [row[0].replace("'", "") for row in csv.reader(io.StringIO(lines, newline=""))][1:] == HOSTILE

    monkeypatch.setattr(export, "XLSX_ROWS_PER_SHEET", 5)
    file = io.BytesIO()
    export.write_xlsx(["text", "number"], records, file)
    book = openpyxl.load_workbook(file)
    assert len(book.worksheets) == 2
    assert [(cell.value, cell.data_type) for sheet in book for cell in sheet["A"][1:]] == [
        (text, "s") for text in HOSTILE
    ]


def test_numbers_beside_each_other_and_beside_text_keep_their_cells():
    records = [{"a": 1, "b": None, "c": True, "d": "null],[", "e": None}, {"a": 0.1, "b": -2.0, "c": None, "e": 7}]
    lines = b"".join(export.export_chunks("csv", "abcde", records)).splitlines()
    assert lines[1:] == [b'1,,true,"null],[",', b"0.1,-2.0,,,7"]


def test_an_export_shared_among_processes_is_the_same_and_loads_no_rules(weldwatch):
    script = """
import atexit, sys
from weldwatch import cli, machine
from weldwatch.store.search import columns
columns._FILMS_PER_BATCH, machine.usable_cores = 1, lambda: 2
slow = {"concurrent.futures.process", "weldwatch.assessment.film", "weldwatch.store.tables.joints", "numpy"}
atexit.register(lambda: print(*slow & sys.modules.keys(), file=sys.stderr))
cli.main()
"""
    done = subprocess.run([sys.executable, "-c", script, "query", "--format", "csv"], capture_output=True, check=True)
    assert done.stdout.decode() == weldwatch("query", "--format", "csv")[1]
    assert done.stdout.count(b"\r\n") == 4
    assert done.stderr.split() == [b"concurrent.futures.process"]


def test_the_welds_commands(weldwatch, tmp_path):
    log = tmp_path / "naht.csv"
    log.write_text("Naht;Date;Code;Bemerkung\nIMG-1;03/04/2026;B31.1;x")
    code, _, error = weldwatch("welds", "import", log, "--column", "Naht=joint")
    assert (code, "row 2, Date" in error) == (2, True)
    assert re.search(r"logged weld: 1\n.*IMG_1.*no film: 1\n.*J-2", weldwatch("welds", "unmatched")[1], re.DOTALL)

    _, result, notes = weldwatch("welds", "import", log, "--column", "Naht=joint", "--date-order", "dmy")
    assert ("New: 1," in result, "B31.1" in notes, "Bemerkung" in notes) == (True, True, True)
    (joint,) = json.loads(weldwatch("welds", "show", "img1", "--json")[1])
    assert (joint["weld"]["welded_on"], joint["films"][0]["path"]) == ("2026-04-03", "/share/IMG_1.jpg")
    assert "suspect" in weldwatch("welds", "show", "J-1")[1]
    assert "removed: 1" in weldwatch("welds", "forget", log)[1]
    assert [weld["joint"] for weld in json.loads(weldwatch("welds", "list", "--format", "json")[1])] == ["J-1", "J-2"]


def test_a_lab_signs_off_a_copied_table(weldwatch, tmp_path, monkeypatch):
    weldwatch("welds", "tables", "--copy-to", tmp_path / "ours")
    table = tmp_path / "ours" / "iso-5817-b.toml"
    table.write_text(table.read_text().replace('by = ""', 'by = "level3"'))
    assert f"kept {table}" in weldwatch("welds", "tables", "--copy-to", tmp_path / "ours")[1]
    monkeypatch.setenv("WELDWATCH_ACCEPTANCE_TABLES", str(table.parent))
    assert weldwatch("welds", "tables")[1].count("unverified") == 8
    assert weldwatch("welds", "refresh")[0] == 0
    assert "unverified" not in weldwatch("query")[1]


@pytest.mark.usefixtures("weldwatch")
def test_the_python_api_and_its_example(sqlite_records, capsys):
    with History.open(data=sqlite_records.settings.data) as history:
        assert [row.kind for row in history.indications(HistoryFilter(joints=("J-1",)))] == [Kind.CRACK, Kind.PORE]
        assert [(row.group, row.indications) for row in history.groups(GroupBy.WEEK)] == [("2026-W13", 3)]
    manual = (Path(__file__).parents[2] / "docs" / "queries.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    exec(example.replace("/var/lib/weldwatch", str(sqlite_records.settings.data)))
    assert capsys.readouterr().out.startswith("J-1 12.0 exceeds")


@pytest.mark.usefixtures("weldwatch")
def test_a_query_imports_nothing_heavy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "weldwatch", "query"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "crack" in run.stdout
    assert "sqlalchemy" in imported
    assert not imported & {"tensorflow", "keras", "numpy", "cv2", "alembic", "openpyxl", "dbos", "fastapi"}
