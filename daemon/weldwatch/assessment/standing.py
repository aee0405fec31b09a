"""Where a film stands: whether it is fully evaluated, whether it is decided, and what is still owed."""

from collections.abc import Iterable
from typing import NamedTuple

from weldwatch.assessment.advice import Advice
from weldwatch.assessment.evidence import Concern, FilmReview
from weldwatch.assessment.findings import Finding
from weldwatch.domain import Disposition, Status
from weldwatch.welds.identity import Identity

_ACCEPTED_AS = "accepted as "


class Standing(NamedTuple):
    """A film's status, checks and disposition, and what follows from them.

    The queue, the reports, the pages and the rates all ask this. From the database, the enumerations are text.
    """

    status: Status | None
    reason: str | None
    """Why it fails its checks."""
    disposition: Disposition | None
    """The latest that a person gave, even if it has lapsed."""
    decided: bool | None

    @property
    def is_fully_evaluated(self) -> bool:
        """Whether every page and strip was judged and every check passed, whatever was found."""
        return self.status not in (None, Status.NOT_EVALUABLE) and self.reason is None

    @property
    def in_force(self) -> Disposition | None:
        """The disposition that counts.

        An acceptance lapses when the film is reopened. An order to repair or to reshoot does not.
        """
        return None if self.disposition == Disposition.ACCEPT and not self.decided else self.disposition

    @property
    def is_rejected(self) -> bool:
        return self.in_force == Disposition.REPAIR

    @property
    def is_open(self) -> bool:
        """It is flagged, and a person may yet reject it."""
        return self.status == Status.SUSPECT and not self.decided and not self.is_rejected

    @property
    def needs_reshoot(self) -> bool:
        if self.in_force:
            return self.in_force == Disposition.RESHOOT
        return self.status is not None and not self.is_fully_evaluated


def concerns_of(findings: Iterable[Finding], is_fully_evaluated: bool, doubts: Iterable[str]) -> frozenset[Concern]:
    """Each standing flaw's kind, a person's size of it and its advice, and that a part was not evaluated.

    `doubts` come from checks beyond the inspection's own. Each counts, so that accepting one does not cover the next.
    """
    concerns = set() if is_fully_evaluated else {Concern(None, "not_evaluated")}
    concerns |= {Concern(None, doubt) for doubt in doubts}
    for each in findings:
        if each.stands:
            flaw = each.recorded.verdict.flaw if each.recorded.verdict else None
            concerns.add(Concern(flaw, each.name.kind.value))
            if (own := each.recorded.indication).drawing and not own.is_box:
                concerns.add(Concern(flaw, f"{own.length_px:g} x {own.width_px:g} px"))
            steps = {
                "not_within": each.advice is not Advice.WITHIN,
                "over_limit": each.ruling and each.ruling.is_over_limit,
                "exceeds": each.advice is Advice.EXCEEDS,
            }
            concerns |= {Concern(flaw, step) for step, is_reached in steps.items() if is_reached}
    return frozenset(concerns)


def accepted_as(identity: Identity) -> frozenset[Concern]:
    """What an acceptance notes of the film's joint."""
    return frozenset({Concern(None, _ACCEPTED_AS + identity.joint_key)} if identity.joint_key else ())


def is_decided(review: FilmReview, concerns: frozenset[Concern], identity: Identity) -> bool:
    """Whether a film has a disposition that covers all that is known of it.

    An acceptance holds only while nothing speaks against the film that did not when it was given. It
    vouches for the film's identification, so it passes from one joint to another only if the lead spells that.
    """
    if review.disposition is None or review.flagged_since:
        return False
    if not identity.is_lettered and any(each.what.startswith(_ACCEPTED_AS) for each in review.accepted_with):
        concerns |= accepted_as(identity)
    return review.disposition is not Disposition.ACCEPT or concerns <= review.accepted_with
