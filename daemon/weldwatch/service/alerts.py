"""Tells people of each incident once, and of each outage's end, by e-mail or through Apprise."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import product

from weldwatch.config import Settings
from weldwatch.errors import SettingsError, WeldwatchError
from weldwatch.history.joints import weld_in_words
from weldwatch.incidents import Incident, IncidentKind
from weldwatch.monitoring.alarms import Alarms
from weldwatch.reports.rendering import links_to_viewer
from weldwatch.service.mail import send_mail
from weldwatch.store.database import DATABASE_OUTAGES, Connection, Database
from weldwatch.store.incidents import awaiting_alert, awaiting_end_alert, mark_alerted, mark_end_alerted, open_incidents

log = logging.getLogger(__name__)

_FIRST_RETRY_S = 2
_LONGEST_RETRY_S = 600
_ALL_KINDS = frozenset(IncidentKind)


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
class _Target:
    name: str
    send: Callable[[str, str], None]
    kinds: frozenset[IncidentKind] = _ALL_KINDS
    told: set[_Alert] = field(default_factory=set)
    pause: float = 0.0
    next_try: float = 0.0

    def awaits(self, alert: _Alert) -> bool:
        return alert.kind in self.kinds and alert not in self.told


class Alerter:
    """Sends the alerts that are due. A target that fails is tried again, without the others hearing twice."""

    def __init__(self, settings: Settings, database: Database, alarms: Alarms) -> None:
        self._settings = settings
        self._database = database
        self._alarms = alarms
        self._targets = _targets(settings)

    def send_due(self) -> None:
        self._send_database_alarm()
        try:
            with self._database.connect() as connection:
                # First, so that no end is read without its start.
                ended = awaiting_end_alert(connection)
                starts = {each.id: self._start(connection, each) for each in awaiting_alert(connection)}
                standing = {(each.kind, each.subject) for each in open_incidents(connection)}
        except DATABASE_OUTAGES:
            return
        # "Over" must not be the last word on something that has broken again.
        ends = {each.id: self._end(each) for each in ended if (each.kind, each.subject) not in standing}
        self._tell([*starts.values(), *ends.values()])
        self._mark_told(starts, mark_alerted)
        self._mark_told(ends, mark_end_alerted)

    def _mark_told(self, alerts: dict[int, _Alert], mark: Callable[[Connection, list[int], datetime], None]) -> None:
        done = [number for number, alert in alerts.items() if not any(each.awaits(alert) for each in self._targets)]
        if done:
            with self._database.begin() as connection:
                mark(connection, done, datetime.now(UTC))
            for target in self._targets:
                target.told -= {alerts[number] for number in done}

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
        """Sends one message for each kind, so that a bad hour is not a hundred mails."""
        for target in self._targets:
            for is_end, kind in product((False, True), IncidentKind):
                news = [each for each in alerts if (each.is_end, each.kind) == (is_end, kind) and target.awaits(each)]
                if news and time.monotonic() >= target.next_try:
                    self._send(target, news[0].title, news)

    def _send(self, target: _Target, title: str, news: list[_Alert]) -> None:
        try:
            target.send(title, "\n".join(alert.text for alert in news))
        except WeldwatchError as error:
            target.pause = min(max(target.pause * 2, _FIRST_RETRY_S), _LONGEST_RETRY_S)
            target.next_try = time.monotonic() + target.pause
            log.warning("alert not delivered", extra={"target": target.name, "cause": str(error)})
        else:
            target.told.update(news)
            target.pause = 0.0


def check_alerts(settings: Settings) -> None:
    """Raises SettingsError if an alert target is set wrongly. It sends nothing."""
    _targets(settings)


def _targets(settings: Settings) -> list[_Target]:
    targets = [
        _webhook(settings, f"alert_urls, entry {number}", url.get_secret_value())
        for number, url in enumerate(settings.alert_urls, 1)
    ]
    cracks = frozenset({IncidentKind.CRACK})
    mailed = {"alert_mail_to": _ALL_KINDS - cracks if settings.crack_mail_to else _ALL_KINDS, "crack_mail_to": cracks}
    for setting, kinds in mailed.items():
        for address in getattr(settings, setting):
            if not (settings.smtp_host and settings.mail_from):
                raise SettingsError(f"setting {setting}: needs a mail server. Set smtp_host and mail_from")
            send = partial(send_mail, settings.model_copy(update={"mail_to": (address,)}))
            targets.append(_Target(address, send, kinds))
    return targets


def _webhook(settings: Settings, name: str, url: str) -> _Target:
    import apprise

    # Its own log lines quote the URL, which holds a token.
    logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)
    service = apprise.Apprise()
    if not service.add(url):
        raise SettingsError(f"setting {name}: not an Apprise URL. A plain webhook is jsons://host/path")

    def send(title: str, text: str) -> None:
        if not service.notify(
            title=f"[{settings.site_name or 'weldwatch'}] {title}",
            body=text,
            notify_type=apprise.NotifyType.WARNING,
            body_format=apprise.NotifyFormat.TEXT,
        ):
            raise WeldwatchError("the service refused, or did not answer")

    return _Target(name, send)
