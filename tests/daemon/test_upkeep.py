"""Checks, alerts, retention, metrics and logs, one pass at a time."""

import email
import email.policy
import json
import logging
import os
import random
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.controller import Controller
from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr
from sqlalchemy import select, update

from support.lab import Webhook
from support.scripted_daemon import CRACK_FOUND, STAMP
from weldwatch.admin import doctor
from weldwatch.admin.reinspection import ask_for_reinspection, rescaling_advice
from weldwatch.archive.films import Archive
from weldwatch.config import load_settings
from weldwatch.config.daemon import Share
from weldwatch.domain import Disposition, Inspection, Page, Scale, ScaleSource, Status
from weldwatch.errors import SettingsError, StoreError, WeldwatchError
from weldwatch.history import HistoryFilter, iter_films
from weldwatch.incidents import IncidentKind
from weldwatch.intake.admission import Admission
from weldwatch.intake.files import stat_of
from weldwatch.jobs import outcomes
from weldwatch.monitoring.alarms import Alarms
from weldwatch.monitoring.health import read_health
from weldwatch.reasons import Why
from weldwatch.records.decisions import Review
from weldwatch.service import checks, targets
from weldwatch.service.alerts import Alerter, give_up_alerts
from weldwatch.service.daemon import run_worker
from weldwatch.service.logs import configure_logs
from weldwatch.service.startup import take_over
from weldwatch.service.targets import check_alerts
from weldwatch.store import jobs
from weldwatch.store.incidents import note_event, outages_between
from weldwatch.store.shares import films_of_other_scales, save_shares
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.welds import assessments
from weldwatch.store.workers import DAEMON, WorkerRow, save_worker
from weldwatch.web.monitoring import metrics

CRACKED = Inspection(
    status=Status.SUSPECT,
    pages=(Page(width=99, height=99, status=Status.SUSPECT),),
    indications=(CRACK_FOUND,),
    model=STAMP,
)


@pytest.fixture
def arrive(settings, database, tmp_path):
    archive = Archive(settings.archive_folder)
    admission = Admission(str(tmp_path), database, archive, model=lambda: STAMP, on_answer=lambda: None, busy_wait=9)

    def arrive(name, content, inspection=None):
        (tmp_path / name).write_bytes(content)
        admission.take(str(tmp_path / name), stat_of(str(tmp_path / name)))
        with database.begin() as connection:
            newest = connection.execute(select(films.c.id, films.c.job_number).order_by(films.c.id.desc())).first()
            film = jobs.find_job(connection, jobs.JobId(*newest))
            if inspection:
                outcomes.record_result(connection, film, inspection, None)
        return archive.original(film.sha256)

    return arrive


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def test_backlog_disk_and_cracks_are_mailed_once_also_across_a_restart(settings, database, arrive, port):
    inbox = Inbox()
    server = Controller(inbox, hostname="127.0.0.1", port=port, ready_timeout=60)
    mail = {"smtp_host": "127.0.0.1", "smtp_port": port, "smtp_security": "none", "mail_from": "ww@lab.example"}
    settings = settings.model_copy(update=mail | {"alert_mail_to": ("it@lab.example",), "low_disk_gb": 1e9})
    arrive("late.jpg", b"1")
    arrive("J-1\nBcc: x.jpg", b"2", CRACKED)
    arrive("J-2.jpg", b"3", CRACKED)
    server.start()
    try:
        for minutes in (29, 31, 40):
            alarms = Alarms(database)
            alarms.adopt_open()
            checks.check_disk(settings, alarms)
            checks.check_films(settings, database, alarms, datetime.now(UTC) + timedelta(minutes=minutes))
            alarms.save()
            Alerter(settings, database, alarms).send_due()
    finally:
        server.stop()
    titles = ["Suspected crack", "Low disk space", "Films are piling up"]
    assert [message["Subject"] for message in inbox] == [f"[weldwatch] {title}" for title in titles]
    assert all(name in inbox[0].get_content() for name in ("J-1", "J-2.jpg"))
    assert len({message["Message-ID"] for message in inbox if message["Message-ID"].endswith("@lab.example>")}) == 3


