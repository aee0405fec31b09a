"""A weld log or the tables on a mount that hangs. A pipe that nobody writes to stands in for it."""

import os

import pytest
from sqlalchemy import select

from support.lab import Lab
from weldwatch.store.tables.welds import assessments

TABLE = 'name = "Own"\nversion = "1"\n[[rule]]\nname = "Pore"\nflaws = ["pore"]\nmeasure = "diameter"\nlimit = 1'


@pytest.fixture
def lab(tmp_path):
    log, tables = tmp_path / "log.csv", tmp_path / "tables"
    tables.mkdir()
    os.mkfifo(log)
    os.mkfifo(tables / "own.toml")
    hung = {"weld_logs": [str(log)], "acceptance_tables": str(tables), "acceptance_code": "Own"}
    with Lab(tmp_path, share_timeout_seconds=2, **hung) as lab:
        lab.put("J-1.jpg")
        yield lab


def answer(pipe, text):
    """As a mount that comes back: the waiting read returns, and so does every later one."""
    with pipe.open("w") as waiting:
        pipe.unlink()
        pipe.write_text(text)
        waiting.write(text)


def test_a_first_start_inspects_raises_the_alarm_and_recovers(lab):
    daemon = lab.start()
    lab.film("J-1.jpg")
    lab.until(lambda: len(lab.open_incidents("weld_log")) == 2)
    answer(lab.folder / "tables" / "own.toml", TABLE)
    answer(lab.folder / "log.csv", "Joint,Thickness\nJ-1,10")
    lab.until(lambda: lab.rows(select(assessments.c.code, assessments.c.thickness_mm)) == [("Own", 10)])
    lab.until(lambda: not lab.open_incidents("weld_log"))
    assert daemon.terminate() == 0


def test_a_batch_ends_with_the_alarm_raised(lab):
    lab.run("run", "--once")
    assert [film.state for film in lab.films()] == ["inspected"]
    assert ["has not answered for 2 s" in each.message for each in lab.open_incidents("weld_log")] == [True, True]


@pytest.mark.parametrize("options", [(), ("--once",)])
def test_inspection_and_shutdown_do_not_wait_for_the_timeout(lab, options):
    lab.configure(share_timeout_seconds=3600)
    process = lab.spawn("run", *options)
    lab.film("J-1.jpg")
    assert process.terminate() in ((0, 1) if options else (0,))
    assert "Traceback" not in process.log
