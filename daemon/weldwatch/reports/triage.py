"""What each film asks for, and of whom."""

from enum import StrEnum

from weldwatch.assessment.seriousness import Gravity
from weldwatch.domain import Disposition, FileState
from weldwatch.reasons import DOUBTS_OF_WELD, Why
from weldwatch.store.summaries import FilmSummary


class Need(StrEnum):
    """What a supervisor has to see to, in the order of the list."""

    CONFIRMED_CRACK = "confirmed_crack"
    CRACK = "crack"
    BACKLOG_CRACK = "backlog_crack"
    REPAIR = "repair"
    EXCEEDS = "exceeds"
    LOOK = "look"
    IDENTITY = "identity"
    UNSETTLED = "unsettled"
    RESHOOT = "reshoot"
    DIGITIZE = "digitize"
    READ = "read"
    SETUP = "setup"
    WELD_LOG = "weld_log"
    OUTAGE = "outage"
    DUPLICATE = "duplicate"
    SET_ASIDE = "set_aside"
    WAITING = "waiting"
    UNASSIGNED = "unassigned"
    UNFILMED = "unfilmed"
    SAMPLE = "sample"
    COVERAGE = "coverage"
    LATER = "later"
    BACKLOG = "backlog"
    WITHIN = "within"
    UNREAD = "unread"

    @property
    def rank(self) -> int:
        return list(Need).index(self)

    @property
    def is_urgent(self) -> bool:
        return self.rank <= Need.OUTAGE.rank


CRACKS = (Need.CONFIRMED_CRACK, Need.CRACK, Need.BACKLOG_CRACK)
FLAWS = (*CRACKS, Need.REPAIR, Need.EXCEEDS, Need.LOOK, Need.WITHIN)
REMEDIES = (Need.RESHOOT, Need.DIGITIZE, Need.READ, Need.SETUP)
"""For a film that could not be judged: by the radiographer, whoever digitizes, an inspector and the administrator."""

_CAUSES = {
    Need.IDENTITY: DOUBTS_OF_WELD,
    Need.RESHOOT: (Why.COVERED, Why.STRETCH_COVERED),
    Need.DIGITIZE: (
        *(Why.EMPTY, Why.TOO_LARGE, Why.REMOVED, Why.OVERWRITTEN, Why.UNREADABLE, Why.TOO_SMALL, Why.BLANK),
        Why.BLACK_END,
        *(Why.WHITE_OR_BLACK, Why.NO_WELD_OVEREXPOSED, Why.BLURRED, Why.CLIPPED, Why.BEAD_TOO_NARROW, Why.TOO_COARSE),
    ),
    Need.SETUP: (
        *(Why.POLARITY_UNSURE, Why.MAYBE_TOO_COARSE, Why.UNLIKELY_BEAD, Why.UNLIKELY_FILM, Why.LOCKED, Why.SHORT_READ),
        *(Why.NOT_TAKEN_IN, Why.COPY_DAMAGED, Why.DAEMON_DIED, Why.FAILED_ONCE, Why.FAILED_REPEATEDLY),
        *(Why.INSPECTION_FAILED, Why.SCALE_DISAGREES),
    ),
}
_REMEDY = {why.code: need for need, causes in _CAUSES.items() for why in causes}


def remedy_for(code: str) -> Need:
    """Who can mend a cause. Where that is not plain, an inspector looks at the film first."""
    return _REMEDY.get(code, Need.READ)


def needs_of(film: FilmSummary) -> list[Need]:
    """A flagged film is an inspector's to decide, so it is not also counted as one that was not judged."""
    if film.state == FileState.IGNORED:
        return [Need.SET_ASIDE] * (Why.SET_ASIDE.code in film.reason_codes)
    flaw = _flaw_need(film)
    if film.state in (FileState.WAITING, FileState.DUPLICATE) and not flaw:
        return [Need(film.state)]
    causes = {remedy_for(code) for code in film.reason_codes} or {Need.READ}
    # No decision ends a conflict: a repair that is ordered meanwhile could go to the wrong joint.
    in_doubt = Why.IDENTITY_CONFLICT.code in film.reason_codes or (
        Need.IDENTITY in causes and not film.standing.decided
    )
    needs = (flaw, Need.IDENTITY if in_doubt else None, _remedy(film, causes - {Need.IDENTITY}, bool(flaw)))
    return [need for need in needs if need]


def _remedy(film: FilmSummary, causes: set[Need], is_flagged: bool) -> Need | None:
    if film.standing.in_force:
        return Need.RESHOOT if film.standing.needs_reshoot else None
    if film.standing.is_fully_evaluated:
        return None
    # A wrong setting may be behind the other causes, and costs the least to mend.
    if Need.SETUP in causes:
        return Need.SETUP
    return None if is_flagged else min(causes, key=REMEDIES.index, default=None)


def _flaw_need(film: FilmSummary) -> Need | None:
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
    return Need.WITHIN if film.gravity == Gravity.WITHIN and standing.is_fully_evaluated else Need.LOOK