@pytest.fixture
def mails(monkeypatch):
    """The address, title and text of each. Mail to dead@ is refused."""

    def send(settings, title, text):
        if settings.mail_to == ("dead@",):
            raise WeldwatchError("refused")
        sent.append((*settings.mail_to, title, text))

    sent = []
    monkeypatch.setattr(targets, "send_mail", send)
    return sent


def with_mail(settings, **addresses):
    return settings.model_copy(update={"smtp_host": "unused", "mail_from": "ww@", **addresses})


def test_a_crack_goes_to_its_own_addresses_with_its_weld_and_link(settings, database, arrive, mails):
    settings = with_mail(settings, alert_mail_to=("it@",), crack_mail_to=("qc@",))
    arrive("a.jpg", b"1", CRACKED)
    with database.begin() as connection:
        connection.execute(update(assessments).values(joint="J-7", welders=["W-1", "W-2"]))
    alarms = Alarms(database)
    alarms.set(IncidentKind.LOW_DISK, "/data", "full")
    alarms.save()
    for _ in range(2):
        Alerter(settings, database, alarms).send_due()
    assert [mail[:2] for mail in mails] == [("it@", "Low disk space"), ("qc@", "Suspected crack")]
    assert mails[1][2].splitlines()[1:] == ["joint J-7, welder W-1 and W-2", "http://127.0.0.1:8750/films/1"]


@pytest.mark.parametrize("others", [(), ("dead@",)])
def test_an_outage_is_called_over_once_and_not_while_it_is_back(settings, database, mails, others):
    alarms = Alarms(database)
    alerter = Alerter(with_mail(settings, alert_mail_to=(*others, "it@")), database, alarms)
    for messages in (["lost"], [None, "lost again"], [None], []):
        for message in messages:
            alarms.set(IncidentKind.SHARE_LOST, "/share", message)
        alarms.save()
        alerter.send_due()
    assert [title for _, title, _ in mails if "share" in title.lower()] == [
        "Share lost",
        "Share lost",
        "Over: share lost",
    ]


@pytest.mark.parametrize("ended_by", ["delivery", "a person"])
def test_a_refused_alert_stays_visible_and_restarts_repeat_none(
    settings, database, arrive, mails, monkeypatch, ended_by
):
    def restart():
        Alerter(settings, database, Alarms(database)).send_due()
        return [each.message for each in read_health(database).incidents]

    settings = with_mail(settings, alert_mail_to=("dead@", "it@"))
    arrive("a.jpg", b"1", CRACKED)
    for _ in range(3):
        assert restart() == ["dead@ has not had 1 alert (suspected crack): refused"]
    assert [title for _, title, _ in mails] == ["Suspected crack", "Alerts not delivered"]
    with pytest.raises(SettingsError, match="dead@ has not had"):
        doctor._delivery(settings)
    mails.clear()
    if ended_by == "delivery":
        monkeypatch.setattr(targets, "send_mail", lambda to, title, _: mails.append((*to.mail_to, title)))
    else:
        with database.begin() as connection:
            assert len(give_up_alerts(connection)) == 1
    assert restart() == restart() == []
    assert mails == ([("dead@", "Suspected crack")] if ended_by == "delivery" else [])
    assert doctor._delivery(settings)


def test_thirty_cracks_all_reach_a_chat_in_messages_that_it_takes(settings, database):
    with database.begin() as connection:
        for number in range(30):
            note_event(connection, IncidentKind.CRACK, str(number), f"{'x' * 100}/J-{number}.jpg", datetime.now(UTC))
    with Webhook() as hook:
        Alerter(
            settings.model_copy(update={"alert_urls": (SecretStr(hook.url),)}), database, Alarms(database)
        ).send_due()
    messages = hook.about("Suspected crack")
    assert max(map(len, messages)) < 1900
    assert re.findall(r"J-(\d+)", "".join(messages)) == list(map(str, range(30)))


