"""Where a film stands: whether it is fully evaluated, whether it is decided, and what is still owed."""

from collections.abc import Iterable
from typing import NamedTuple

from weldwatch.assessment.advice import Advice
from weldwatch.assessment.evidence import Concern, FilmReview
from weldwatch.assessment.findings import Finding
from weldwatch.domain import Disposition, Status
from weldwatch.welds.names import repair_stage, shows_reshoot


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


def concerns_of(findings: Iterable[Finding], is_fully_evaluated: bool) -> frozenset[Concern]:
    """Each standing flaw's kind, a person's size of it and that it exceeds, and that a part was not evaluated."""
    concerns = set() if is_fully_evaluated else {Concern(None, "not_evaluated")}
    for each in findings:
        if each.stands:
            flaw = each.recorded.verdict.flaw if each.recorded.verdict else None
            concerns.add(Concern(flaw, each.name.kind.value))
            if (own := each.recorded.indication).drawing and not own.is_box:
                concerns.add(Concern(flaw, f"{own.length_px:g} x {own.width_px:g} px"))
            if each.advice is Advice.EXCEEDS:
                concerns.add(Concern(flaw, Advice.EXCEEDS.value))
    return frozenset(concerns)


def is_decided(review: FilmReview, concerns: frozenset[Concern]) -> bool:
    """Whether a film has a disposition that covers all that is known of it.

    An acceptance holds only while nothing speaks against the film that did not when it was given.
    """
    if review.disposition is None or review.flagged_since:
        return False
    return review.disposition is not Disposition.ACCEPT or concerns <= review.accepted_with


class LaterFilm(NamedTuple):
    """A later film of the same stretch of weld."""

    exposure: str | None
    standing: Standing


def is_repaired(exposure: str | None, later: Iterable[LaterFilm]) -> bool:
    """Whether a person has accepted a repair of the stretch, and no usable film of that repair says otherwise.

    Films are digitized in any order, and some twice, so a later file may show an earlier state of the weld.
    """
    accepted: dict[tuple[int, int], bool] = {}
    for film in later:
        stage, standing = repair_stage(film.exposure), film.standing
        if stage > repair_stage(exposure) and not standing.needs_reshoot:
            accepted[stage] = accepted.get(stage, True) and standing.in_force == Disposition.ACCEPT
    return any(accepted.values())


def is_reshot(exposure: str | None, later: Iterable[LaterFilm]) -> bool:
    """Whether the same state of the weld has a usable reshoot."""
    return any(
        shows_reshoot(film.exposure)
        and repair_stage(film.exposure) == repair_stage(exposure)
        and not film.standing.needs_reshoot
        for film in later
    )
