"""What the documents and the pages say of a joint and its films."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from weldwatch.assessment.checks import quality_of
from weldwatch.assessment.coverage import LENGTH_TOLERANCE, Basis, length_shown_mm
from weldwatch.assessment.decisions import Action, Decision
from weldwatch.assessment.joint_films import JointFilm
from weldwatch.assessment.quality import Quality
from weldwatch.assessment.technique import Technique, technique_for
from weldwatch.assessment.verdict import JointAssessment, films_of_present_weld
from weldwatch.domain import Disposition, ReviewState
from weldwatch.history import FilmRow, IndicationRow, indications_of
from weldwatch.history.joints import JointHistory, histories_of
from weldwatch.records.assessing import gather_evidence
from weldwatch.reports.wording import belt_span
from weldwatch.store.database import Connection, batches
from weldwatch.store.reviews import list_decisions
from weldwatch.store.techniques import techniques_in_force
from weldwatch.welds.names import repair_of
from weldwatch.welds.weld import Weld, WeldKey, key_text


@dataclass(frozen=True, kw_only=True)
class ExaminedFilm:
    row: FilmRow
    facts: JointFilm
    quality: Quality
    flaws: list[IndicationRow]
    """Those that a person confirmed."""
    dispositions: list[Decision]
    """Every one that it was given, the newest first."""
    repaired_by: tuple[str, ...]
    """The logged welders of the repair that it shows."""
    is_open: bool
    """Its repair or reshoot is still to come."""

    @property
    def disposition(self) -> Decision | None:
        """The one that is in force."""
        return self.dispositions[0] if self.dispositions and self.facts.standing.in_force else None

    @property
    def belt(self) -> str | None:
        return belt_span(self.row)


@dataclass(frozen=True, kw_only=True)
class ExaminedJoint:
    history: JointHistory
    films: list[ExaminedFilm]
    """Those that have a result."""
    technique: Technique | None

    @property
    def key(self) -> str:
        return key_text(self.history.record.key)

    @property
    def label(self) -> str:
        return self.history.record.label

    @property
    def assessment(self) -> JointAssessment:
        return self.history.record.assessment

    @property
    def thickness_mm(self) -> float | None:
        """The log's, or else a DICONDE file's."""
        weld = self.history.weld
        return (weld and weld.thickness_mm) or next((film.row.thickness_mm for film in self.films), None)

    @property
    def code(self) -> str | None:
        """As it is logged, or else the lab's default."""
        weld = self.history.weld
        return (weld and weld.code) or next((film.row.code for film in self.films), None)

    @property
    def to_repair(self) -> list[ExaminedFilm]:
        """The rejected films that no later repair has overtaken."""
        rejected = [film for film in self.films if film.is_open and film.facts.standing.is_rejected]
        newest = {film.row.segment: film.facts.stage for film in rejected}
        return [film for film in rejected if not film.row.segment or film.facts.stage == newest[film.row.segment]]

    @property
    def coverage_in_words(self) -> str:
        result, coverage = self.assessment, self.assessment.coverage
        if result.statement:
            despite = f" The records alone say: {coverage.shortfall}." if coverage.shortfall else ""
            return f"Whole weld, as stated by {result.statement.by}: {result.statement.reason.rstrip('.')}.{despite}"
        if not any(film.facts.is_usable for film in self.films):
            return "None."
        if result.covered_percent is None:
            return "Only in part." if coverage.gaps else "Not known."
        share = "Whole weld" if coverage.is_whole else f"About {result.covered_percent}%"
        weld, shown = self.history.weld, length_shown_mm(films_of_present_weld(self.history.record.films))
        length = (weld and weld.length_mm) or 0
        if (
            coverage.basis is Basis.INTERVALS
            and coverage.is_whole
            and shown
            and shown < length * (1 - LENGTH_TOLERANCE)
        ):
            return f"{share}, by named intervals, though the pictures measure {shown:,.0f} of {length:,.0f} mm."
        return f"{share}, by {coverage.basis.label}."

    @cached_property
    def fingerprint(self) -> str:
        """Of the facts alone, so that a new wording, technique sheet or acceptance table outdates no report."""
        weld, statement = self.history.weld, self.assessment.statement
        logged = weld and [sorted(weld.welders), *(getattr(weld, name) for name in _LOGGED_FACTS)]
        films = [
            [film.row.sha256, film.row.segment, film.row.exposure, film.disposition and film.disposition.id]
            + [(flaw.kind, flaw.length_mm, flaw.width_mm) for flaw in film.flaws]
            for film in self.films
        ]
        return digest_of([self.key, self.history.verdict, logged, statement and statement.reason, films])


