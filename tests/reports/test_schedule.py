import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.forks import Fork
from support.report_records import Lab, at, flaw, section
from weldwatch.config import load_settings
from weldwatch.domain import Disposition, Kind
from weldwatch.errors import SettingsError
from weldwatch.records.weld_logs import import_log
from weldwatch.reports.due import subjects_ending
from weldwatch.service.reporting import start_schedule, write_batch_report
from weldwatch.store.report_mails import record_attempt, reports_to_mail
from weldwatch.store.reports import advance_schedule, report_by_id

FIRST_DAY = [
    "2026-06-01-0600-morning.html",
    "2026-06-01-1400-afternoon.html",
    "2026-06-01-2200-night.html",
    "2026-06-01-nightly.html",
]
# The night's is the newest shift report, so it follows what it carries over.
REVISED_FOR_THE_MORNING = {FIRST_DAY[n].replace(".html", ".r2.html") for n in (0, 2, 3)}


def test_each_shift_gets_one_report_even_if_empty_and_after_downtime(any_lab):
    assert any_lab.turn(at(7)) == []
    assert any_lab.turn(at(14)) == []
    assert any_lab.turn(at(14.1)) == FIRST_DAY[:1]
    assert any_lab.turn(at(14.2)) == []
    assert any_lab.turn(at(15, days=1)) == [*FIRST_DAY[1:], "2026-06-02-0600-morning.html"]
    # The clock is set back, and runs through the same hours again.
    assert any_lab.turn(at(13, days=1)) + any_lab.turn(at(15, days=1)) == []


def mailed_days(lab, now):
    with lab.database.begin() as connection:
        due = reports_to_mail(connection, now)
        for report_id in due:
            record_attempt(connection, report_id, {"qc@": None}, now)
        return [report_by_id(connection, each).day.day for each in due]


@pytest.mark.parametrize("from_the_first_start", [False, True])
def test_the_real_mornings_get_their_reports_after_the_clock_was_days_ahead(lab, from_the_first_start):
    lab = Lab(lab.database, lab.settings, mail_to=("qc@",))
    lab.turn(at(7, days=2 * from_the_first_start))
    lab.turn(at(7, days=2))
    mailed_days(lab, at(7, days=2))
    assert lab.turn(at(8)) == []
    lab.film("J-1.jpg", at(9), flaw(Kind.CRACK, 9))
    lab.turn(at(9.1))
    for day in (1, 2):
        lab.turn(at(6.1, days=day))
        assert lab.turn(at(6.5, days=day)) == []
        assert mailed_days(lab, at(7, days=day)) == [day]
    assert all("crack" in report.headline for report in lab.reports())


def test_a_clock_that_was_behind_for_a_while_repeats_no_report(lab):
    lab.turn(at(7))
    lab.turn(at(23, days=2))
    with pytest.raises(SettingsError, match="Check the server's date"):
        lab.turn(at(7, days=-9000))
    assert lab.turn(at(8)) == []
    assert [name for name in lab.turn(at(23.1, days=2)) if "06-03" not in name] == []


def test_a_report_is_revised_also_after_the_clock_was_set_back_past_its_last_revision(lab):
    lab.turn(at(7))
    lab.turn(at(14.1))
    lab.film("late.jpg", at(8), seen_at=at(14.5))
    assert lab.turn(at(14.6)) == ["2026-06-01-0600-morning.r2.html"]
    lab.film("J-1.jpg", at(13.5), flaw(Kind.CRACK, 9))
    assert lab.turn(at(13.6)) == ["2026-06-01-0600-morning.r3.html"]


@given(
    st.sampled_from([datetime(2026, 3, 27, tzinfo=UTC), datetime(2026, 10, 23, tzinfo=UTC)]),
    st.sets(st.integers(1, 191)),
)
def test_what_is_owed_does_not_depend_on_when_the_job_runs(start, half_hours):
    shifts = [{"name": "a", "start": "02:30", "end": "14:00"}, {"name": "b", "start": "14:00", "end": "02:30"}]
    calendar = load_settings(time_zone="Europe/Berlin", shifts=shifts).calendar
    turns = [start + timedelta(minutes=30 * n) for n in (0, *sorted(half_hours), 192)]
    names = [subject.name for after, until in pairwise(turns) for subject in subjects_ending(calendar, after, until)]
    assert names == [subject.name for subject in subjects_ending(calendar, turns[0], turns[-1])]
    assert len(set(names)) == len(names) == 12


def test_several_machines_write_each_report_once(any_lab):
    machines = [Lab(any_lab.database, any_lab.settings) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda lab: lab.turn(at(7)), machines))
        written = pool.map(lambda lab: lab.turn(at(7, days=1)), machines)
    assert sorted(name for names in written for name in names) == FIRST_DAY
    assert sorted(path.name for path in any_lab.settings.reports_folder.glob("*/*")) == FIRST_DAY


def test_a_report_waits_a_while_for_films_in_hand(lab):
    lab.turn(at(7))
    lab.file("slow.jpg", at(13.99), "waiting")
    assert lab.turn(at(14.1)) == []
    assert lab.turn(at(16.1), running_since=at(16)) == []
    assert lab.turn(at(16.2), running_since=at(16)) == FIRST_DAY[:1]


