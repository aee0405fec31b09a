import asyncio
import email
import email.policy
import smtplib
import ssl
from contextlib import contextmanager

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from pydantic import SecretStr

from support.certificates import self_signed
from support.installations import command_line
from support.report_records import Lab, at, flaw
from weldwatch.domain import Kind
from weldwatch.service.mail import MailError, check_mail, mail_due_reports
from weldwatch.service.targets import alert_targets

QC, BOSS = "qc@example.com", "boss@example.com"


class Inbox:
    def __init__(self):
        self.mails = []
        self.full = set()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.full:
            return "452 mailbox full"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.mails.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"


@contextmanager
def mail_server(port, **options):
    server = Controller(Inbox(), hostname="127.0.0.1", port=port, ready_timeout=60, **options)
    server.start()
    try:
        yield server.handler
    finally:
        server.stop()


def mailing(lab, port, **options):
    mail = {"mail_to": (QC, BOSS), "mail_from": "weldwatch@example.com", "smtp_security": "none"}
    return Lab(lab.database, lab.settings, smtp_host="127.0.0.1", smtp_port=port, **(mail | options))


def send(lab, now):
    return mail_due_reports(lab.database, lab.settings, now)


def test_the_nightly_is_retried_until_each_recipient_has_it_once(any_lab, port):
    lab = mailing(any_lab, port)
    lab.turn(at(7))
    lab.film("J-1.jpg", at(8), flaw(Kind.CRACK, 9))
    lab.turn(at(7, days=1))
    assert f"mail server 127.0.0.1:{port}" in send(lab, at(7, days=1))

    with mail_server(port) as inbox:
        inbox.full = {BOSS}
        send(lab, at(7.01, days=1))
        assert inbox.mails == []
        assert "452 mailbox full" in send(lab, at(7.1, days=1))
        inbox.full = set()
        first = lab.page("2026-06-01-nightly.html")
        lab.film("late.jpg", at(9), seen_at=at(7.1, days=1))
        assert "2026-06-01-nightly.r2.html" in lab.turn(at(7.15, days=1))
        assert send(lab, at(7.2, days=1)) is None
        lab.film("later.jpg", at(9), seen_at=at(8, days=1))
        assert "2026-06-01-nightly.r3.html" in lab.turn(at(8.1, days=1))
        send(lab, at(12, days=1))

    assert [recipients for recipients, _ in inbox.mails] == [[QC], [BOSS]]
    mail = inbox.mails[0][1]
    assert (
        mail["Subject"] == "[weldwatch] Action needed: 1 film with a suspected crack (Nightly report, Mon 1 Jun 2026)"
    )
    assert "Have an inspector decide now: J-1.jpg" in mail.get_body(["plain"]).get_content()
    original, retried = (next(each.iter_attachments()).get_content() for _, each in inbox.mails)
    assert original == first
    assert "late.jpg" in retried


def test_a_mail_that_was_taken_is_not_sent_again_after_a_slow_answer_or_a_rude_goodbye(lab, port, monkeypatch):
    take = Inbox.handle_DATA

    async def take_slowly(*arguments):
        answer = await take(*arguments)
        await asyncio.sleep(0.3)
        return answer

    async def hang_up(*_):
        return "421 closing"

    monkeypatch.setattr(Inbox, "handle_DATA", take_slowly)
    monkeypatch.setattr(Inbox, "handle_QUIT", hang_up, raising=False)
    connect = smtplib.SMTP.connect

    def connect_impatiently(server, *arguments):
        greeting = connect(server, *arguments)
        server.sock.settimeout(0.1)
        return greeting

    monkeypatch.setattr(smtplib.SMTP, "connect", connect_impatiently)
    lab = mailing(lab, port)
    lab.turn(at(7))
    lab.turn(at(7, days=1))
    with mail_server(port) as inbox:
        assert [send(lab, at(hour, days=1)) for hour in (7, 8)] == [None, None]
    assert len(inbox.mails) == 1


@pytest.mark.parametrize("cause", ["too large for the mail server", "could not be read"])
def test_a_report_that_cannot_be_attached_is_still_told_of(lab, port, cause):
    lab = mailing(lab, port)
    lab.turn(at(7))
    lab.film("J-1.jpg", at(8), flaw(Kind.CRACK, 9))
    lab.turn(at(7, days=1))
    if cause == "could not be read":
        next(lab.settings.reports_folder.rglob("*nightly.html")).unlink()
    with mail_server(port, data_size_limit=3000) as inbox:
        assert send(lab, at(7, days=1)) is None
    ((_, mail),) = inbox.mails
    assert "decide now: J-1.jpg" in mail.get_content()
    assert cause in mail.get_content()


