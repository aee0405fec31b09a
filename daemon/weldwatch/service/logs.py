"""One JSON object a line on standard error, or plain lines on a terminal. Secrets are blanked in both."""

import json
import logging
import os
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from urllib.parse import parse_qs, unquote, urlsplit

from pydantic import SecretStr

from weldwatch.config import Settings

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_SYSLOG_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3, logging.CRITICAL: 2}


class _Formatter(logging.Formatter):
    def __init__(self, secrets: list[str], *, as_json: bool, to_journal: bool) -> None:
        super().__init__()
        self._secrets = sorted(secrets, key=len, reverse=True)
        self._as_json = as_json
        self._to_journal = to_journal

    def format(self, record: logging.LogRecord) -> str:
        facts = {name: value for name, value in vars(record).items() if name not in _BUILT_IN}
        if record.exc_info:
            facts["trace"] = self.formatException(record.exc_info)
        facts = {name: self._blank(value) for name, value in facts.items()}
        time = datetime.fromtimestamp(record.created, UTC)
        level, event = record.levelname.lower(), self._blank(record.getMessage())
        if self._as_json:
            stamp = time.isoformat(timespec="milliseconds")
            # The journal takes this off the line, which stays JSON.
            priority = f"<{_SYSLOG_PRIORITIES.get(record.levelno, 6)}>" if self._to_journal else ""
            return priority + json.dumps(
                {"time": stamp, "level": level, "logger": record.name, "event": event, **facts}
            )
        line = " ".join([f"{time.astimezone():%H:%M:%S} {level:7} {event}", *(f"{k}={v}" for k, v in facts.items())])
        return "".join(each if each.isprintable() else repr(each)[1:-1] for each in line)

    def _blank(self, value: object) -> object:
        if value is None or isinstance(value, int | float):
            return value
        text = str(value)
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


def configure_logs(settings: Settings) -> None:
    handler = logging.StreamHandler(sys.stderr)
    secrets = list(filter(None, _secrets(settings)))
    handler.setFormatter(_Formatter(secrets, as_json=not sys.stderr.isatty(), to_journal=_writes_to_journal()))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("weldwatch").setLevel(settings.log_level.upper())
    # DBOS adds a plain handler of its own unless it finds one.
    logging.getLogger("dbos").handlers = [logging.NullHandler()]
    logging.getLogger("dbos").propagate = True


def _writes_to_journal() -> bool:
    """Whether standard error goes to the journal. A process whose output was redirected inherits the variable too."""
    stream = os.fstat(2)
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


def _secrets(settings: Settings) -> Iterator[str]:
    for _, setting in settings:
        for value in setting if isinstance(setting, tuple) else (setting,):
            if isinstance(value, SecretStr):
                yield value.get_secret_value()
    if settings.database_url:
        url = urlsplit(settings.database_url.get_secret_value())
        yield from (url.password or "", unquote(url.password or ""), *parse_qs(url.query).get("password", ()))
