"""The outbox of nightly reports: one row for each recipient."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection, insert, select, update

from weldwatch.store.tables.reports import report_mails

_mails = report_mails.c


def queue_mail(connection: Connection, report_id: int, recipients: Collection[str], now: datetime) -> None:
    for recipient in set(recipients):
        connection.execute(
            insert(report_mails).values(report_id=report_id, recipient=recipient, attempts=0, due_at=now)
        )


def reports_to_mail(connection: Connection, now: datetime) -> list[int]:
    query = select(_mails.report_id).where(_mails.due_at <= now).distinct().order_by(_mails.report_id)
    return list(connection.scalars(query))


def claim_mail(connection: Connection, report_id: int, now: datetime) -> list[str]:
    """Returns the recipients to whom a report is due.

    Books the next try before this one starts, so that a crash retries and no other machine joins in.
    """
    of_report = _mails.report_id == report_id
    due = select(_mails.recipient, _mails.attempts).where(of_report, _mails.due_at <= now)
    claimed = connection.execute(due.order_by(_mails.recipient).with_for_update()).all()
    for recipient, attempts in claimed:
        retry_at = now + timedelta(minutes=min(2 ** (attempts + 1), 60))
        connection.execute(
            update(report_mails)
            .where(of_report, _mails.recipient == recipient)
            .values(attempts=attempts + 1, due_at=retry_at)
        )
    return [recipient for recipient, _ in claimed]


def record_attempt(connection: Connection, report_id: int, errors: Mapping[str, str | None], now: datetime) -> None:
    """Notes how a try to mail a report went. `errors` is by recipient, with None for one whose mail was taken."""
    for recipient, error in errors.items():
        row = update(report_mails).where(_mails.report_id == report_id, _mails.recipient == recipient)
        connection.execute(row.values(error=error) if error else row.values(error=None, due_at=None, sent_at=now))


def drop_other_recipients(connection: Connection, recipients: Collection[str]) -> None:
    others = update(report_mails).where(_mails.due_at.is_not(None), _mails.recipient.not_in(recipients))
    connection.execute(others.values(due_at=None, error="no longer a recipient"))


def bring_mails_forward(connection: Connection, now: datetime) -> None:
    """Makes every unsent mail due now, after the clock was set back."""
    connection.execute(update(report_mails).where(_mails.due_at > now).values(due_at=now))


def give_up_mails(connection: Connection) -> list[str]:
    """Stops trying the mails that have failed, and returns the recipient of each."""
    failing = update(report_mails).where(_mails.due_at.is_not(None), _mails.error.is_not(None))
    return list(connection.scalars(failing.values(due_at=None).returning(_mails.recipient)))


def standing_error(connection: Connection) -> str | None:
    """Why a mail that is still being tried has not gone."""
    failing = select(_mails.error).where(_mails.due_at.is_not(None), _mails.error.is_not(None))
    error: str | None = connection.scalar(failing)
    return error
