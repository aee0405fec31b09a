"""Tells people of each incident once, by e-mail or through Apprise."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from weldwatch.config import Settings
from weldwatch.errors import SettingsError, WeldwatchError
from weldwatch.service.mail import send_mail
from weldwatch.store.alarms import Alarms
from weldwatch.store.database import DATABASE_OUTAGES, Database
from weldwatch.store.incidents import IncidentKind, awaiting_alert, mark_alerted

log = logging.getLogger(__name__)

_FIRST_RETRY_S = 2
_LONGEST_RETRY_S = 600


@dataclass(frozen=True)
class _Alert:
    kind: IncidentKind
    subject: str
    started_at: datetime
    text: str = field(compare=False)


@dataclass
class _Target:
    name: str
    send: Callable[[str, str], None]
    told: set[_Alert] = field(default_factory=set)
    pause: float = 0.0
    next_try: float = 0.0


class Alerter:
    """A target that fails is tried again, without the others hearing twice."""

    def __init__(self, settings: Settings, database: Database, alarms: Alarms) -> None:
        self._settings = settings
        self._database = database
        self._alarms = alarms
        self._targets = _targets(settings)

    def send_due(self) -> None:
        self._send_database_alarm()
        try:
            with self._database.connect() as connection:
                incidents = awaiting_alert(connection)
        except DATABASE_OUTAGES:
            return
        alerts = {each.id: self._alert(each.kind, each.subject, each.message, each.started_at) for each in incidents}
        self._tell(list(alerts.values()))
        done = [number for number, alert in alerts.items() if all(alert in each.told for each in self._targets)]
        if done:
            with self._database.begin() as connection:
                mark_alerted(connection, done, datetime.now(UTC))
            for target in self._targets:
                target.told -= {alerts[number] for number in done}

    def _send_database_alarm(self) -> None:
        """Straight from memory, with whatever else could not be saved."""
        if self._alarms.subjects(IncidentKind.DATABASE_LOST):
            starts = (each for each in self._alarms.unsaved() if each.is_start)
            self._tell([self._alert(each.kind, each.subject, each.message or "", each.at) for each in starts])

    def _alert(self, kind: IncidentKind, subject: str, message: str, at: datetime) -> _Alert:
        text = f"{self._settings.calendar.local(at):%Y-%m-%d %H:%M}  {message}"
        if kind is IncidentKind.CRACK and self._settings.web_url:
            text += f"\n{self._settings.viewer_url(int(subject))}"
        return _Alert(kind, subject, at, text)

    def _tell(self, alerts: list[_Alert]) -> None:
        """One message for each kind, so that a bad hour is not a hundred mails."""
        for target in self._targets:
            for kind in IncidentKind:
                news = [each for each in alerts if each.kind is kind and each not in target.told]
                if news and time.monotonic() >= target.next_try:
                    self._send(target, kind.label, news)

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
    """Raises SettingsError. Sends nothing."""
    _targets(settings)


def _targets(settings: Settings) -> list[_Target]:
    targets = [
        _webhook(settings, f"alert_urls, entry {number}", url.get_secret_value())
        for number, url in enumerate(settings.alert_urls, 1)
    ]
    if settings.alert_mail_to and not (settings.smtp_host and settings.mail_from):
        raise SettingsError("setting alert_mail_to: needs a mail server. Set smtp_host and mail_from")
    for address in settings.alert_mail_to:
        targets.append(_Target(address, partial(send_mail, settings.model_copy(update={"mail_to": (address,)}))))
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
