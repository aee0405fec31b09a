"""What a person can decide, and which decisions are refused or need a typed reason."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from weldwatch.assessment.advice import Advice
from weldwatch.assessment.evidence import Evidence, RecordedIndication, StandingVerdict
from weldwatch.assessment.film import FilmAssessment
from weldwatch.assessment.quality import Quality
from weldwatch.domain import Belt, Box, Disposition, FlawName, Kind, Verdict
from weldwatch.errors import InputError
from weldwatch.reasons import in_words

ROUTINE_REASON = "Judged from the film"
WELD_LOG = "weld log"
"""Stands in the audit trail where a person's name would. No user's name has a space."""
MIN_MM_PER_PX, MAX_MM_PER_PX = 0.002, 2.0


class ConflictError(InputError):
    """The film changed after the person last saw it."""


class ReasonNeededError(InputError):
    """The decision goes against another person or against the evidence, so it must say why."""


class ConcessionNeededError(InputError):
    """The lab has no second person, so the acceptance must name the concession that allows it."""


class Action(StrEnum):
    VERDICT = "verdict"
    DRAW = "draw"
    """A new flaw, or another outline for one or more that it replaces."""
    SPLIT = "split"
    UNDO = "undo"
    QUALITY = "quality"
    """What a person saw of the radiograph itself."""
    JOINT = "joint"
    SCALE = "scale"
    DISPOSITION = "disposition"
    PROPOSAL = "proposal"
    """An acceptance that waits for a second person."""
    COVERAGE = "coverage"
    """A statement that the joint's films show the whole weld. With no `joint`, it takes one back."""
    WELD_LOG = "weld_log"
    """Not a person's: a weld log changed what a reviewed film is rated or judged by."""


class WeldChange(NamedTuple):
    field: str
    before: str | None
    after: str | None


@dataclass(frozen=True, kw_only=True)
class Earlier:
    """An indication as it stood before a decision changed or replaced it."""

    indication_id: int
    number: int
    verdict: StandingVerdict | None


@dataclass(frozen=True, kw_only=True)
class Decision:
    """One entry of the audit trail. `action` says which of the later fields are set."""

    id: int
    film_id: int
    relative_path: str
    inspection_id: int
    decided_by: str
    decided_at: datetime
    reason: str
    action: Action
    step: int | None
    """Shared by the decisions on indications that were made at once, and by the `undo` that takes them back."""
    earlier: tuple[Earlier, ...]
    flaw: int | None
    """Counts the film's judged flaws from 1, across its inspections."""
    indication_id: int | None
    number: int | None
    """The indication's number in that inspection."""
    page: int | None
    box: Box | None
    machine_kind: Kind | None
    machine_iso_6520: str | None
    verdict: Verdict | None
    kind: Kind | None
    iso_6520: str | None
    """Only where the person gave a finer name than `kind`, such as a cluster."""
    disposition: Disposition | None
    concession: str | None
    changes: tuple[WeldChange, ...]
    line: str | None
    joint: str | None
    segment: str | None
    mm_per_px: float | None
    belt: Belt | None
    quality: Quality | None
    """A person's answers, or all that was known of the radiograph when it was accepted."""

    @property
    def summary(self) -> str:
        iso_6520 = self.iso_6520 or (self.machine_iso_6520 if self.kind is self.machine_kind else None)
        kind = FlawName(self.kind, iso_6520 or self.kind.iso_6520).label if self.kind else ""
        numbers = " and ".join(str(each.number) for each in self.earlier)
        match self.action:
            case Action.DRAW if len(self.earlier) > 1:
                return f"Joined {numbers} as {self.number}, {kind}"
            case Action.DRAW:
                return f"{'Redrew' if self.earlier else 'Drew'} {self.number}, {kind}"
            case Action.SPLIT:
                return f"Split {self.number}, {kind}" if self.earlier else f"Split off {self.number}, {kind}"
            case Action.UNDO:
                return f"Took back the last decision on {numbers}"
            case Action.QUALITY:
                return f"Saw on the film: {(self.quality and self.quality.summary) or 'nothing noted'}"
            case Action.VERDICT if self.verdict is Verdict.DISMISSED:
                return f"Dismissed {self.number}, {kind}"
            case Action.VERDICT if self.machine_kind and self.machine_kind is not self.kind:
                return f"Renamed {self.number} from {self.machine_kind.label} to {kind}"
            case Action.VERDICT:
                return f"Confirmed {self.number}, {kind}"
            case Action.JOINT if self.joint:
                line, interval = self.line and f" on line {self.line}", self.segment and f", interval {self.segment}"
                return f"Set the joint to {self.joint}{line or ''}{interval or ''}"
            case Action.SCALE if self.belt:
                marks = " and ".join(str(mark.number) for mark in self.belt.marks)
                return f"Set the belt by its numbers {marks}, and so the scale to {self.mm_per_px:.4g} mm a pixel"
            case Action.SCALE if self.mm_per_px:
                return f"Set the scale to {self.mm_per_px:.4g} mm a pixel"
            case Action.JOINT | Action.SCALE:
                return f"Withdrew the {self.action} that was set by hand"
            case Action.DISPOSITION:
                under = f", under the concession {self.concession}" if self.concession else ""
                return f"Disposition: {self.disposition}{under}"
            case Action.PROPOSAL:
                return "Asked a second person to accept the film"
            case Action.COVERAGE if self.joint:
                return f"Stated that the films of {self.joint} show the whole weld"
            case Action.COVERAGE:
                return "Took back the statement that the joint's films show the whole weld"
            case Action.WELD_LOG:
                told = (f"the {name} from {old or 'none'} to {new or 'none'}" for name, old, new in self.changes)
                return f"Changed {'; '.join(told)}"


