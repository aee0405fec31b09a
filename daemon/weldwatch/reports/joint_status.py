"""What a report says of joints: the verdicts on its own, and what is owed on any in the lab."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from weldwatch.history.joints import (
    JointFilter,
    JointRow,
    JointVerdict,
    Owed,
    SampleRow,
    count_joints,
    count_samples,
    find_joints,
    find_samples,
)
from weldwatch.reports.wording import counted
from weldwatch.store.database import Connection

MAX_JOINTS = 15
_LACKS_FILMS = (Owed.FILM, Owed.GAP, Owed.REPAIR_FILM)
_IS_HELD = (Owed.REPAIR, Owed.RESHOOT, Owed.CONFLICT, Owed.FLAW)


@dataclass(frozen=True, kw_only=True)
class JointStatus:
    verdicts: Counter[JointVerdict]
    """Of the joints that the report's own films show."""
    owing: list[JointRow]
    """The first of the lab's joints that owe more than a review, the worst first."""
    owing_total: int
    lacking: list[JointRow]
    """Those of them that lack films."""
    lacking_total: int
    coverage_unknown: int
    unsettled: int
    """How many have a flaw that a repair or a reshoot has passed over."""
    samples: list[SampleRow]
    """The first of the welders' samples that are owed more joints."""
    samples_total: int

    @property
    def sentence(self) -> str | None:
        parts = [f"{self.verdicts[each]:,} {_said(each)}" for each in JointVerdict if self.verdicts[each]]
        return f"{counted(self.verdicts.total(), 'joint')} filmed: {', '.join(parts)}." if parts else None


def joint_status(connection: Connection, own: Sequence[JointRow]) -> JointStatus:
    def first_owing(owes: tuple[Owed, ...]) -> list[JointRow]:
        """The report's own come first."""
        rows = [*own, *find_joints(connection, JointFilter(owes=owes), limit=MAX_JOINTS)]
        return list(dict.fromkeys(row for row in rows if set(owes) & set(row.owes)))[:MAX_JOINTS]

    def count(*owes: Owed) -> int:
        return count_joints(connection, JointFilter(owes=owes)).total

    # Each sort has its own limit, so that joints that were never filmed hide no repair.
    lacking = first_owing(_LACKS_FILMS)
    owing = dict.fromkeys([*first_owing(_IS_HELD), *lacking])
    return JointStatus(
        verdicts=Counter(row.verdict for row in own),
        owing=sorted(owing, key=lambda row: (row.verdict is not JointVerdict.REPAIR, not row.films)),
        owing_total=count(*_IS_HELD, *_LACKS_FILMS),
        lacking=lacking,
        lacking_total=count(*_LACKS_FILMS),
        coverage_unknown=count(Owed.COVERAGE),
        unsettled=count(Owed.FLAW),
        samples=find_samples(connection, owing=True, limit=MAX_JOINTS),
        samples_total=count_samples(connection)[1],
    )


def _said(verdict: JointVerdict) -> str:
    return {JointVerdict.REPAIR: "to repair", JointVerdict.NO_FILM: "with no film of its own"}.get(
        verdict, verdict.label
    )
