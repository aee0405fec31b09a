"""All that a film's assessment rests on: its result, what people said of it, its logged weld and the lab's rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Self

from weldwatch.assessment.belts import on_its_pipe
from weldwatch.assessment.codes import Code, LabRules
from weldwatch.assessment.geometry import inspected_box
from weldwatch.assessment.kinship import Filed, Kin
from weldwatch.assessment.quality import Quality
from weldwatch.assessment.technique import Technique, technique_for
from weldwatch.assessment.wire_tables import WireTable
from weldwatch.domain import Disposition, FilmTags, FlawName, Indication, Kind, Page, ReviewState, Status, Verdict
from weldwatch.errors import InputError
from weldwatch.reasons import Reason
from weldwatch.welds.identity import Clues, Identity, Log
from weldwatch.welds.lead_lines import Line
from weldwatch.welds.lettering import JointIndex, Lead
from weldwatch.welds.names import name_key
from weldwatch.welds.weld import WeldKey


@dataclass(frozen=True, kw_only=True, slots=True)
class StandingVerdict:
    """A person's latest word on an indication."""

    flaw: int
    """Counts the film's judged flaws from 1. Unlike an indication's number, it outlasts a new inspection."""
    verdict: Verdict
    kind: Kind
    iso_6520: str | None
    """Only where the person gave a finer name than the kind, such as a cluster."""
    drawn: bool
    """The machine did not find it: a person drew it, or confirmed it in an earlier inspection."""
    decided_by: str
    decided_at: datetime


@dataclass(frozen=True, kw_only=True, slots=True)
class RecordedIndication:
    id: int
    indication: Indication
    """As it was recorded, but without its outlines and shape features."""
    verdict: StandingVerdict | None = None

    @property
    def review(self) -> ReviewState:
        return ReviewState(self.verdict.verdict) if self.verdict else ReviewState.UNREVIEWED

    @property
    def name(self) -> FlawName:
        """What it is called now.

        A person's name wins. The machine's finer name, such as cluster, stays only with the machine's kind.
        """
        own, given = self.indication, self.verdict
        if given and (given.iso_6520 or given.kind is not own.kind):
            return FlawName(given.kind, given.iso_6520 or given.kind.iso_6520)
        return FlawName(own.kind, own.iso_6520)

    @property
    def other_kind(self) -> Kind | None:
        """The name from the opinion that was not followed. A person's verdict ends the dispute."""
        own = self.indication
        if self.verdict:
            return None
        return own.first_kind if own.kind is own.second_kind else own.second_kind


class Concern(NamedTuple):
    """One thing that speaks against a film, and that whoever accepts it takes responsibility for."""

    flaw: int | None
    what: str


@dataclass(frozen=True, kw_only=True, slots=True)
class FilmReview:
    """What people have said of the film as a whole."""

    disposition: Disposition | None = None
    flagged_since: bool = False
    """An inspection after the disposition flagged something new or worse."""
    accepted_with: frozenset[Concern] = frozenset()
    proposed_by: str | None = None
    """Who has asked a second person to accept it, since its last disposition."""
    proposed_with: frozenset[Concern] = frozenset()
    line: str | None = None
    joint: str | None = None
    segment: str | None = None
    mm_per_px: float | None = None
    answers: Quality = Quality()
    """What a person saw of the radiograph itself. It wins over what the machine read."""