def not_undone(trail: Sequence[Decision]) -> list[Decision]:
    """One film's decisions, without those that were taken back and the entries that took them back."""
    undone = {each.step for each in trail if each.action is Action.UNDO}
    return [each for each in trail if each.step not in undone]


def last_step(trail: Sequence[Decision], by: str, inspection_id: int) -> list[Decision]:
    """The decisions that `by` may take back. `trail` has the newest first."""
    left = [each for each in not_undone(trail) if each.action is not Action.WELD_LOG]
    if not left or left[0].inspection_id != inspection_id:
        raise InputError("there is nothing to undo")
    if left[0].decided_by != by:
        raise InputError(f"the last decision is {left[0].decided_by}'s, so you cannot undo it")
    if left[0].step is None:
        raise InputError(f"only decisions on indications can be undone, so decide this again: {left[0].summary}")
    return [each for each in left if each.step == left[0].step]


def check_repair(film: FilmAssessment, reason: str) -> None:
    if not any(each.stands for each in film.findings) and not says_something(reason):
        raise ReasonNeededError("no flaw is marked on this film: draw it, or say what is to be repaired")


def check_acceptance(film: FilmAssessment, missing: Sequence[str], reason: str) -> None:
    """Raises if the film may not be accepted, or not without a reason. `missing` is from its `Quality`."""
    if read := film.evidence.identity.conflict:
        raise InputError(f"the film's lead letters say {read}: set its joint before accepting it")
    if undecided := sorted(each.number for each in film.findings if each.is_undecided):
        more = f" and {len(undecided) - 1} more" if len(undecided) > 1 else ""
        raise InputError(f"confirm or dismiss indication {undecided[0]}{more} before accepting the film")
    if says_something(reason):
        return
    for each in film.findings:
        is_unproven = each.name.kind.is_grave and each.advice is not Advice.WITHIN
        if each.stands and (each.advice is Advice.EXCEEDS or is_unproven):
            raise ReasonNeededError(
                f"say why the film is acceptable with indication {each.number} ({each.name.label}) confirmed"
            )
    if doubts := [each for each in film.reasons if each not in film.evidence.film.reasons]:
        raise ReasonNeededError(f"say why the film is acceptable although {in_words(doubts, ' and ')}")
    if not film.standing.is_fully_evaluated:
        raise ReasonNeededError("say why the film is acceptable although it could not be evaluated in full")
    if missing:
        raise ReasonNeededError(f"say why the film is acceptable without {' or '.join(missing)}")


