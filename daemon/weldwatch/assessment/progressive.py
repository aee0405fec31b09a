"""Progressive sampling, as in ASME B31.3: how many of one welder's joints in a lot must be radiographed.

A share of them is shot. A reject calls for two more, and each of those that fails for two more. If one of these
fails, all are shot.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

_EXTRA_FOR_A_REJECT = 2
_LAST_ROUND = 2


class SampledJoint(NamedTuple):
    rt_percent: float
    shot_at: datetime | None = None
    is_rejected: bool = False
    """For a flaw that is charged to this welder."""
    rejected_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Sample:
    joints: int
    required: int
    """By the lot's percentage alone."""
    shot: int
    rejected: int
    extra: int
    """How many more the rejects have called for."""
    is_escalated: bool
    """All of them must be shot."""
    owed: int
    """How many are still to be shot."""


def sample_of(joints: Sequence[SampledJoint]) -> Sample:
    """A joint that is shot after a reject answers its call. One from before it belongs to the random sample first."""
    required = math.ceil(round(sum(joint.rt_percent for joint in joints) / 100, 6))
    # Among joints that were digitized together, a reject comes first, so that the others can answer its call.
    shot = sorted(((joint.shot_at, not joint.is_rejected, joint) for joint in joints if joint.shot_at), key=_in_order)
    calls: deque[tuple[int, datetime]] = deque()
    unfilled, extra, is_escalated = required, 0, False
    for shot_at, _, joint in shot:
        if calls and (not unfilled or calls[0][1] <= shot_at):
            round_, _ = calls.popleft()
        else:
            round_, unfilled = 0, max(0, unfilled - 1)
        if joint.is_rejected and round_ == _LAST_ROUND:
            is_escalated = True
        elif joint.is_rejected:
            calls.extend([(round_ + 1, joint.rejected_at or shot_at)] * _EXTRA_FOR_A_REJECT)
            extra += _EXTRA_FOR_A_REJECT
    unshot = len(joints) - len(shot)
    return Sample(
        joints=len(joints),
        required=required,
        shot=len(shot),
        rejected=sum(joint.is_rejected for joint in joints),
        extra=extra,
        is_escalated=is_escalated,
        owed=unshot if is_escalated else min(unshot, unfilled + len(calls)),
    )


def _in_order(entry: tuple[datetime, bool, SampledJoint]) -> tuple[datetime, bool]:
    return entry[:2]
