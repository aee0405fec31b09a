"""The checks that a film must pass before it counts as fully evaluated.

To add one, write a function from `Evidence` to `CheckResult`, word its reasons in `reasons.py`, and list it in
`CHECKS`. A film that fails it is never clear, shows the reasons everywhere, and needs a typed reason to be accepted.
"""

from collections.abc import Callable
from dataclasses import dataclass

from weldwatch.assessment.evidence import Evidence
from weldwatch.assessment.quality import Quality
from weldwatch.assessment.sensitivity import sensitivity
from weldwatch.reasons import Reason, Why, some_of


@dataclass(frozen=True, slots=True)
class CheckResult:
    reasons: tuple[Reason, ...] = ()
    """Why the film fails. With none, it passes."""


def every_part_was_judged(evidence: Evidence) -> CheckResult:
    return CheckResult(evidence.film.reasons)


def shows_its_own_weld(evidence: Evidence) -> CheckResult:
    """A reshoot mends none of these. A person must find out which weld the film shows."""
    identity, kin, reasons = evidence.identity, evidence.kin, []
    if identity.conflict:
        reasons.append(Why.IDENTITY_CONFLICT(filed=identity.joint or "", read=identity.conflict))
    if kin.other_joints:
        reasons.append(Why.SAME_WELD(joints=some_of(kin.other_joints)))
    if kin.unlike_original:
        reasons.append(Why.REPAIR_OF_ANOTHER_WELD())
    if kin.is_unchanged:
        reasons.append(Why.NOT_REPAIRED())
    return CheckResult(tuple(reasons))


def the_required_wire_is_seen(evidence: Evidence) -> CheckResult:
    return CheckResult(sensitivity(evidence).shortfall)


CHECKS: tuple[Callable[[Evidence], CheckResult], ...] = (
    every_part_was_judged,
    shows_its_own_weld,
    the_required_wire_is_seen,
)


def failed_checks(evidence: Evidence) -> tuple[Reason, ...]:
    """The reasons of all checks together. A film with no inspection is not checked."""
    if evidence.film.inspection_id is None:
        return ()
    return tuple(reason for check in CHECKS for reason in check(evidence).reasons)


def quality_of(evidence: Evidence) -> Quality:
    """What is known of the radiograph itself: a person's answers, and otherwise what the machine read."""
    said, pages, wires = evidence.film.review.answers, evidence.film.pages, sensitivity(evidence)
    has_belts = bool(pages) and all(len(page.belts) >= max(len(page.strips), 1) for page in pages)
    return Quality(
        identification=_first_known(said.identification, evidence.identity.is_lettered or None),
        position_marks=_first_known(said.position_marks, has_belts or None),
        sensitivity=_first_known(wires.is_met if said.wire else None, said.sensitivity, wires.is_met),
        wire=wires.seen,
        required_wire=wires.required,
        density=said.density,
    )


def _first_known(*answers: bool | None) -> bool | None:
    return next((each for each in answers if each is not None), None)
