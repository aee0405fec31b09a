"""Tells people of each incident once, and of each outage's end."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import product

from weldwatch.config import Settings
from weldwatch.errors import WeldwatchError
from weldwatch.history.joints import weld_in_words
from weldwatch.incidents import Incident, IncidentKind
from weldwatch.monitoring.alarms import Alarms
from weldwatch.reports.rendering import links_to_viewer
from weldwatch.reports.wording import counted
from weldwatch.service.targets import Target, alert_targets
from weldwatch.store import incidents
from weldwatch.store.alert_deliveries import Delivery, add_deliveries, deliveries, forget_deliveries
from weldwatch.store.database import DATABASE_OUTAGES, Connection, Database

log = logging.getLogger(__name__)

_FIRST_RETRY_S = 2
_LONGEST_RETRY_S = 600
_CRACKS_FIRST = sorted(IncidentKind, key=lambda kind: kind is not IncidentKind.CRACK)


@dataclass(frozen=True)
class _Alert:
    kind: IncidentKind
    subject: str
    started_at: datetime
    text: str = field(compare=False)
    is_end: bool = False

    @property
    def title(self) -> str:
        return f"Over: {self.kind.label.lower()}" if self.is_end else self.kind.label


@dataclass
class _Outbox:
    """How one target is being served."""

    target: Target
    told: set[_Alert] = field(default_factory=set)
    """Kept here only until it is in the records, which may be out of reach."""
    cause: str | None = None
    """Why the last try failed."""
    pause: float = 0.0
    next_try: float = 0.0

    def awaits(self, alert: _Alert) -> bool:
        is_about_itself = (alert.kind, alert.subject) == (IncidentKind.UNDELIVERED, self.target.name)
        return alert.kind in self.target.kinds and alert not in self.told and not is_about_itself


class Alerter:
    """Sends the alerts that are due. A target that fails is an incident, and is tried until it has had them all."""

    def __init__(self, settings: Settings, database: Database, alarms: Alarms) -> None:
        self._settings = settings
        self._database = database
        self._alarms = alarms
        self._outboxes = {target.name: _Outbox(target) for target in alert_targets(settings)}

    def send_due(self) -> None:
        self._send_database_alarm()
        try:
            with self._database.snapshot() as connection:
                standing = {(each.kind, each.subject): each.message for each in incidents.open_incidents(connection)}
                due = {self._start(connection, each): each.id for each in incidents.awaiting_alert(connection)}
                # "Over" must not be the last word on something that has broken again.
                ended = [e for e in incidents.awaiting_end_alert(connection) if (e.kind, e.subject) not in standing]
                due |= {self._end(each): each.id for each in ended}
                recorded = deliveries(connection)
        except DATABASE_OUTAGES:
            return
        for (alert, number), (name, outbox) in product(due.items(), self._outboxes.items()):
            is_stale = alert.kind is IncidentKind.UNDELIVERED and (alert.kind, alert.subject) not in standing
            if is_stale or Delivery(number, alert.is_end, name) in recorded:
                outbox.told.add(alert)
        self._tell(list(due))
        self._record_deliveries(due, recorded)
        self._record_failures(
            due, {name: text for (kind, name), text in standing.items() if kind is IncidentKind.UNDELIVERED}
        )
        for outbox in self._outboxes.values():
            outbox.told -= due.keys()

    def _record_deliveries(self, due: dict[_Alert, int], recorded: set[Delivery]) -> None:
        outboxes = self._outboxes.values()
        made = {
            Delivery(due[alert], alert.is_end, each.target.name)
            for each in outboxes
            for alert in each.told & due.keys()
        }
        done = [alert for alert in due if not any(each.awaits(alert) for each in outboxes)]
        if done or made - recorded:
            with self._database.begin() as connection:
                add_deliveries(connection, made)
                for is_end, mark in ((False, incidents.mark_alerted), (True, incidents.mark_end_alerted)):
                    numbers = [due[alert] for alert in done if alert.is_end == is_end]
                    mark(connection, numbers, datetime.now(UTC))
                    forget_deliveries(connection, numbers, is_end=is_end)

    def _record_failures(self, due: dict[_Alert, int], standing: dict[str, str]) -> None:
        """Keeps an incident open for each target that is owed an alert which it has refused."""
        owed = {name: [alert for alert in due if outbox.awaits(alert)] for name, outbox in self._outboxes.items()}
        failing = {
            name: f"{name} has not had {counted(len(alerts), 'alert')} "
            f"({', '.join(sorted({alert.title.lower() for alert in alerts}))}): {self._outboxes[name].cause}"
            for name, alerts in owed.items()
            if alerts and self._outboxes[name].cause
        }
        if failing != standing:
            with self._database.begin() as connection:
                for name in standing.keys() - failing.keys():
                    incidents.close_incident(connection, IncidentKind.UNDELIVERED, name, datetime.now(UTC))
                for name, message in failing.items():
                    incidents.open_incident(connection, IncidentKind.UNDELIVERED, name, message, datetime.now(UTC))

    def _send_database_alarm(self) -> None:
        """Tells of a lost database straight from memory, with whatever else could not be saved."""
        if self._alarms.subjects(IncidentKind.DATABASE_LOST):
            starts = (each for each in self._alarms.unsaved() if each.is_start)
            self._tell([self._alert(each.kind, each.subject, each.message or "", each.at) for each in starts])

    def _alert(self, kind: IncidentKind, subject: str, message: str, at: datetime) -> _Alert:
        return _Alert(kind, subject, at, f"{self._local(at)}  {message}")

    def _start(self, connection: Connection, incident: Incident) -> _Alert:
        settings, lines = self._settings, [incident.message]
        if incident.kind is IncidentKind.CRACK:
            lines.append(weld_in_words(connection, int(incident.subject)))
            if links_to_viewer(settings):
                lines.append(settings.viewer_url(int(incident.subject)))
        elif incident.kind is IncidentKind.DOWNTIME and incident.ended_at:
            lines.append(f"Running again since {self._local(incident.ended_at)}")
        return self._alert(incident.kind, incident.subject, "\n".join(filter(None, lines)), incident.started_at)

    def _end(self, incident: Incident) -> _Alert:
        until = self._local(incident.ended_at or incident.started_at)
        text = f"{until}  Over. Since {self._local(incident.started_at)} it had been: {incident.message}"
        return _Alert(incident.kind, incident.subject, incident.started_at, text, is_end=True)

    def _local(self, moment: datetime) -> str:
        return f"{self._settings.calendar.local(moment):%Y-%m-%d %H:%M}"

    def _tell(self, alerts: list[_Alert]) -> None:
        for outbox in self._outboxes.values():
            if time.monotonic() >= outbox.next_try:
                _send(outbox, list(filter(outbox.awaits, alerts)))


def give_up_alerts(connection: Connection) -> list[str]:
    """Stops trying the alerts that targets have refused so far, and says what those were."""
    failing = [each for each in incidents.open_incidents(connection) if each.kind is IncidentKind.UNDELIVERED]
    due = [(each.id, False) for each in incidents.awaiting_alert(connection)]
    due += [(each.id, True) for each in incidents.awaiting_end_alert(connection)]
    for failure in failing:
        add_deliveries(connection, (Delivery(number, is_end, failure.subject) for number, is_end in due))
        incidents.close_incident(connection, failure.kind, failure.subject, datetime.now(UTC))
    return [failure.message for failure in failing]


def _send(outbox: _Outbox, alerts: list[_Alert]) -> None:
    target = outbox.target
    try:
        for news in _messages(alerts, target.longest):
            target.send(news[0].title, "\n".join(alert.text for alert in news)[: target.longest])
            outbox.told.update(news)
            outbox.cause, outbox.pause = None, 0.0
    except WeldwatchError as error:
        outbox.cause, outbox.pause = str(error), min(max(outbox.pause * 2, _FIRST_RETRY_S), _LONGEST_RETRY_S)
        outbox.next_try = time.monotonic() + outbox.pause
        log.warning("alert not delivered", extra={"target": target.name, "cause": str(error)})


def _messages(alerts: list[_Alert], longest: int) -> Iterator[list[_Alert]]:
    """Joins the alerts of each kind as far as they fit in a message, so that a bad hour is not a hundred mails."""
    for is_end, kind in product((False, True), _CRACKS_FIRST):
        news: list[_Alert] = []
        for alert in (each for each in alerts if (each.is_end, each.kind) == (is_end, kind)):
            if news and sum(len(each.text) + 1 for each in news) + len(alert.text) > longest:
                yield news
                news = []
            news.append(alert)
        if news:
            yield news