def test_late_films_and_reviews_revise_their_reports_and_are_in_the_next_nightly_only(any_lab):
    lab = any_lab
    lab.turn(at(7))
    reviewed = lab.film("reviewed.jpg", at(15), flaw(Kind.SLAG, 9))
    lab.film("untouched.jpg", at(15))
    lab.turn(at(7, days=1))
    first = lab.page(FIRST_DAY[0])

    lab.film("late.jpg", at(8), flaw(Kind.CRACK, 9), seen_at=at(8, days=1))
    lab.film("from-2019.jpg", datetime(2019, 5, 5, 12, tzinfo=UTC), seen_at=at(8, days=1))
    assert set(lab.turn(at(8.01, days=1))) == REVISED_FOR_THE_MORNING
    notice = re.search('<p id="overtaken".*?superseded.*?morning.r2.html.*?</p>', lab.page(FIRST_DAY[0]))[0]
    assert lab.page(FIRST_DAY[0]).replace(notice, "") == first
    revised = lab.page("2026-06-01-0600-morning.r2.html")
    assert "late.jpg" in section(revised, "action")
    assert f'href="{FIRST_DAY[0]}"' in revised

    lab.review(reviewed, at(8.02, days=1), Disposition.REPAIR, confirm=[1])
    assert lab.turn(at(8.03, days=1)) == ["2026-06-01-1400-afternoon.r2.html"]
    assert lab.turn(at(8.3, days=1)) == ["2026-06-01-nightly.r3.html", "2026-06-01-2200-night.r3.html"]
    assert lab.turn(at(8.6, days=1)) == []

    lab.turn(at(7, days=3))
    nightly = lab.page("2026-06-02-nightly.html")
    assert "decide now: late.jpg" in section(nightly, "summary")
    late = section(nightly, "files")
    assert "late.jpg Mon 1 Jun 2026, morning" in late
    assert "from-2019.jpg Sun 5 May 2019" in late
    assert "reviewed.jpg" in late
    assert "untouched.jpg" not in late
    assert "Late arrivals" not in lab.page("2026-06-03-nightly.html")

    lab.publisher.write_index(at(8, days=3))
    index = lab.page("index.html")
    for path in lab.settings.reports_folder.glob("*/*"):
        assert f'href="2026-06/{path.name}"' in index


def log_walls(lab, *walls_mm):
    path = lab.settings.data / "log.csv"
    rows = [f"J-{joint},{wall},ISO 5817 B" for joint, wall in enumerate(walls_mm, start=1)]
    path.write_text("\n".join(["Joint,Thickness,Code", *rows]))
    import_log(lab.database, path, lab.settings)


def test_films_that_a_late_log_makes_worse_are_in_the_next_nightly_only(any_lab):
    lab, pore = any_lab, flaw(Kind.PORE, 1.5)
    log_walls(lab, 10, 10, 4, 10, 10, 10, 10)
    lab.film("J-6.jpg", at(8, days=-400), pore)
    lab.turn(at(7))
    lab.film("J-1.jpg", at(8), pore)
    lab.film("J-2.jpg", at(8), pore)
    lab.film("J-3.jpg", at(8), pore)
    lab.film("J-4.jpg", at(8), pore)
    lab.film("J-5.jpg", at(8), pore, backlog=True)
    lab.film("J-7.jpg", at(8), pore | {"relevant": False})
    lab.turn(at(7, days=1))

    # J-2 stays within, J-3 gets better, and the slip in J-4 is put right in time.
    log_walls(lab, 4, 12, 10, 4, 4, 4, 4)
    log_walls(lab, 4, 12, 10, 10, 4, 4, 4)
    lab.turn(at(7, days=3))
    nightly = lab.page("2026-06-02-nightly.html")
    assert "3 films with a flaw over its limit Have" in section(nightly, "summary")
    assert [n for n in range(1, 8) if f"J-{n}.jpg" in section(nightly, "files")] == [1, 6, 7]
    assert ".jpg" not in section(lab.page("2026-06-03-nightly.html"), "files")


def test_an_old_report_is_revised_only_if_a_log_makes_its_film_worse(lab):
    log_walls(lab, 10, 10)
    lab.turn(at(7))
    lab.film("J-1.jpg", at(8), flaw(Kind.PORE, 1.5))
    lab.film("J-2.jpg", at(15), flaw(Kind.PORE, 1.5))
    lab.turn(at(7, days=1))
    with lab.database.begin() as connection:
        advance_schedule(connection, "written_until", at(7, days=20))
    log_walls(lab, 4, 12)
    assert set(lab.turn(at(7, days=20))) == REVISED_FOR_THE_MORNING