def test_an_outage_comes_before_an_older_warning(database, arrive):
    alarms = Alarms(database)
    alarms.set(IncidentKind.FAILURES, "", "one file")
    alarms.set(IncidentKind.SHARE_LOST, "/share", "gone")
    alarms.save()
    assert read_health(database).problems[1:] == ["Share lost: gone", "Files could not be inspected: one file"]


def test_only_films_that_a_second_inspection_would_rescale_are_named(settings, database, arrive, tmp_path):
    def scaled(mm_per_px):
        scale = Scale(mm_per_px=mm_per_px, source=ScaleSource.CALIBRATION)
        return replace(CRACKED, pages=(replace(CRACKED.pages[0], scale=scale),))

    def outdated(**scale):
        with database.connect() as connection:
            return list(films_of_other_scales(connection, watching.model_copy(update=scale)))

    watching = settings.model_copy(update={"watch": (tmp_path,)})
    for number, inspection in enumerate((CRACKED, scaled(0.04), scaled(0.05))):
        arrive(f"{number}.jpg", b"%d" % number, inspection)
    assert outdated() == []
    assert outdated(calibrated_mm_per_px=0.04) == [1, 3]
    assert outdated(calibrated_mm_per_px=0.04, shares=(Share(path=tmp_path, mm_per_px=0.05),)) == [1, 2]
    advice = rescaling_advice(watching.model_copy(update={"mm_per_px": 0.04}), tmp_path / "my lab.toml")
    assert f"2 ({tmp_path}/0.jpg, {tmp_path}/2.jpg)" in advice
    assert f"`weldwatch reinspect --other-scale --config '{tmp_path}/my lab.toml'`" in advice

    with database.begin() as connection:
        save_shares(connection, watching.model_copy(update={"film_width_mm": 100}))
        jobs.add_reinspections(connection, [2])
    arrive("no edges.jpg", b"4", CRACKED)
    assert outdated(film_width_mm=100) == [1, 3]


def test_a_wrong_alert_url_is_refused_without_being_shown():
    with pytest.raises(SettingsError, match="entry 1: not an Apprise URL") as refusal:
        check_alerts(load_settings(alert_urls=["nonsense://token123"]))
    assert "token123" not in str(refusal.value)


def test_retention_prunes_only_old_finished_originals_and_only_when_told_to(settings, database, arrive):
    clear = replace(CRACKED, status=Status.CLEAR, indications=(), pages=(Page(width=9, height=9, status=Status.CLEAR),))
    old, waiting, reused = arrive("a.jpg", b"1", clear), arrive("b.jpg", b"2"), arrive("c.jpg", b"3", clear)
    with database.begin() as connection:
        connection.execute(update(films).values(copied_at=datetime.now(UTC) - timedelta(days=31)))
        for film_id in (1, 3):
            Review(connection, film_id, by="inspector1").dispose(Disposition.ACCEPT, "sound")
    arrive("d.jpg", b"3", CRACKED)
    archive = Archive(settings.archive_folder)
    checks.tidy_archive(settings, database, archive)
    assert old.exists()
    checks.tidy_archive(settings.model_copy(update={"keep_originals_days": 30}), database, archive)
    assert [path.exists() for path in (old, waiting, reused)] == [False, True, True]
    (pruned,) = iter_films(database, HistoryFilter(name="a.jpg"))
    assert pruned.status is Status.CLEAR

    assert ask_for_reinspection(settings, database, [pruned]).films == 1
    assert old.read_bytes() == b"1"
    old.unlink()
    assert (
        ask_for_reinspection(settings, database, [replace(pruned, path=pruned.path[:-5] + "b.jpg")]).without_copy == 1
    )


