from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from support.report_records import at
from weldwatch.service import clock as clock_module
from weldwatch.service.clock import ReportClock

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """The real time, and by how much the machine's clock is off."""
    machine = SimpleNamespace(time=at(7), error=timedelta(0))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(clock_module, "_wall", lambda: machine.time + machine.error)
    monkeypatch.setattr(clock_module, "_uptime", lambda: machine.time - at(0))
    return machine


@pytest.mark.parametrize("restart", [False, True])
def test_while_the_clock_is_ahead_the_real_morning_gets_its_reports_and_no_other(lab, machine, restart):
    clock = ReportClock(lab.database, lab.settings)
    lab.turn(clock.now())
    machine.time, machine.error = at(8), 5 * DAY
    clock = ReportClock(lab.database, lab.settings) if restart else clock
    assert lab.turn(clock.now()) == []
    assert "5 days ahead" in clock.doubt
    machine.time = at(6.1, days=1)
    assert lab.turn(clock.now())[3:] == ["2026-06-01-nightly.html"]
    machine.error = timedelta(0)
    assert (clock.now(), clock.doubt) == (machine.time, None)


def test_a_leap_that_stands_for_a_day_is_believed_and_setting_a_clock_right_is_no_leap(lab, machine):
    clock = ReportClock(lab.database, lab.settings)
    for time, error, believed in ((7, 0, 7), (8, -3, 5), (9, 0, 9), (10, 48, 10), (35, 48, 83), (36, 48, 84)):
        machine.time, machine.error = at(time), error * HOUR
        assert clock.now() == at(believed)
        lab.turn(clock.now())


@pytest.mark.parametrize("settings", ["postgresql"], indirect=True)
def test_the_databases_clock_tells_of_a_machine_that_started_ahead(any_lab, machine):
    machine.time, machine.error = datetime.now(UTC), 5 * DAY
    any_lab.turn(machine.time - HOUR)
    assert abs(ReportClock(any_lab.database, any_lab.settings).now() - machine.time) < HOUR
