"""Records a person's decisions: checks each, adds it to the audit trail, and assesses the film again."""

from collections.abc import Sequence
from datetime import UTC, datetime

from weldwatch.assessment.decisions import (
    ROUTINE_REASON,
    Action,
    ConflictError,
    awaits_second_person,
    check_acceptance,
    check_bulk_confirmation,
    check_overruling,
    check_scale,
)
from weldwatch.assessment.evidence import RecordedFilm, StandingVerdict
from weldwatch.assessment.geometry import drawn_indication, lies_on
from weldwatch.domain import Box, Disposition, FlawName, Kind, Verdict
from weldwatch.errors import InputError
from weldwatch.records.assessing import assess_film
from weldwatch.store import reviews
from weldwatch.store.database import Connection
from weldwatch.store.evidence import read_recorded_films
from weldwatch.store.results import add_indication, current_inspection
from weldwatch.store.users import list_users


class Review:
    """One person's decisions on one film, inside the caller's transaction.

    `seen` is the film's revision as that person last saw it. If the film has moved on, nothing is written.
    """

    def __init__(
        self, connection: Connection, film_id: int, *, by: str, at: datetime | None = None, seen: str | None = None
    ) -> None:
        self._connection = connection
        self._film_id = film_id
        self._by = by
        self._at = at or datetime.now(UTC)
        reviews.hold_film(connection, film_id)
        inspection_id = current_inspection(connection, film_id)
        if inspection_id is None:
            raise InputError("this file has no result to review")
        self._inspection_id = inspection_id
        if seen is not None and seen != reviews.revision_of(connection, film_id):
            raise ConflictError(f"{self._change_since(seen)} Nothing was saved: look again, then decide.")

    def confirm(self, number: int, name: Kind | FlawName | None = None, reason: str = "") -> None:
        self.judge([number], Verdict.CONFIRMED, name, reason)

    def dismiss(self, number: int, reason: str = "") -> None:
        self.judge([number], Verdict.DISMISSED, None, reason)

    def judge(self, numbers: Sequence[int], verdict: Verdict, name: Kind | FlawName | None, reason: str = "") -> None:
        """Confirms or dismisses indications. Without a name, each indication keeps the one it has."""
        by_number = {each.indication.number: each for each in self._film().indications}
        if unknown := [number for number in numbers if number not in by_number]:
            raise InputError(f"this film has no indication {unknown[0]}")
        chosen = [by_number[number] for number in dict.fromkeys(numbers)]
        if verdict is Verdict.CONFIRMED and name is None:
            check_bulk_confirmation(chosen)
        for each in chosen:
            before = each.verdict
            kept = FlawName(before.kind, before.iso_6520 or before.kind.iso_6520) if before else each.indication.kind
            after = self._verdict(verdict, name or kept, before)
            if before and (before.verdict, before.kind, before.iso_6520) != (verdict, after.kind, after.iso_6520):
                what = f"verdict on indication {each.indication.number}"
                check_overruling(before.decided_by, self._by, what, reason)
            reviews.add_verdict(self._connection, self._signed(reason), Action.VERDICT, each.id, after)
        assess_film(self._connection, self._film_id)

    def draw(
        self, name: Kind | FlawName, box: Box, page: int = 1, reason: str = "", pictures_key: str | None = None
    ) -> int:
        """Adds a flaw that the machine missed, and returns its number."""
        film = self._film()
        shown = next((each for each in film.pages if each.number == page), None)
        if shown is None:
            raise InputError(f"this film has no page {page}")
        if not lies_on(box, shown):
            raise InputError(f"draw the flaw inside the picture of {shown.width} by {shown.height} pixels")
        number = max((each.indication.number for each in film.indications), default=0) + 1
        verdict = self._verdict(Verdict.CONFIRMED, name, drawn=True)
        added = add_indication(
            self._connection, self._inspection_id, drawn_indication(number, verdict.kind, box, shown)
        )
        reviews.add_verdict(self._connection, self._signed(reason), Action.DRAW, added, verdict, pictures_key)
        assess_film(self._connection, self._film_id)
        return number

    def set_joint(self, joint: str | None, line: str | None = None, reason: str = "") -> None:
        """Says which joint the film shows. None hands the choice back to the file's name and tags."""
        joint, line = (joint or "").strip() or None, (line or "").strip() or None
        if line and not joint:
            raise InputError("name the joint as well as its line")
        self._check_change(Action.JOINT, reason, joint=joint, line=line)
        reviews.add_joint(self._connection, self._signed(reason), line, joint)
        assess_film(self._connection, self._film_id)

    def set_scale(self, mm_per_px: float | None, reason: str = "") -> None:
        """Gives the film a scale. None goes back to the inspection's own scale."""
        if mm_per_px is not None:
            check_scale(mm_per_px)
        self._check_change(Action.SCALE, reason, mm_per_px=mm_per_px)
        reviews.add_scale(self._connection, self._signed(reason), mm_per_px)
        assess_film(self._connection, self._film_id)

    def dispose(self, disposition: Disposition, reason: str = "", concession: str = "") -> bool:
        """Gives the film its disposition. False if it is an acceptance that now waits for a second person."""
        # Assessed afresh, since the stored rows may not yet know of a new log or table.
        film = assess_film(self._connection, self._film_id)
        waits = False
        if disposition is Disposition.ACCEPT:
            check_acceptance(film, reason)
            waits = awaits_second_person(film, self._by, concession, has_colleague=self._has_colleague())
        elif concession:
            raise InputError("only an acceptance takes a concession")
        self._check_change(Action.DISPOSITION, reason, disposition=disposition)
        signature = self._signed(reason)
        if waits:
            reviews.add_proposal(self._connection, signature, film.concerns)
        else:
            reviews.add_disposition(self._connection, signature, disposition, film.concerns, concession.strip() or None)
        assess_film(self._connection, self._film_id)
        return not waits

    def _has_colleague(self) -> bool:
        return any(user.enabled and user.may_decide and user.name != self._by for user in list_users(self._connection))

    def _film(self) -> RecordedFilm:
        return read_recorded_films(self._connection, [self._film_id])[0]

    def _signed(self, reason: str) -> reviews.Signature:
        return reviews.Signature(
            film_id=self._film_id,
            inspection_id=self._inspection_id,
            decided_by=self._by,
            decided_at=self._at,
            reason=reason.strip() or ROUTINE_REASON,
        )

    def _verdict(
        self, verdict: Verdict, name: Kind | FlawName, before: StandingVerdict | None = None, *, drawn: bool = False
    ) -> StandingVerdict:
        kind, iso_6520 = FlawName.of(name) if isinstance(name, Kind) else name
        return StandingVerdict(
            flaw=before.flaw if before else reviews.next_flaw(self._connection, self._film_id),
            verdict=verdict,
            kind=kind,
            iso_6520=None if iso_6520 == kind.iso_6520 else iso_6520,
            drawn=before.drawn if before else drawn,
            decided_by=self._by,
            decided_at=self._at,
        )

    def _check_change(self, action: Action, reason: str, **values: object) -> None:
        for last in reviews.list_decisions(self._connection, film_id=self._film_id, action=action, limit=1):
            if any(getattr(last, field) != value for field, value in values.items()):
                check_overruling(last.decided_by, self._by, action, reason)

    def _change_since(self, seen: str) -> str:
        trail = reviews.list_decisions(self._connection, film_id=self._film_id)
        latest = [each for each in trail if each.action is not Action.WELD_LOG]
        if not latest or seen.partition(".")[0] != str(self._inspection_id):
            return "This film was inspected again while you had it open."
        return f"While you had it open, {latest[0].decided_by} decided on this film ({latest[0].summary})."