def test_a_failed_second_inspection_does_not_hide_a_crack(database, arrive):
    arrive("a.jpg", b"1", CRACKED)
    with database.begin() as connection:
        jobs.add_reinspections(connection, [1])
        (job,) = jobs.jobs_to_enqueue(connection, 9)
        outcomes.record_failure(connection, job, Why.FAILED_ONCE(cause="it crashed"), STAMP)
        assert jobs.count_jobs(connection) == 0
    assert [(row.state, row.status) for row in iter_films(database, HistoryFilter())] == [("inspected", "suspect")]


def test_a_very_long_path_is_recorded(database, arrive, tmp_path):
    folder = tmp_path.joinpath(*(random.Random(seed).randbytes(110).hex() for seed in range(16)))
    folder.mkdir(parents=True)
    arrive(folder / "a.jpg", b"1", CRACKED)
    assert [row.path for row in iter_films(database, HistoryFilter())] == [str(folder / "a.jpg")]


def test_a_worker_that_cannot_see_the_daemons_archive_refuses_to_start(settings, arrive, tmp_path):
    arrive("a.jpg", b"1")
    Archive(tmp_path / "own").prepare()
    with pytest.raises(StoreError, match="is not the daemon's archive"):
        run_worker(settings.model_copy(update={"archive": tmp_path / "own"}), None)


def test_a_daemon_does_not_fill_the_empty_mount_point_of_its_archive(settings, arrive, tmp_path):
    arrive("a.jpg", b"1")
    unmounted = settings.model_copy(update={"archive": tmp_path / "nas"})
    with pytest.raises(StoreError, match="Mount it"), take_over(unmounted, DAEMON):
        pass
    (tmp_path / "nas/incoming").mkdir(parents=True)
    with take_over(unmounted, DAEMON):
        pass


def test_downtime_is_an_outage_and_a_daemon_elsewhere_on_postgresql_is_refused(settings, database):
    now = datetime.now(UTC)
    other = WorkerRow(
        name=DAEMON, host="other", pid=1, data="/x", device=None, model=None, started_at=now, seen_at=now, stopped=False
    )
    if settings.database_url:
        with database.begin() as connection:
            save_worker(connection, other)
        with pytest.raises(StoreError, match="from /x on other"), take_over(settings, DAEMON):
            pass
    with database.begin() as connection:
        save_worker(connection, replace(other, seen_at=now - timedelta(hours=3)))
    with take_over(settings, DAEMON), database.connect() as connection:
        (outage,) = outages_between(connection, now - timedelta(hours=1), now)
    assert (outage.kind, outage.started_at) == (IncidentKind.DOWNTIME, now - timedelta(hours=3))


def test_metrics_agree_with_status(database, arrive):
    arrive("a.jpg", b"1", CRACKED)
    arrive("b.jpg", b"2")
    families = text_string_to_metric_families(metrics(database).body.decode())
    values = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert values["weldwatch_files", "inspected"] == values["weldwatch_files", "waiting"] == 1
    assert values["weldwatch_health",] == read_health(database).level == 2


def test_logs_are_json_lines_without_secrets(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logs(load_settings(database_url="postgresql://u:p%40ss-1@db/x", alert_urls=["json://h/tok-2"]))
    try:
        raise OSError("could not use p@ss-1")
    except OSError:
        logging.getLogger("weldwatch").exception("to %s", "json://h/tok-2", extra={"path": "a\nb p%40ss-1"})
    logging.captureWarnings(False)
    (text,) = capsys.readouterr().err.splitlines()
    assert "ss-1" not in text
    assert {"event": "to ***", "path": "a\nb ***", "level": "error"}.items() <= json.loads(text).items()


@pytest.mark.parametrize(("inode_offset", "start"), [(0, '<4>{"'), (1, '{"')])
def test_only_the_journal_gets_priorities(capsys, monkeypatch, inode_offset, start):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setenv("JOURNAL_STREAM", f"{os.fstat(2).st_dev}:{os.fstat(2).st_ino + inode_offset}")
    configure_logs(load_settings())
    logging.getLogger("weldwatch").warning("share lost")
    logging.captureWarnings(False)
    assert capsys.readouterr().err.startswith(start)
