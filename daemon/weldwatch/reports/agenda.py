"""Finds all that a report must ask for: of its own films, and whatever else is open in the lab."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from weldwatch.assessment.verdict import Owed
from weldwatch.domain import Disposition
from weldwatch.incidents import OUTAGES, Incident, IncidentKind
from weldwatch.reports.subject import Subject
from weldwatch.reports.triage import CRACKS, REMEDIES, Need, needs_of
from weldwatch.store.database import Connection
from weldwatch.store.incidents import open_incidents, outages_between
from weldwatch.store.joint_lists import JointRow, followed_up, joints_of_films
from weldwatch.store.reports import ReportKind, ReportRow, late_films_of
from weldwatch.store.summaries import (
    FilmSummary,
    open_summaries,
    successors,
    summaries_in,
    summaries_of,
    summaries_with_parts,
)

# Cameras and scanners count from 1 again, so the same name need not be the same film.
_COUNTED_NAME = re.compile(r"(img|image|dsc[a-z]?|p|pic|photo|scan)?[\W_]*\d+", re.IGNORECASE)
_HALF = 32


@dataclass(frozen=True, kw_only=True)
class Agenda:
    subject: Subject
    seen: list[FilmSummary]
    """All files of the subject."""
    own: list[FilmSummary]
    """Those that it counts. The nightly report is mailed, so it leaves out backlog."""
    late: Sequence[FilmSummary]
    """Films of earlier days that this report is the first to tell of."""
    told: set[int]
    """The IDs of both. Any other film is carried over."""
    needs: dict[Need, list[FilmSummary]]
    """The report's own films first, and the worst first among each."""
    outages: list[Incident]
    unread_logs: list[Incident]
    """Weld logs and acceptance tables whose last good content is still in force."""
    joints: list[JointRow]
    """Those that the films told of show."""

    @property
    def fingerprint(self) -> str:
        """One half changes with the report's own films, and the other with what is open."""
        asked = [(need, film.id) for need, films in self.needs.items() if need is not Need.LATER for film in films]
        outages = [(each.id, each.ended_at is None) for each in self.outages + self.unread_logs]
        return _films_digest(self.seen) + _digest((sorted(asked), outages, [joint.owed for joint in self.joints]))


def films_of(connection: Connection, subject: Subject) -> list[FilmSummary]:
    if subject.film_ids is None:
        return summaries_in(connection, subject.period)
    return summaries_with_parts(connection, subject.film_ids)


def has_same_films(report: ReportRow, films: Sequence[FilmSummary]) -> bool:
    return report.fingerprint[:_HALF] == _films_digest(films)


def read_agenda(connection: Connection, subject: Subject, late: Sequence[FilmSummary] = ()) -> Agenda:
    seen = films_of(connection, subject)
    own = [film for film in seen if not (film.backlog and subject.kind is ReportKind.NIGHTLY)]
    told = {film.id: film for film in (*own, *late)}
    others = [film for film in open_summaries(connection) if film.id not in told]

    needs: dict[Need, list[FilmSummary]] = {need: [] for need in Need}
    for film, need in _still_owed(connection, [*told.values(), *others]):
        if listed_as := need if film.id in told else _carried_as(need, film, subject):
            needs[listed_as].append(film)
    for films in needs.values():
        films.sort(key=lambda film: (film.id not in told, film.urgency or 0))

    outages = outages_between(connection, subject.period.start, subject.period.end)
    standing = open_incidents(connection)
    outages += [each for each in standing if each.kind in OUTAGES and each not in outages]
    return Agenda(
        subject=subject,
        seen=seen,
        own=own,
        late=late,
        told=set(told),
        needs=needs,
        outages=outages,
        unread_logs=[each for each in standing if each.kind is IncidentKind.WELD_LOG],
        joints=joints_of_films(connection, told),
    )


def agenda_now(connection: Connection, report: ReportRow) -> Agenda:
    """What a written report would ask for now."""
    return read_agenda(connection, Subject.of(report), summaries_of(connection, late_films_of(connection, report.id)))


def is_outdated(connection: Connection, report: ReportRow) -> bool:
    """A batch never is, since the records do not hold which films it had."""
    if report.kind is ReportKind.BATCH:
        return False
    # Its own films are far quicker to compare than all that is open.
    is_same = has_same_films(report, films_of(connection, Subject.of(report)))
    return not is_same or agenda_now(connection, report).fingerprint != report.fingerprint


def _carried_as(need: Need, film: FilmSummary, subject: Subject) -> Need | None:
    """A crack is listed whatever its date. The rest of what came after the period is only counted."""
    if need in CRACKS:
        return Need.BACKLOG_CRACK if film.backlog and need is Need.CRACK else need
    if film.digitized_at < subject.period.end:
        return need
    return Need.LATER if need.is_urgent else None


def _still_owed(connection: Connection, films: Sequence[FilmSummary]) -> list[tuple[FilmSummary, Need]]:
    """Each film's needs, less those that a later film has met."""
    asked = [(film, need) for film in films for need in needs_of(film)]
    unjudged = [film for film, need in asked if need in REMEDIES]
    repaired = followed_up(connection, [film.id for film, need in asked if need is Need.REPAIR], Owed.REPAIR)
    replaced = followed_up(connection, [film.id for film in unjudged], Owed.RESHOOT)
    replaced |= _digitized_again(connection, [f.id for f in unjudged if f.standing.in_force != Disposition.RESHOOT])
    return [
        (film, need)
        for film, need in asked
        if not (need is Need.REPAIR and film.id in repaired) and not (need in REMEDIES and film.id in replaced)
    ]


def _digitized_again(connection: Connection, film_ids: Sequence[int]) -> set[int]:
    """Those that a usable file has since overwritten. A joint knows this of its own films, but some have no joint."""
    return {
        film_id
        for film_id, path, later in successors(connection, film_ids)
        if not later.needs_reshoot and not _COUNTED_NAME.fullmatch(PurePosixPath(path).stem)
    }


def _films_digest(films: Sequence[FilmSummary]) -> str:
    return _digest(sorted((f.id, f.changed_at.timestamp(), f.state, f.digest, f.review_version) for f in films))


def _digest(facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:_HALF]
