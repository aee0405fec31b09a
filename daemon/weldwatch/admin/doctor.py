"""Checks an installation without changing it. A check returns what it found, or raises with the fix."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from operator import attrgetter
from pathlib import Path

from weldwatch.admin.reinspection import rescaling_advice
from weldwatch.admin.switching.trial import missed_cracks
from weldwatch.admin.units import installed_units
from weldwatch.archive.models import ModelArchive, model_label, read_choice
from weldwatch.background import BackgroundCall
from weldwatch.config import Settings
from weldwatch.config.daemon import Share
from weldwatch.config.sources import file_source, form_of
from weldwatch.errors import SettingsError, StoreError, WeldwatchError, access_hint
from weldwatch.incidents import IncidentKind
from weldwatch.inspection.hints import film_hints
from weldwatch.models.manifest import read_model
from weldwatch.records.rules import read_tables, rules_from
from weldwatch.records.weld_logs import read_log
from weldwatch.reports.rendering import Renderer, require_pdf
from weldwatch.service.mail import check_mail
from weldwatch.service.startup import check_shares
from weldwatch.service.targets import check_alerts
from weldwatch.store.database import check_sqlite_place, connected, database_url, read_revision
from weldwatch.store.incidents import open_incidents
from weldwatch.store.schema import known_revisions

_PATIENCE_S = 30
_NEEDED_OF_A_LOG = {"acceptance code": "code", "thickness": "thickness_mm", "diameter": "length_mm"}


class Grade(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    grade: Grade
    message: str


class _AdviceError(WeldwatchError):
    """weldwatch would run, but probably not as wanted."""


def examine(settings: Settings, config: Path | None, *, quick: bool = False) -> Iterator[Diagnosis]:
    """Runs every check. `quick` leaves out the trial film, which loads the networks."""
    checks: list[tuple[str, Callable[[], str]]] = [
        ("settings", partial(_settings_file, config)),
        ("data", partial(_writable, settings.data, "data", settings)),
        ("archive", partial(_writable, settings.archive_folder, "archive", settings)),
        ("systemd", partial(_units, settings, config)),
        ("database", partial(_database, settings)),
        ("watch", partial(_watched, settings)),
        *(("share", partial(_share, share)) for share in settings.watched),
        ("scale", partial(_scale, settings, config)),
        ("welds", partial(_welds, settings)),
        ("reports", partial(_reports, settings)),
        ("pages", partial(_pages, settings)),
        ("mail", partial(_mail, settings)),
        ("alerts", partial(_alerts, settings)),
        ("delivery", partial(_delivery, settings)),
        ("model", partial(_model, settings)),
    ]
    for subject, check in checks:
        result = _run_check(subject, partial(_in_time, check, min(_PATIENCE_S, settings.share_timeout_seconds)))
        yield result
    model_is_sound = result.grade is not Grade.FAULT
    if model_is_sound and not quick:
        yield _run_check("device", partial(_trial_film, settings))


def _run_check(subject: str, check: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(subject, Grade.OK, check())
    except _AdviceError as error:
        return Diagnosis(subject, Grade.WARNING, str(error))
    except WeldwatchError as error:
        return Diagnosis(subject, Grade.FAULT, f"{error}{access_hint(error)}")
    except OSError as error:
        fix = "Check the path, that it is mounted, and that this user may use it"
        return Diagnosis(subject, Grade.FAULT, f"{error.filename}: {error.strerror}{access_hint(error)}. {fix}")


def _in_time(check: Callable[[], str], seconds: float) -> str:
    answer = BackgroundCall("check", check)
    if not answer.ends_within(seconds):
        raise SettingsError(f"no answer in {seconds:g} s. Check its mount or its server")
    return answer.result()


def _settings_file(config: Path | None) -> str:
    if config is None:
        return "defaults and variables; no settings file was given with --config"
    secrets = [name for name in file_source(config).values if form_of(Settings.model_fields[name]).is_secret]
    if secrets and config.stat().st_mode & 0o004:
        raise _AdviceError(f"every user can read {secrets[0]} in {config}. Run `chmod o-r {config}`")
    return str(config)


def _writable(folder: Path, setting: str, settings: Settings) -> str:
    nearest = next(each for each in (folder.absolute(), *folder.absolute().parents) if each.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise SettingsError(
            f"cannot write in {nearest}: {error.strerror}. Give this user that folder, or change {setting}"
        ) from None
    free_gb = shutil.disk_usage(nearest).free / 1e9
    if free_gb < settings.low_disk_gb:
        raise SettingsError(f"only {free_gb:.1f} GB are free for {folder}. Make room, or change {setting}")
    return f"{folder}, {free_gb:.0f} GB free" + ("" if folder.exists() else "; it is made at the first start")


def _units(settings: Settings, config: Path | None) -> str:
    """Checks that the units may write to the folders. This process is not confined, so its writing proves nothing."""
    units = installed_units(config) if config else {}
    for unit, writable in units.items():
        for folder in (settings.data.absolute(), settings.archive_folder.absolute()):
            allowed = [each for each in writable if folder.resolve().is_relative_to(each.resolve())]
            if not allowed:
                remove = shlex.join(["rm", *map(str, units)])
                write = shlex.join(["weldwatch", "init", str(config), "--systemd", str(unit.parent)])
                raise SettingsError(
                    f"{unit} is out of date: it does not let the service write to {folder}. "
                    f"As root, run `{remove} && {write} && systemctl daemon-reload`, and restart the service"
                )
            if not any(map(Path.exists, allowed)):
                raise SettingsError(
                    f"the service cannot make {folder}. As root, mount it, "
                    f"or run `install -d -m 0750 -o weldwatch -g weldwatch {shlex.quote(str(folder))}`"
                )
    return "the units may write to the data folder and the archive" if units else "no unit runs on these settings"


def _database(settings: Settings) -> str:
    if not settings.database_url:
        check_sqlite_place(settings)
        if not settings.sqlite_file.exists():
            return "SQLite; it is made at the first start"
    with connected(database_url(settings)) as database:
        revision = read_revision(database)
        if revision == known_revisions()[-1]:
            return f"{database.location}, schema {revision}"
        return f"{database.location}; its schema is {'upgraded' if revision else 'made'} at the next start"


def _watched(settings: Settings) -> str:
    if not settings.watched:
        raise _AdviceError("no folder is set, which suits only a worker. Set watch, or give `run` --watch DIR")
    check_shares(settings)
    return "no folder lies inside another"


def _share(share: Share) -> str:
    with os.scandir(share.path) as entries:
        is_empty = next(entries, None) is None
    if is_empty and not share.may_be_empty:
        raise _AdviceError(f"{share.path} is empty. Check that the share is mounted there")
    return f"{share.path} can be read"


def _scale(settings: Settings, config: Path | None) -> str:
    # A database that does not open has a line of its own.
    with suppress(StoreError):
        if advice := rescaling_advice(settings, config):
            raise _AdviceError(advice)
    hints = film_hints(settings)
    each_share_has_one = settings.watched and all(each.mm_per_px or each.film_width_mm for each in settings.watched)
    if hints.scale or hints.film_width_mm or each_share_has_one:
        return "set"
    raise _AdviceError(
        "without one, a camera shot whose belt and IQI cannot be read gets no millimetres and no acceptance advice. "
        "Run `weldwatch calibrate`, or set mm_per_px or film_width_mm"
    )


def _welds(settings: Settings) -> str:
    rules_from(settings, read_tables(settings))
    found, lacking = ["the acceptance tables can be read"], []
    for path in settings.weld_logs:
        log = read_log(path, settings).log
        unread = f"columns not read: {', '.join(log.unread_columns)}" if log.unread_columns else "every column read"
        found.append(f"{path.name} has {len(log.welds):,} welds ({unread})")
        absent = [name for name, field in _NEEDED_OF_A_LOG.items() if not any(map(attrgetter(field), log.welds))]
        if absent and log.unread_columns:
            lacking.append(f"{path.name} gives no {' or '.join(absent)} ({unread})")
    if lacking:
        raise _AdviceError(f"{'; '.join(lacking)}. If one of those columns holds it, map that in weld_log_columns")
    return "; ".join(found)


def _reports(settings: Settings) -> str:
    Renderer(settings).check_templates()
    if settings.report_pdf:
        require_pdf()
    calendar = settings.calendar
    now = calendar.local(datetime.now(UTC))
    return f"shifts {', '.join(calendar.names)} in {calendar.zone}, where it is {now:%H:%M}"


def _pages(settings: Settings) -> str:
    from weldwatch.web.server import check_tls

    if not settings.web:
        return "off"
    check_tls(settings)
    return settings.base_url


def _mail(settings: Settings) -> str:
    if not settings.smtp_host:
        return "off; reports are only written to the data folder"
    check_mail(settings)
    return f"{settings.smtp_host} answers"


def _alerts(settings: Settings) -> str:
    check_alerts(settings)
    if settings.alert_gap:
        raise _AdviceError(settings.alert_gap)
    faults, cracks = settings.alert_mail_to, settings.crack_mail_to or settings.alert_mail_to
    return (
        f"faults are mailed to {', '.join(faults) or 'nobody'}; cracks to {', '.join(cracks) or 'nobody'}; "
        f"webhooks: {len(settings.alert_urls)}"
    )


def _delivery(settings: Settings) -> str:
    standing = []
    # A database that does not open has a line of its own.
    with suppress(StoreError), connected(database_url(settings)) as database:
        exists = settings.database_url or settings.sqlite_file.exists()
        if exists and read_revision(database) == known_revisions()[-1]:
            with database.connect() as connection:
                standing = open_incidents(connection)
    if held_up := [each.message for each in standing if each.kind in (IncidentKind.UNDELIVERED, IncidentKind.REPORTS)]:
        raise SettingsError(f"{'; '.join(held_up)}. Mend that, or give up with `weldwatch acknowledge --undelivered`")
    return "no alert or report is on record as held up"


def _model(settings: Settings) -> str:
    choice = read_choice(settings)
    stamp = read_model(choice.folder).stamp
    found = f"{model_label(stamp.name, stamp.sha256)}, {choice.why(settings)}"
    if (
        choice.is_pinned
        and (switch := ModelArchive(settings.archive_folder).latest())
        and switch.sha256 != stamp.sha256
    ):
        raise _AdviceError(
            f"{found}, while `models use` chose {model_label(switch.name, switch.sha256)}. "
            "Remove the setting, so that every process uses the same model"
        )
    if choice.switch and choice.folder and choice.switch.sha256 != stamp.sha256:
        raise _AdviceError(f"{found}, has had its manifest changed since. Choose a model again with `models use`")
    return f"{found}, with the right checksums"


def _trial_film(settings: Settings) -> str:
    """Runs every network, since a GPU can be listed and still fail at its first convolution."""
    from weldwatch.inspection.inspector import Inspector

    inspector = Inspector(read_choice(settings).applied_to(settings))
    missed = missed_cracks(inspector)
    if inspector.device.startswith("CPU") and Path("/proc/driver/nvidia").exists():
        raise _AdviceError("this machine has an NVIDIA driver, but TensorFlow uses the CPU. Install the gpu extra")
    if missed:
        raise _AdviceError(f"on {inspector.device}, the model {missed}. Measure it with `weldwatch evaluate`")
    return f"{inspector.device}; a simulated crack was flagged"
