"""Mails the nightly reports, and tries again until each recipient's is taken."""

import hashlib
import logging
import smtplib
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid

from weldwatch.config import Settings
from weldwatch.errors import WeldwatchError
from weldwatch.reports.wording import counted, one_line
from weldwatch.store import report_mails
from weldwatch.store.database import Database
from weldwatch.store.reports import ReportRow, latest_revision, report_by_id

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_TIMEOUT_S = 20
# A server may scan a large mail before it answers, and giving up then would send it twice. The next try is due
# after two minutes, when another machine could take it up.
_DELIVERY_TIMEOUT_S = 110
# Servers say "too large" with either, at any step.
_TOO_LARGE = (552, 554)

log = logging.getLogger(__name__)


class MailError(WeldwatchError):
    """The mail server cannot be reached, or refuses."""


class _TooLargeError(MailError):
    pass


def check_mail(settings: Settings) -> None:
    """Connects and signs in, but sends nothing."""
    with _connected(settings) as server:
        server.noop()


def send_mail(settings: Settings, subject: str, text: str) -> None:
    """Tries once to mail everyone in `mail_to`."""
    message = _message(settings, subject, text)
    message["Message-ID"] = make_msgid(domain=_domain(settings))
    refused = _deliver(settings, message, settings.mail_to)
    if refused:
        raise MailError("; ".join(refused.values()))


def mail_due_reports(database: Database, settings: Settings, now: datetime) -> str | None:
    """Mails the reports that are due, and returns why mail is held up, if it is."""
    if not settings.mail_to:
        return None
    with database.begin() as connection:
        report_mails.drop_other_recipients(connection, settings.mail_to)
        due = [report_by_id(connection, each) for each in report_mails.reports_to_mail(connection, now)]
    for report in due:
        with database.begin() as connection:
            recipients = report_mails.claim_mail(connection, report.id, now)
            newest = latest_revision(connection, report.name) or report
        if not recipients:
            continue
        try:
            errors = _deliver_report(settings, newest, recipients)
        except MailError as error:
            errors = dict.fromkeys(recipients, str(error))
        with database.begin() as connection:
            report_mails.record_attempt(connection, report.id, {to: errors.get(to) for to in recipients}, now)
        if errors:
            log.warning("%s was not mailed: %s", report.path, "; ".join(set(errors.values())))
        else:
            log.info("mailed %s", report.path)
        if len(errors) == len(recipients):
            # A silent server would hold up each of the others, and a shutdown, for the whole timeout.
            break
    with database.connect() as connection:
        return report_mails.standing_error(connection)


def _deliver_report(settings: Settings, report: ReportRow, recipients: Sequence[str]) -> dict[str, str]:
    """Mails a report's summary, with the report attached if it can be."""
    path = settings.reports_folder / report.path
    try:
        message = _report_message(settings, report, "The whole report is attached.")
        message.add_attachment(path.read_bytes(), "text", "html", filename=path.name, params={"charset": "utf-8"})
        return _deliver(settings, message, recipients)
    except _TooLargeError:
        note = f"The whole report, {report.path}, was refused, probably as too large for the mail server."
    except OSError as error:
        note = f"The whole report, {report.path}, could not be read: {error.strerror}."
    return _deliver(settings, _report_message(settings, report, note), recipients)


def _report_message(settings: Settings, report: ReportRow, note: str) -> EmailMessage:
    lines = [report.title, "", *([f"- {task}" for task in report.summary] or [f"{report.headline}."]), ""]
    lines.append(f"{counted(report.films, 'file')} seen. {note}")
    if settings.web_url:
        lines.append(f"Its newest revision: {settings.base_url}/reports/{report.name}")
    message = _message(settings, f"{report.headline} ({report.title})", "\n".join(lines))
    # The same for every try of a revision, so that a mail program can drop a second copy.
    identity = hashlib.sha256(f"{report.path} {report.written_at}".encode()).hexdigest()[:32]
    message["Message-ID"] = f"<{identity}@{_domain(settings)}>"
    return message


def _domain(settings: Settings) -> str:
    return str(settings.mail_from).rpartition("@")[2]


def _message(settings: Settings, subject: str, text: str) -> EmailMessage:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    # A header's value is searched for encoded words, which could hide a line break.
    message["Subject"] = one_line(f"[{settings.site_name or 'weldwatch'}] {subject}").replace("=?", "= ?")
    message["From"] = settings.mail_from
    message["To"] = ", ".join(settings.mail_to)
    message["Date"] = format_datetime(datetime.now(settings.calendar.zone))
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(text)
    return message


def _deliver(settings: Settings, message: EmailMessage, recipients: Sequence[str]) -> dict[str, str]:
    """Sends a message, and returns the reason for each recipient who was refused."""
    with _connected(settings) as server:
        if server.sock:
            server.sock.settimeout(_DELIVERY_TIMEOUT_S)
        try:
            refused = server.send_message(message, to_addrs=recipients)
        except smtplib.SMTPResponseException as error:
            if error.smtp_code in _TOO_LARGE:
                raise _TooLargeError(one_line(f"the mail server refused the mail: {error}")) from None
            raise
        except smtplib.SMTPRecipientsRefused as error:
            if all(code in _TOO_LARGE for code, _ in error.recipients.values()):
                raise _TooLargeError(one_line(f"the mail server refused the mail: {error}")) from None
            # With code 421 the server hangs up, so those that it had accepted get nothing either.
            refused = dict.fromkeys(recipients, next(iter(error.recipients.values()))) | error.recipients
    return {
        to: one_line(f"the mail server refused {to}: {code} {reply.decode(errors='replace')}")
        for to, (code, reply) in refused.items()
    }


@contextmanager
def _connected(settings: Settings) -> Iterator[smtplib.SMTP]:
    if not settings.smtp_host:
        raise MailError("no mail server is set: set smtp_host")
    host, port = settings.smtp_host, settings.smtp_port or _PORTS[settings.smtp_security]
    try:
        if settings.smtp_security == "tls":
            server: smtplib.SMTP = smtplib.SMTP_SSL(
                host, port, timeout=_TIMEOUT_S, context=ssl.create_default_context()
            )
        else:
            server = smtplib.SMTP(host, port, timeout=_TIMEOUT_S)
        with closing(server):
            if settings.smtp_security == "starttls":
                server.starttls(context=ssl.create_default_context())
            if settings.smtp_user and settings.smtp_password:
                server.login(settings.smtp_user, settings.smtp_password.get_secret_value())
            yield server
            # Whatever the server says to this, it has taken the mail.
            with suppress(OSError):
                server.quit()
    except UnicodeError:
        raise MailError("smtp_host, smtp_user and smtp_password may hold only ASCII characters") from None
    except ssl.SSLCertVerificationError as error:
        raise MailError(
            f"mail server {host}:{port}: its certificate is not trusted ({error.verify_message.rstrip('.')}). "
            "Check smtp_host, or add the authority that signed it to this machine's trusted certificates"
        ) from None
    except OSError as error:
        raise MailError(
            f"mail server {host}:{port}: {one_line(str(error)).rstrip('.')}. Check that it runs, and the "
            "settings smtp_host, smtp_port, smtp_security and smtp_user"
        ) from None