def test_a_server_that_says_too_large_with_554_gets_the_tasks(lab, port, monkeypatch):
    take = Inbox.handle_DATA

    async def take_small(inbox, server, session, envelope):
        return "554 too big" if len(envelope.content) > 3000 else await take(inbox, server, session, envelope)

    monkeypatch.setattr(Inbox, "handle_DATA", take_small)
    lab = mailing(lab, port)
    lab.turn(at(7))
    lab.turn(at(7, days=1))
    with mail_server(port) as inbox:
        assert send(lab, at(7, days=1)) is None
    assert "too large" in inbox.mails[0][1].get_content()


def test_an_undelivered_report_is_a_warning_until_a_person_gives_it_up(lab, port, monkeypatch, capsys):
    lab = mailing(lab, port)
    lab.turn(at(7))
    lab.turn(at(7, days=1))
    assert all(send(lab, at(7, days=day)) for day in range(1, 80))
    _, output, _ = command_line(monkeypatch, capsys)("acknowledge", "--undelivered", "--data", lab.settings.data)
    assert f"Given up: a nightly report to {QC}" in output
    assert send(lab, at(7, days=81)) is None


@pytest.mark.parametrize("alert_mail_to", [(), (QC,)])
def test_a_report_says_if_nobody_gets_alerts(lab, port, alert_mail_to):
    lab = mailing(lab, port, alert_mail_to=alert_mail_to)
    lab.turn(at(7))
    (name,) = lab.turn(at(15))
    assert ("Alerts are off: nobody is told of a crack" in lab.page(name)) == (not alert_mail_to)


def test_users_text_adds_no_header_and_no_line(lab, port):
    lab = mailing(lab, port, site_name="Süd\r\nBcc: x@example.com =?utf-8?q?=0D=0AX-Evil:_1?=")
    lab.turn(at(7))
    lab.film("a\r\n.\r\nBcc: y@example.com.jpg", at(8), flaw(Kind.CRACK, 9))
    lab.turn(at(7, days=1))
    with mail_server(port) as inbox:
        assert send(lab, at(7, days=1)) is None
    ((recipients, mail),) = inbox.mails
    assert sorted(recipients) == [BOSS, QC]
    assert mail["Bcc"] is mail["X-Evil"] is None
    assert mail["Subject"].startswith("[Süd Bcc: x@example.com = ?utf-8?q?=0D=0AX-Evil:_1?=]")
    assert "a . Bcc: y@example.com.jpg" in mail.get_body(["plain"]).get_content()


def test_a_password_goes_only_to_a_trusted_server_over_tls(lab, port, tmp_path, monkeypatch):
    certificate, key = self_signed(tmp_path)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    passwords = []

    def authenticate(server, session, envelope, mechanism, given):
        passwords.append(given.password)
        return AuthResult(success=True)

    lab = mailing(lab, port, smtp_security="starttls", smtp_user="qc", smtp_password=SecretStr("s3cret"))
    with (
        mail_server(port, authenticator=authenticate, auth_require_tls=False),
        pytest.raises(MailError, match="STARTTLS"),
    ):
        check_mail(lab.settings)
    with mail_server(port, authenticator=authenticate, tls_context=tls):
        with pytest.raises(MailError, match=r"certificate is not trusted .*add the authority"):
            check_mail(lab.settings)
        assert passwords == []
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        check_mail(lab.settings)
    assert passwords == [b"s3cret"]


def test_the_nightly_and_an_alert_go_over_starttls_after_a_sign_in(lab, port, tmp_path, monkeypatch):
    certificate, key = self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)

    def authenticate(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"qc", b"s3cret"), handled=False)

    account = {"smtp_security": "starttls", "smtp_user": "qc", "alert_mail_to": (QC,), "web_url": "https://qc.example"}
    wrong, lab = (mailing(lab, port, **account, smtp_password=SecretStr(each)) for each in ("guess", "s3cret"))
    lab.turn(at(7))
    lab.film("J-1.jpg", at(8), flaw(Kind.CRACK, 9))
    lab.turn(at(7, days=1))
    strict = {"tls_context": tls, "require_starttls": True, "auth_required": True, "authenticator": authenticate}
    with mail_server(port, **strict) as inbox:
        refusal = send(wrong, at(7, days=1))
        assert ("535" in refusal, "guess" in refusal, inbox.mails) == (True, False, [])
        assert send(lab, at(8, days=1)) is None
        (target,) = alert_targets(lab.settings)
        target.send("Share lost", "gone")
    (_, nightly), (_, alert) = inbox.mails
    assert "https://qc.example/reports/2026-06/2026-06-01-nightly" in nightly.get_body(["plain"]).get_content().split()
    assert "Share lost" in alert["Subject"]