_LOGGED_FACTS = ("thickness_mm", "diameter", "length_mm", "material", "process", "wps", "welded_on", "code")


def digest_of(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()


def examine(connection: Connection, keys: Collection[WeldKey]) -> list[ExaminedJoint]:
    """Reads up to one batch of joints, in the order given."""
    histories, sheets = histories_of(connection, keys), techniques_in_force(connection)
    rows = [row for history in histories for row in history.films if row.status]
    flaws = defaultdict(list)
    for flaw in indications_of(connection, (row for row in rows if row.confirmed)):
        if flaw.review is ReviewState.CONFIRMED:
            flaws[flaw.film.id].append(flaw)
    given = {
        row.id: list_decisions(connection, film_id=row.id, action=Action.DISPOSITION) if row.disposition else []
        for row in rows
    }
    qualities = _qualities(connection, rows, given)

    def films_of(history: JointHistory) -> list[ExaminedFilm]:
        facts, result = {film.id: film for film in history.record.films}, history.record.assessment
        still_open = {film.id for film in (*result.open_repairs, *result.open_reshoots)}
        return [
            ExaminedFilm(
                row=row,
                facts=facts[row.id],
                quality=qualities[row.id],
                flaws=flaws[row.id],
                dispositions=given[row.id],
                repaired_by=history.weld.repairs.get(repair_of(row.exposure) or "", ()) if history.weld else (),
                is_open=row.id in still_open,
            )
            for row in history.films
            if row.id in facts
        ]

    return [
        ExaminedJoint(history=each, films=films_of(each), technique=technique_for(sheets, each.project, each.line))
        for each in histories
    ]


def diameter_of(weld: Weld | None) -> str | None:
    """As it was logged. A bare number had its unit in the log's heading, so the weld's length stands beside it."""
    if weld and weld.diameter and weld.length_mm and re.fullmatch(r"[\d\s.,/-]+", weld.diameter):
        return f"{weld.diameter} ({weld.length_mm:,.0f} mm of weld)"
    return weld.diameter if weld else None


def position_of(flaw: IndicationRow) -> str:
    """Where a flaw lies: on the number belt, or else along the seam that its film shows."""
    if belt := belt_span(flaw):
        return f"belt {belt}"
    page = f", page {flaw.page}" if flaw.page > 1 else ""
    if flaw.along_mm is None:
        return f"not measured{page}"
    return f"{flaw.along_mm:.0f} mm from the film's start{page}"


def size_of(flaw: IndicationRow) -> str:
    if flaw.length_mm is None:
        return "no scale"
    return f"{'within ' if flaw.is_box else ''}{flaw.length_mm:.1f} × {flaw.width_mm:.1f} mm"


def _qualities(connection: Connection, rows: Iterable[FilmRow], given: dict[int, list[Decision]]) -> dict[int, Quality]:
    """What was recorded with a film's acceptance, or else what is known of it now."""
    found = {
        row.id: quality
        for row in rows
        if row.disposition is Disposition.ACCEPT and given[row.id] and (quality := given[row.id][0].quality)
    }
    for ids in batches(given.keys() - found.keys()):
        found |= {each.film.id: quality_of(each) for each in gather_evidence(connection, ids)}
    return found
