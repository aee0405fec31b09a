"""What each film asks of a supervisor, and the list of tasks that opens a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from weldwatch.acceptance.advice import Advice
from weldwatch.domain import Disposition, FileState, Kind, Status
from weldwatch.reports.wording import counted, one_line, weld_name
from weldwatch.store.briefs import Brief
from weldwatch.store.history.rows import FilmRow

NAMES_IN_A_TASK = 4


class Need(StrEnum):
    """In the order of the list."""

    CRACK = "crack"
    EARLIER_CRACK = "earlier_crack"
    REPAIR = "repair"
    EXCEEDS = "exceeds"
    LOOK = "look"
    RESHOOT = "reshoot"
    OUTAGE = "outage"
    DUPLICATE = "duplicate"
    WAITING = "waiting"
    WITHIN = "within"

    @property
    def rank(self) -> int:
        return list(Need).index(self)

    @property
    def is_urgent(self) -> bool:
        return self.rank <= Need.OUTAGE.rank


# The noun that is counted, what is said of it, what to do, and the section that tells more.
_WORDS = {
    Need.CRACK: ("film", "with a suspected crack", "Have an inspector decide now", "action"),
    Need.EARLIER_CRACK: ("earlier film", "with a suspected crack", "Still undecided", "backlog"),
    Need.REPAIR: ("film", "rejected by an inspector", "Arrange the repair", "action"),
    Need.EXCEEDS: ("film", "with a flaw over its limit", "Have an inspector decide", "action"),
    Need.LOOK: ("film", "flagged, with no clear advice", "Have an inspector decide", "action"),
    Need.RESHOOT: ("film", "that could not be judged", "Reshoot", "reshoot"),
    Need.OUTAGE: ("outage", "still going on", "Films are not being inspected: call support", "outages"),
    Need.DUPLICATE: ("file", "with the same picture as another", "Check that each weld has its own film", "files"),
    Need.WAITING: ("file", "not inspected yet", "This report is not complete", "files"),
    Need.WITHIN: ("flagged film", "within limits", "Routine review", "action"),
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


def flaw_need(film: Brief) -> Need | None:
    if film.disposition == Disposition.REPAIR:
        return Need.REPAIR
    if film.urgency is None or (film.disposition == Disposition.ACCEPT and film.settled):
        return None
    if film.worst_kind == Kind.CRACK:
        return Need.CRACK
    if film.disposition == Disposition.RESHOOT and film.settled:
        return None
    if film.advice == Advice.EXCEEDS:
        return Need.EXCEEDS
    return Need.WITHIN if film.advice == Advice.WITHIN else Need.LOOK


def needs_reshoot(film: Brief) -> bool:
    if film.disposition:
        return film.disposition == Disposition.RESHOOT
    # A suspect file has a reason when another of its pages could not be judged.
    partly = film.status == Status.SUSPECT and film.reason is not None
    return partly or film.status == Status.NOT_EVALUABLE or film.state == FileState.FAILED


def worst_first(flawed: Sequence[tuple[Brief, Need]]) -> list[tuple[Brief, Need]]:
    return sorted(flawed, key=lambda f: (f[0].worst_kind != Kind.CRACK, f[1].rank, f[0].urgency or 0))


def headline(tasks: Sequence[Task], files: int, judged: int, outages: int) -> str:
    if any(task.need.is_urgent for task in tasks):
        return "Action needed"
    if any(task.need is Need.WAITING for task in tasks):
        return "Not complete yet"
    if tasks:
        return "Nothing urgent"
    if judged:
        return "Nothing needs action"
    return "No films" + (" among the files seen" if files else ", but there was an outage" if outages else "")