def awaits_second_person(film: FilmAssessment, by: str, concession: str, *, has_colleague: bool) -> bool:
    """Whether this acceptance is only the first of the two that a rejectable flaw takes.

    `has_colleague` says that someone else may decide. Where nobody may, a named concession stands in for them.
    """
    flaw = next((each for each in film.findings if each.is_rejectable), None)
    if flaw is None or film.proposed_by not in (None, by):
        return False
    what = f"indication {flaw.number} ({flaw.name.label})"
    if has_colleague and film.proposed_by:
        raise InputError(f"you have asked for this already: because of {what}, another inspector must accept the film")
    if not has_colleague and not says_something(concession):
        raise ConcessionNeededError(f"there is no second inspector, so name the concession that allows {what}")
    return has_colleague


def weld_changes(before: Evidence, after: Evidence) -> tuple[WeldChange, ...]:
    """What belongs in a reviewed film's audit trail when the weld log changes.

    A film's first match is routine, unless the film is rejected: that charges a welder.
    """
    if before.identity.weld is None and before.film.review.disposition is not Disposition.REPAIR:
        return ()
    old, new = _logged_facts(before), _logged_facts(after)
    return tuple(WeldChange(name, old[name], new[name]) for name in old if old[name] != new[name])


def check_bulk_confirmation(chosen: Sequence[RecordedIndication]) -> None:
    """Raises if a disputed indication is among several that are confirmed at once.

    Confirming settles a disputed name, and in bulk nobody may have seen that there is a stricter one.
    """
    for each in chosen if len(chosen) > 1 else ():
        if each.other_kind:
            raise InputError(f"the name of indication {each.indication.number} is disputed: confirm it by itself")


def gravest_name(chosen: Sequence[RecordedIndication]) -> FlawName:
    """The name of a flaw that takes the place of these."""
    if not chosen:
        raise InputError("say what kind of flaw it is")
    check_bulk_confirmation(chosen)
    return min((each.name for each in chosen), key=lambda name: (name.kind.rank, not name.is_group))


def check_overruling(earlier: Sequence[Decision], fields: Iterable[str], by: str, what: str, reason: str) -> None:
    """Raises if `by` changes what another person decided, and does not say why.

    `earlier` are the decisions on the matter, the newest first, and `fields` hold what they say. To repeat a
    colleague's decision does not make it one's own.
    """
    said = attrgetter(*fields)
    for each in takewhile(lambda each: said(each) == said(earlier[0]), earlier):
        if each.decided_by != by and not says_something(reason):
            raise ReasonNeededError(f"say why you change {each.decided_by}'s {what}")


def check_scale(mm_per_px: float) -> None:
    if not MIN_MM_PER_PX <= mm_per_px <= MAX_MM_PER_PX:
        raise InputError(f"a scale lies between {MIN_MM_PER_PX:g} and {MAX_MM_PER_PX:g} mm a pixel")


def says_something(text: str) -> bool:
    """A full stop or a stray key does not. Two characters can be a word."""
    return sum(map(str.isalnum, text)) >= 2


def _logged_facts(evidence: Evidence) -> dict[str, str | None]:
    weld, thickness = evidence.identity.weld, evidence.thickness_mm
    return {
        "weld": weld.label if weld else None,
        "welders": ", ".join(sorted(evidence.welders)) or None,
        "thickness": f"{thickness:g} mm" if thickness else None,
        "code": evidence.code.name if evidence.code else evidence.code_name,
    }
