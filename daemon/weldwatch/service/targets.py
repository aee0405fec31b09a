"""Where alerts go: mail addresses, and webhooks and chat services through Apprise."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from weldwatch.config import Settings
from weldwatch.errors import SettingsError, WeldwatchError
from weldwatch.incidents import IncidentKind
from weldwatch.service.mail import send_mail

_ALL_KINDS = frozenset(IncidentKind)
# Discord takes 2,000 characters, the title included.
_LONGEST_CHAT_MESSAGE = 1800


@dataclass(frozen=True)
class Target:
    name: str
    send: Callable[[str, str], None]
    """Takes a title and a text. Raises WeldwatchError unless the message was taken."""
    kinds: frozenset[IncidentKind] = _ALL_KINDS
    longest: int = 100_000
    """The most characters in one message's text."""


def check_alerts(settings: Settings) -> None:
    """Raises SettingsError if an alert target is set wrongly. It sends nothing."""
    alert_targets(settings)


def alert_targets(settings: Settings) -> list[Target]:
    targets = [
        _webhook(settings, f"alert_urls, entry {number}", url.get_secret_value())
        for number, url in enumerate(settings.alert_urls, 1)
    ]
    cracks = frozenset({IncidentKind.CRACK})
    mailed = {"alert_mail_to": _ALL_KINDS - cracks if settings.crack_mail_to else _ALL_KINDS, "crack_mail_to": cracks}
    by_address: dict[str, frozenset[IncidentKind]] = {}
    for setting, kinds in mailed.items():
        for address in getattr(settings, setting):
            if not (settings.smtp_host and settings.mail_from):
                raise SettingsError(f"setting {setting}: needs a mail server. Set smtp_host and mail_from")
            by_address[address] = by_address.get(address, frozenset()) | kinds
    for address, kinds in by_address.items():
        targets.append(Target(address, partial(send_mail, settings.model_copy(update={"mail_to": (address,)})), kinds))
    return targets


def _webhook(settings: Settings, name: str, url: str) -> Target:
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

    return Target(name, send, longest=_LONGEST_CHAT_MESSAGE)
