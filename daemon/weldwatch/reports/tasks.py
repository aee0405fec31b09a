"""Words the list of tasks that opens a report, and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from weldwatch.reports.triage import CRACKS, Need
from weldwatch.reports.wording import counted, one_line

NAMES_IN_A_TASK = 4

# The noun that is counted, what is said of it, what to do, and the section that tells more.
_WORDS = {
    Need.CONFIRMED_CRACK: ("film", "with a confirmed crack", "Have an inspector decide on the repair now", "action"),
    Need.CRACK: ("film", "with a suspected crack", "Have an inspector decide now", "action"),
    Need.BACKLOG_CRACK: ("backlog film", "with a suspected crack", "Have an inspector decide", "action"),
    Need.REPAIR: ("film", "rejected by an inspector", "Arrange the repair", "action"),
    Need.EXCEEDS: ("film", "with a flaw over its limit", "Have an inspector decide", "action"),
    Need.LOOK: ("film", "flagged, with no clear advice", "Have an inspector decide", "action"),
    Need.IDENTITY: ("film", "that may show another weld", "Have an inspector settle which", "identity"),
    Need.UNSETTLED: ("joint", "with a flaw that is not settled", "Have an inspector decide", "joints"),
    Need.RESHOOT: ("film", "to reshoot", "Tell the radiographer", "reshoot"),
    Need.DIGITIZE: ("file", "damaged or of poor quality", "Have the film digitized again", "reshoot"),
    Need.READ: ("film", "that the machine could not judge", "Have an inspector read it", "reshoot"),
    Need.SETUP: ("fault", "in weldwatch’s set-up", "Tell the administrator; no reshoot is needed", "reshoot"),
    Need.WELD_LOG: (
        "file",
        "not read among the weld logs and tables",
        "Have it mended, since the advice may be out of date",
        "logs",
    ),
    Need.OUTAGE: ("outage", "still going on", "Films are not being inspected: tell the administrator", "outages"),
    Need.DUPLICATE: ("file", "with the same picture as another", "Check that each weld has its own film", "files"),
    Need.SET_ASIDE: ("ignored file", "that may hold a film", "Have it renamed, unpacked or removed", "files"),
    Need.WAITING: ("file", "not inspected yet", "This report is not complete", "files"),
    Need.UNASSIGNED: ("film", "with no joint", "Have an inspector assign it, since it may be a missing one", "joints"),
    Need.UNFILMED: ("joint", "with a film missing", "Have it shot or digitized", "joints"),
    Need.SAMPLE: ("sample", "with too few joints shot", "Have more of the lot shot", "joints"),
    Need.COVERAGE: ("joint", "whose coverage is not known", "Check its diameter in the log, and the scale", "joints"),
    Need.LATER: ("later film", "in need of action", "See the later reports", "queue"),
    Need.BACKLOG: ("backlog file", "flagged, not judged or still waiting", "Review as time allows", "queue"),
    Need.WITHIN: ("flagged film", "within limits", "Routine review", "action"),
    Need.UNREAD: ("film", "with nothing found, not read yet", "Routine review", "queue"),
}


class Mention(NamedTuple):
    """A film or a joint that a task names."""

    name: str
    anchor: str
    """Its place in the report."""


@dataclass(frozen=True, kw_only=True)
class Task:
    need: Need
    count: int
    named: Sequence[Mention] = ()
    """The first few."""
    more: int = 0
    """How many are not named."""
    carried: int = 0
    """How many of the count are not the report's own."""
    carried_from: str = ""

    @property
    def what(self) -> str:
        noun, said, *_ = _WORDS[self.need]
        return f"{counted(self.count, noun)} {said}"

    @property
    def origin(self) -> str:
        if not self.carried:
            return ""
        return f"{self.carried:,} from {self.carried_from}" if self.is_new else f"from {self.carried_from}"

    @property
    def title(self) -> str:
        return f"{self.what} ({self.origin})" if self.origin else self.what

    @property
    def is_new(self) -> bool:
        return self.carried < self.count

    @property
    def step(self) -> str:
        return _WORDS[self.need][2]

    @property
    def section(self) -> str:
        return _WORDS[self.need][3]

    @property
    def names(self) -> list[str]:
        return [one_line(each.name) for each in self.named] + [f"and {self.more:,} more"] * bool(self.more)

    def __str__(self) -> str:
        return f"{self.title}. {self.step}" + (f": {', '.join(self.names)}" if self.names else ".")


def headline(tasks: Sequence[Task], *, files: int, judged: int, outages: int, queued: int) -> str:
    needs = {task.need for task in tasks}
    if any(need.is_urgent for need in needs):
        return "Action needed"
    if needs & {Need.WAITING, Need.SET_ASIDE}:
        return "Not complete yet"
    if not (judged or needs & {Need.DUPLICATE}):
        return "No films" + (" among the files seen" if files else ", but there was an outage" if outages else "")
    if needs & {Need.LATER, Need.BACKLOG}:
        return "Nothing urgent in this period"
    return "Nothing urgent" if needs or queued else "Nothing needs action"


def with_first_tasks(verdict: str, tasks: Sequence[Task]) -> str:
    """The headline for a mail's subject: with every crack, and the worst that is new, which old ones must not hide."""
    new = next((task for task in tasks if task.is_new and task.need is not Need.BACKLOG_CRACK), None)
    first = [task for task in tasks if task.need in CRACKS or (task is new and task.need.is_urgent)] or tasks[:1]
    return f"{verdict}: {', '.join(task.title for task in first)}" if first else verdict
