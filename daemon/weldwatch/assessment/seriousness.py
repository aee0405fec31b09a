"""How serious a flaw is. The queue, the reports and the pages all go by this."""

from dataclasses import dataclass
from enum import IntEnum

from weldwatch.assessment.advice import Advice
from weldwatch.domain import Kind, gravest

CRACK_URGENCY = 0


class Gravity(IntEnum):
    """What a flaw asks of the lab. The numbers are stored."""

    WITHIN = 0
    NEEDS_PERSON = 1
    EXCEEDS = 2
    CRACK = 3


@dataclass(frozen=True, order=True, slots=True)
class Seriousness:
    """Sorts the most serious first: by gravity, then by kind, and a disputed flaw before its equals."""

    urgency: int
    """That order as one number, which is stored."""
    gravity: Gravity


def seriousness(kind: Kind, other_kind: Kind | None, advice: Advice | None) -> Seriousness:
    """Ranks one flaw.

    `other_kind` is a disputed flaw's second name. Such a flaw, like one with no advice, is never within.
    """
    kind, is_disputed = gravest(kind, other_kind), other_kind is not None
    if kind is Kind.CRACK:
        return Seriousness(CRACK_URGENCY, Gravity.CRACK)
    if advice is Advice.EXCEEDS:
        gravity = Gravity.EXCEEDS
    else:
        gravity = Gravity.WITHIN if advice is Advice.WITHIN and not is_disputed else Gravity.NEEDS_PERSON
    return Seriousness(1000 * (Gravity.EXCEEDS - gravity) + 2 * kind.rank - is_disputed, gravity)