@dataclass(frozen=True, kw_only=True, slots=True)
class RecordedFilm:
    """A film with its current inspection, if it has one, and its review."""

    id: int
    source: str
    relative_path: str
    digitized_at: datetime
    part: int | None = None
    """Which of its picture's films it is, where there are several."""
    inspection_id: int | None = None
    status: Status | None = None
    reasons: tuple[Reason, ...] = ()
    pages: tuple[Page, ...] = ()
    tags: FilmTags = FilmTags()
    indications: tuple[RecordedIndication, ...] = ()
    review: FilmReview = FilmReview()

    def numbered(self, numbers: Sequence[int]) -> list[RecordedIndication]:
        """The indications that a person has chosen by their numbers, each once."""
        by_number = {each.indication.number: each for each in self.indications}
        if unknown := [number for number in numbers if number not in by_number]:
            raise InputError(f"this film has no indication {unknown[0]}")
        return [by_number[number] for number in dict.fromkeys(numbers)]

    def page(self, number: int) -> Page:
        for page in self.pages:
            if page.number == number:
                return page
        raise InputError(f"this film has no page {number}")

    def scale_of(self, part: Page | RecordedIndication) -> float | None:
        """Millimetres a pixel. A person's scale wins over the inspection's."""
        if isinstance(part, Page):
            return self.review.mm_per_px or (part.scale.mm_per_px if part.scale else None)
        of_page = (self.scale_of(page) for page in self.pages if page.number == part.indication.page)
        return self.review.mm_per_px or part.indication.mm_per_px or next(of_page, None)

    def belt_span_of(self, indication: Indication) -> tuple[float, float] | tuple[None, None]:
        spans = (page.belt_span(indication.box) for page in self.pages if page.number == indication.page)
        return next(spans, (None, None))

    @property
    def belt_span(self) -> tuple[float, float] | tuple[None, None]:
        """The stretch of the belt that was inspected. A file with several belts has no one stretch."""
        belted = [page for page in self.pages for _ in page.belts]
        return belted[0].belts[0].span(inspected_box(belted[0])) if len(belted) == 1 else (None, None)

    def clues(self, rules: LabRules, logged: JointIndex) -> Clues:
        beside: dict[int, list[Line]] = {}
        for each in (each for page in self.pages for each in page.lettering_beside):
            beside.setdefault(each.strip, []).append(Line(each.text, each.confidences))
        return Clues(
            relative_path=self.relative_path,
            patterns=rules.patterns_for(self.source),
            tags=self.tags,
            lead=Lead(tuple(line for page in self.pages for line in Line.all_on(page)), logged),
            leads_of_pages=tuple(Lead(tuple(Line.all_on(page)), logged) for page in self.pages if self.pages[1:]),
            part=self.part,
            leads_beside=tuple(Lead(tuple(lines), logged) for lines in beside.values()),
            given_segment=self.review.segment,
            given_line=self.review.line,
            given_joint=self.review.joint,
        )


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A film, matched to its weld and its acceptance table."""

    film: RecordedFilm
    candidates: set[str]
    """The keys of the joints that it might show."""
    identity: Identity
    welders: tuple[str, ...]
    thickness_mm: float | None
    code_name: str | None
    code: Code | None
    relevant_pore_mm: float
    kin: Kin = Kin()
    technique: Technique | None = None
    wire_tables: tuple[WireTable, ...] = ()

    @classmethod
    def of(cls, film: RecordedFilm, clues: Clues, log: Log, rules: LabRules, sheets: Sequence[Technique] = ()) -> Self:
        """Matches a film to its weld and its table.

        `log` holds the welds that the clues may point at. Where it is silent, a DICONDE file's tags count.
        """
        identity = clues.identify(log)
        weld = identity.weld
        if weld and not identity.conflict:
            film = replace(film, pages=tuple(on_its_pipe(page, weld) for page in film.pages))
        code_name = (weld.code if weld else None) or rules.default_code
        return cls(
            film=film,
            candidates=clues.joint_keys,
            identity=identity,
            welders=(weld.welders_at(identity.exposure) if weld else ()) or film.tags.welders,
            thickness_mm=(weld.thickness_mm if weld else None) or film.tags.thickness_mm,
            code_name=code_name,
            code=rules.code_called(code_name) if code_name else None,
            relevant_pore_mm=rules.relevant_pore_mm,
            technique=technique_for(sheets, identity.project, identity.line),
            wire_tables=rules.wire_tables,
        )

    @cached_property
    def filed(self) -> Filed:
        own = self.identity
        return Filed(self.film.id, own.project, own.line, own.joint, own.segment, own.exposure, *self.film.belt_span)

    @cached_property
    def joint(self) -> WeldKey | None:
        identity = self.identity
        return (name_key(identity.project), name_key(identity.line), identity.joint_key) if identity.joint_key else None