def test_an_accepted_film_that_a_log_puts_over_its_limit_needs_action_again(lab):
    log_walls(lab, 10, 4)
    lab.turn(at(7))
    for name in ("J-1.jpg", "J-2.jpg"):
        lab.review(lab.film(name, at(8), flaw(Kind.PORE, 1.5)), at(9), Disposition.ACCEPT, confirm=[1])
    lab.turn(at(7, days=1))
    log_walls(lab, 4, 3)
    lab.turn(at(7, days=2))
    nightly = lab.page("2026-06-02-nightly.html")
    assert "1 film with a flaw over its limit Have an inspector decide: J-1" in section(nightly, "summary")
    assert "1 film waits for an inspector" in section(nightly, "queue")


def test_a_log_that_comes_while_a_nightly_is_written_is_in_the_next(lab, monkeypatch):
    log_walls(lab, 10)
    lab.turn(at(7))
    lab.film("J-1.jpg", at(8), flaw(Kind.PORE, 1.5))
    lab.turn(at(23))
    render = lab.publisher.renderer.report

    def overtaken(report, *more):
        if report.subject.name.endswith("nightly"):
            log_walls(lab, 4)
        return render(report, *more)

    monkeypatch.setattr(lab.publisher.renderer, "report", overtaken)
    lab.turn(at(7, days=2))
    assert "within limits" in section(lab.page(FIRST_DAY[3]), "summary")
    assert "1 film with a flaw over its limit" in section(lab.page("2026-06-02-nightly.html"), "summary")


def test_backlog_is_in_its_shift_and_in_a_batch_and_its_cracks_in_the_mailed_report(lab):
    lab.turn(at(9))
    today = lab.film("today.jpg", at(7), flaw(Kind.CRACK, 9), seen_at=at(9), backlog=True)
    old = lab.film("old.jpg", at(7, days=-400), flaw(Kind.CRACK, 9), seen_at=at(9), backlog=True)
    lab.film("other.jpg", at(10))
    lab.turn(at(7, days=1))
    assert "today.jpg" in section(lab.page(FIRST_DAY[0]), "action")
    nightly = lab.page(FIRST_DAY[3])
    assert "1 backlog file left out" in section(nightly, "summary")
    mailed = next(report for report in lab.reports() if report.kind == "nightly" and report.day.day == 1)
    assert mailed.headline == "Action needed: 2 backlog films with a suspected crack"
    assert mailed.summary[0].endswith("Have an inspector decide: old.jpg, today.jpg")

    batch = write_batch_report(lab.database, lab.settings, [today, old, *range(1000, 41000)]).read_text()
    assert "decide now: old.jpg, today.jpg 1 film with nothing found" in section(batch, "summary")


def test_a_film_outside_any_shift_is_in_the_nightly(lab):
    office = load_settings(shifts=[{"name": "Früh/A", "start": "07:00", "end": "16:00", "days": ["tue"]}])
    lab = Lab(lab.database, lab.settings, shifts=office.shifts)
    lab.turn(at(1))
    lab.film("monday.jpg", at(12), flaw(Kind.CRACK, 9))
    assert lab.turn(at(17, days=1)) == ["2026-06-01-nightly.html", "2026-06-02-0700-fr-h-a.html"]
    nightly = lab.page("2026-06-01-nightly.html")
    assert "monday.jpg" in section(nightly, "action")
    assert "1 file came outside any shift" in section(nightly, "files")


KILLED_WHILE_WRITING = """
import os, signal, sys
from datetime import datetime
from weldwatch.config import load_settings
from weldwatch.reports.due import write_due_reports
from weldwatch.reports.publishing import Publisher
from weldwatch.store.database import open_database

settings = load_settings(data=sys.argv[1], time_zone="UTC")
now = datetime.fromisoformat(sys.argv[2])
flushes = iter(range(int(sys.argv[3]), -1, -1))
os.fsync = lambda _: next(flushes) or os.kill(os.getpid(), signal.SIGKILL)
list(write_due_reports(Publisher(open_database(settings), settings), now, now))
"""


def test_kill_before_or_after_the_rename_tears_and_repeats_nothing(lab):
    lab.turn(at(7))
    folder = lab.settings.reports_folder
    for flushes_survived, visible in ((0, []), (1, FIRST_DAY[:1])):
        killed = Fork("-c", KILLED_WHILE_WRITING, lab.settings.data, at(15).isoformat(), flushes_survived)
        assert killed.finish() == (-signal.SIGKILL, "")
        assert [path.name for path in folder.rglob("*.html")] == visible
        assert lab.reports() == []
    assert lab.turn(at(15)) == FIRST_DAY[:1]
    assert [path.name for path in folder.glob("*/*")] == FIRST_DAY[:1]
    assert lab.page(FIRST_DAY[0]).endswith("</html>")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_scheduler_tells_of_a_blocked_folder_and_then_catches_up(lab, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    lab.turn(datetime.now(UTC) - timedelta(hours=9))
    lab.settings.reports_folder.write_text("in the way")
    schedule = start_schedule(lab.database, lab.settings, every_s=0.05)
    try:
        wait_for(lambda: "reports" in schedule.problems)
        assert lab.reports() == []
        lab.settings.reports_folder.unlink()
        wait_for(lambda: not schedule.problems)
    finally:
        schedule.shutdown()
    assert f'href="{lab.reports()[0].path}"' in lab.page("index.html")
