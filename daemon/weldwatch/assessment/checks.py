"""The checks that a film must pass before it counts as fully evaluated.

To add one, write a function from `Evidence` to `CheckResult`, word its reasons in `reasons.py`, and list it in
`CHECKS`. A film that fails it is never clear, shows the reasons everywhere, and needs a typed reason to be accepted.
"""

from collections.abc import Callable
from dataclasses import dataclass

from weldwatch.assessment.evidence import Evidence
from weldwatch.reasons import Reason


@dataclass(frozen=True, slots=True)
class CheckResult:
    reasons: tuple[Reason, ...] = ()
    """Why the film fails. With none, it passes."""


def every_part_was_judged(evidence: Evidence) -> CheckResult:
    return CheckResult(evidence.film.reasons)


CHECKS: tuple[Callable[[Evidence], CheckResult], ...] = (every_part_was_judged,)


def failed_checks(evidence: Evidence) -> tuple[Reason, ...]:
    """The reasons of all checks together. A film with no inspection is not checked."""
    if evidence.film.inspection_id is None:
        return ()
    return tuple(reason for check in CHECKS for reason in check(evidence).reasons)
