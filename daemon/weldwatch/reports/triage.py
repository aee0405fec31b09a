"""What each film asks of a supervisor, and the list of tasks that opens a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from weldwatch.assessment.seriousness import Gravity
from weldwatch.domain import Disposition, FileState
from weldwatch.history import FilmRow
from weldwatch.reports.wording import counted, one_line, weld_name
from weldwatch.store.summaries import FilmSummary

NAMES_IN_A_TASK = 4


class Need(StrEnum):
    """What a supervisor has to do about a film, in the order of the list."""

    CONFIRMED_CRACK = "confirmed_crack"
    CRACK = "crack"
    EARLIER_CONFIRMED_CRACK = "earlier_confirmed_crack"
    EARLIER_CRACK = "earlier_crack"
    BACKLOG_CRACK = "backlog_crack"
    REPAIR = "repair"
    EXCEEDS = "exceeds"
    LOOK = "look"
    RESHOOT = "reshoot"
    OUTAGE = "outage"
    DUPLICATE = "duplicate"
    WAITING = "waiting"
    WITHIN = "within"
    UNREAD = "unread"

    @property
    def rank(self) -> int:
        return list(Need).index(self)

    @property
    def is_urgent(self) -> bool:
        """Whether it makes the report ask for action.

        An archive can take months to review, and an alarm every night would hide the night's own.
        """
        return self.rank <= Need.OUTAGE.rank and self is not Need.BACKLOG_CRACK


# The noun that is counted, what is said of it, what to do, and the section that tells more.
_WORDS = {
    Need.CONFIRMED_CRACK: ("film", "with a confirmed crack", "Have an inspector decide on the repair now", "action"),
    Need.CRACK: ("film", "with a suspected crack", "Have an inspector decide now", "action"),
    Need.EARLIER_CONFIRMED_CRACK: ("earlier film", "with a confirmed crack", "Still no repair ordered", "backlog"),
    Need.EARLIER_CRACK: ("earlier film", "with a suspected crack", "Still undecided", "backlog"),
    Need.BACKLOG_CRACK: ("backlog film", "with an undecided crack", "Have an inspector decide", "backlog"),
    Need.REPAIR: ("film", "rejected by an inspector", "Arrange the repair", "action"),
    Need.EXCEEDS: ("film", "with a flaw over its limit", "Have an inspector decide", "action"),
    Need.LOOK: ("film", "flagged, with no clear advice", "Have an inspector decide", "action"),
    Need.RESHOOT: ("film", "that could not be judged", "Reshoot", "reshoot"),
    Need.OUTAGE: ("outage", "still going on", "Films are not being inspected: call support", "outages"),
    Need.DUPLICATE: ("file", "with the same picture as another", "Check that each weld has its own film", "files"),
    Need.WAITING: ("file", "not inspected yet", "This report is not complete", "files"),
    Need.WITHIN: ("flagged film", "within limits", "Routine review", "action"),
    Need.UNREAD: ("film", "with nothing found, not read yet", "Routine review", "backlog"),
}


@dataclass(frozen=True, kw_only=True)
class Task:
    need: Need
    what: str
    step: str
    names: tuple[str, ...]
    """The first few welds, then how many more there are."""
    section: str

    @classmethod
    def of(cls, need: Need, count: int, films: Sequence[FilmRow] = ()) -> "Task":
        noun, said, step, section = _WORDS[need]
        names = tuple(dict.fromkeys(one_line(weld_name(film)) for film in films))
        if 0 < len(films) < count:
            names += (f"and {count - len(films):,} more",)
        return cls(need=need, what=f"{counted(count, noun)} {said}", step=step, names=names, section=section)

    def __str__(self) -> str:
        return f"{self.what}. {self.step}" + (f": {', '.join(self.names)}" if self.names else ".")


def flaw_need(film: FilmSummary) -> Need | None:
    """What its flaws ask for. A reshoot settles all but a crack."""
    standing = film.standing
    if standing.is_rejected:
        return Need.REPAIR
    if film.urgency is None or standing.in_force == Disposition.ACCEPT:
        return None
    if film.gravity == Gravity.CRACK:
        return Need.CONFIRMED_CRACK if film.worst_kind_confirmed else Need.CRACK
    if standing.decided:
        return None
    if film.gravity == Gravity.EXCEEDS:
        return Need.EXCEEDS
    return Need.WITHIN if film.gravity == Gravity.WITHIN else Need.LOOK


def earlier_crack_need(film: FilmSummary) -> Need:
    if film.backlog:
        return Need.BACKLOG_CRACK
    return Need.EARLIER_CONFIRMED_CRACK if film.worst_kind_confirmed else Need.EARLIER_CRACK


def needs_reshoot(film: FilmSummary) -> bool:
    is_unread = film.state == FileState.FAILED and film.standing.status is None
    return film.standing.needs_reshoot or is_unread


def worst_first(flawed: Sequence[tuple[FilmSummary, Need]]) -> list[tuple[FilmSummary, Need]]:
    return sorted(flawed, key=lambda f: (f[0].gravity != Gravity.CRACK, f[1].rank, f[0].urgency or 0))


def headline(tasks: Sequence[Task], files: int, judged: int, outages: int) -> str:
    if any(task.need.is_urgent for task in tasks):
        return "Action needed"
    if any(task.need is Need.WAITING for task in tasks):
        return "Not complete yet"
    own = _without_backlog(tasks)
    has_backlog = len(own) < len(tasks)
    if own:
        return "Nothing new is urgent" if has_backlog else "Nothing urgent"
    if judged:
        return "Nothing new needs action" if has_backlog else "Nothing needs action"
    return "No films" + (" among the files seen" if files else ", but there was an outage" if outages else "")


def with_first_task(verdict: str, tasks: Sequence[Task]) -> str:
    """The headline with the first task, for a mail's subject.

    A confirmed crack does not push the suspected ones out of it.
    """
    cracks = [task for task in tasks if task.need in (Need.CONFIRMED_CRACK, Need.CRACK)]
    first = cracks or _without_backlog(tasks)[:1]
    return f"{verdict}: {', '.join(task.what for task in first)}" if first else verdict


def _without_backlog(tasks: Sequence[Task]) -> list[Task]:
    return [task for task in tasks if task.need is not Need.BACKLOG_CRACK]
