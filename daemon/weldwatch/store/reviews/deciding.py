"""Records decisions. Each is added to the audit trail, and then to the tables of what stands."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, func, insert, select, update

from weldwatch.acceptance.advice import Advice
from weldwatch.domain import Box, Disposition, FlawName, Kind, Status, Verdict
from weldwatch.errors import InputError
from weldwatch.store.indications import add_indication
from weldwatch.store.reviews.geometry import drawn_indication, lies_on, read_page_results
from weldwatch.store.reviews.trail import current_inspection, list_decisions, revision_of
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications
from weldwatch.store.tables.reviews import Action, decisions, film_reviews, verdicts
from weldwatch.store.tables.welds import assessments, findings
from weldwatch.store.welds import refresh_film
from weldwatch.store.welds.evidence import AnyRow

ROUTINE_REASON = "Judged from the film"
MIN_MM_PER_PX, MAX_MM_PER_PX = 0.002, 2.0


class ConflictError(InputError):
    """The film changed after the person last saw it."""


class ReasonNeededError(InputError):
    """The decision goes against another person or against the evidence, so it must say why."""


def hold_film(connection: Connection, film_id: int) -> None:
    """Makes other writers to this film wait until the transaction ends."""
    connection.execute(select(films.c.id).where(films.c.id == film_id).with_for_update(key_share=True))


def _as_stored(name: Kind | FlawName) -> tuple[Kind, str | None]:
    if isinstance(name, Kind):
        return name, None
    return name.kind, None if name == FlawName.of(name.kind) else name.iso_6520


class Review:
    """One person's decisions on one film, inside the caller's transaction.

    `seen` is the film's revision as that person last saw it. If the film has moved on, nothing is written.
    """

    def __init__(
        self,
        connection: Connection,
        film_id: int,
        *,
        by: str,
        at: datetime | None = None,
        seen: str | None = None,
    ) -> None:
        self._connection = connection
        self._film_id = film_id
        self._by = by
        self._at = at or datetime.now(UTC)
        hold_film(connection, film_id)
        inspection_id = current_inspection(connection, film_id)
        if inspection_id is None:
            raise InputError("this file has no result to review")
        self._inspection_id = inspection_id
        if seen is not None and seen != revision_of(connection, film_id):
            raise ConflictError(f"{self._change_since(seen)} Nothing was saved: look again, then decide.")

    def confirm(self, number: int, kind: Kind | FlawName | None = None, reason: str = "") -> None:
        self.judge([number], Verdict.CONFIRMED, kind, reason)

    def dismiss(self, number: int, reason: str = "") -> None:
        self.judge([number], Verdict.DISMISSED, None, reason)

    def judge(self, numbers: Sequence[int], verdict: Verdict, kind: Kind | FlawName | None, reason: str = "") -> None:
        """Without a kind, each indication keeps the name it has. A disputed one must then be confirmed by itself."""
        rows = self._connection.execute(
            select(
                *indications.c["id", "number", "second_kind"],
                *verdicts.c["flaw", "verdict", "iso_6520", "drawn", "decided_by"],
                func.coalesce(verdicts.c.kind, indications.c.kind).label("kind"),
            )
            .outerjoin_from(indications, verdicts)
            .where(indications.c.inspection_id == self._inspection_id)
        )
        by_number = {row.number: row for row in rows}
        confirms_in_bulk = verdict is Verdict.CONFIRMED and kind is None and len(set(numbers)) > 1
        for number in dict.fromkeys(numbers):
            if number not in by_number:
                raise InputError(f"this film has no indication {number}")
            row = by_number[number]
            if confirms_in_bulk and row.second_kind and not row.verdict:
                raise InputError(f"the name of indication {number} is disputed: confirm it by itself")
            named = _as_stored(kind) if kind else (Kind(row.kind), row.iso_6520)
            if (row.verdict, row.kind, row.iso_6520) != (verdict, *named):
                self._explain_overruling(row.decided_by, f"verdict on indication {number}", reason)
                if verdict is Verdict.CONFIRMED:
                    self._reopen_if_accepted()
            self._add_verdict(Action.VERDICT, row.id, row.flaw, verdict, named, bool(row.drawn), reason)
        refresh_film(self._connection, self._film_id)

    def draw(
        self, kind: Kind | FlawName, box: Box, page: int = 1, reason: str = "", pictures_key: str | None = None
    ) -> int:
        """Adds a flaw that the machine missed, and returns its number."""
        pages = {each.number: each for each in read_page_results(self._connection, self._inspection_id)}
        if page not in pages:
            raise InputError(f"this film has no page {page}")
        shown = pages[page]
        if not lies_on(box, shown):
            raise InputError(f"draw the flaw inside the picture of {shown.width} by {shown.height} pixels")
        last = select(func.max(indications.c.number)).where(indications.c.inspection_id == self._inspection_id)
        number = (self._connection.scalar(last) or 0) + 1
        named = _as_stored(kind)
        drawn = add_indication(self._connection, self._inspection_id, drawn_indication(number, named[0], box, shown))
        self._add_verdict(Action.DRAW, drawn, None, Verdict.CONFIRMED, named, True, reason, pictures_key)
        self._reopen_if_accepted()
        refresh_film(self._connection, self._film_id)
        return number

    def set_joint(self, joint: str | None, line: str | None = None, reason: str = "") -> None:
        """None hands the choice back to the file's name and tags."""
        joint, line = (joint or "").strip() or None, (line or "").strip() or None
        if line and not joint:
            raise InputError("name the joint as well as its line")
        self._set_basis(Action.JOINT, reason, joint=joint, line=line)

    def set_scale(self, mm_per_px: float | None, reason: str = "") -> None:
        """None goes back to the inspection's own scale."""
        if mm_per_px is not None and not MIN_MM_PER_PX <= mm_per_px <= MAX_MM_PER_PX:
            raise InputError(f"a scale lies between {MIN_MM_PER_PX:g} and {MAX_MM_PER_PX:g} mm a pixel")
        self._set_basis(Action.SCALE, reason, mm_per_px=mm_per_px)

    def dispose(self, disposition: Disposition, reason: str = "") -> None:
        if disposition is Disposition.ACCEPT:
            self._check_acceptance(reason)
        self._set(Action.DISPOSITION, reason, disposition=disposition)

    def _standing(self) -> Sequence[AnyRow]:
        return self._connection.execute(
            select(*findings.c["number", "kind", "review", "advice"])
            .where(findings.c.film_id == self._film_id, findings.c.relevant)
            .where(findings.c.review != Verdict.DISMISSED)
            .order_by(findings.c.number)
        ).all()

    def _check_acceptance(self, reason: str) -> None:
        standing = self._standing()
        if undecided := [row.number for row in standing if row.review != Verdict.CONFIRMED]:
            more = f" and {len(undecided) - 1} more" if len(undecided) > 1 else ""
            raise InputError(f"confirm or dismiss indication {undecided[0]}{more} before accepting the film")
        if reason.strip():
            return
        for row in standing:
            kind = Kind(row.kind)
            if row.advice == Advice.EXCEEDS or (kind.is_grave and row.advice != Advice.WITHIN):
                raise ReasonNeededError(
                    f"say why the film is acceptable with indication {row.number} ({kind.label}) confirmed"
                )
        status = select(assessments.c.status).where(assessments.c.film_id == self._film_id)
        if self._connection.scalar(status) == Status.NOT_EVALUABLE:
            raise ReasonNeededError("say why the film is acceptable although it could not be evaluated")

    def _change_since(self, seen: str) -> str:
        latest = list_decisions(self._connection, film_id=self._film_id, limit=1)
        if not latest or seen.partition(".")[0] != str(self._inspection_id):
            return "This film was inspected again while you had it open."
        return f"While you had it open, {latest[0].decided_by} decided on this film ({latest[0].summary})."

    def _explain_overruling(self, author: str | None, what: str, reason: str) -> None:
        if author not in (None, self._by) and not reason.strip():
            raise ReasonNeededError(f"say why you change {author}'s {what}")

    def _set_basis(self, action: Action, reason: str, **values: object) -> None:
        """Another joint or scale can flag a small pore, or put a flaw over its limit."""
        before = self._concerns()
        self._set(action, reason, **values)
        if self._concerns() - before:
            self._reopen_if_accepted()
            refresh_film(self._connection, self._film_id)

    def _concerns(self) -> set[tuple[int, bool]]:
        """Each standing flaw by its number, and once more if it exceeds."""
        standing = self._standing()
        exceeding = {(row.number, True) for row in standing if row.advice == Advice.EXCEEDS}
        return exceeding | {(row.number, False) for row in standing}

    def _set(self, action: Action, reason: str, **values: object) -> None:
        previous = self._connection.execute(
            select(decisions)
            .where(decisions.c.film_id == self._film_id, decisions.c.action == action)
            .order_by(decisions.c.id.desc())
            .limit(1)
        ).first()
        if previous and any(getattr(previous, name) != value for name, value in values.items()):
            self._explain_overruling(previous.decided_by, action, reason)
        self._log(action, reason, **values)
        if action is Action.DISPOSITION:
            exceeding = sum(row.advice == Advice.EXCEEDS for row in self._standing())
            values |= {"decided_by": self._by, "decided_at": self._at, "exceeding": exceeding, "settled": True}
        self._connection.execute(update(film_reviews).where(film_reviews.c.film_id == self._film_id).values(**values))
        refresh_film(self._connection, self._film_id)

    def _add_verdict(
        self,
        action: Action,
        indication_id: int,
        flaw: int | None,
        verdict: Verdict,
        named: tuple[Kind, str | None],
        drawn: bool,
        reason: str,
        pictures_key: str | None = None,
    ) -> None:
        execute = self._connection.execute
        if flaw is None:
            last = select(func.max(decisions.c.flaw)).where(decisions.c.film_id == self._film_id)
            flaw = (self._connection.scalar(last) or 0) + 1
        judged = {
            "indication_id": indication_id,
            "flaw": flaw,
            "verdict": verdict,
            "kind": named[0],
            "iso_6520": named[1],
        }
        self._log(action, reason, pictures_key=pictures_key, **judged)
        execute(delete(verdicts).where(verdicts.c.indication_id == indication_id))
        execute(
            insert(verdicts).values(
                film_id=self._film_id, drawn=drawn, decided_by=self._by, decided_at=self._at, **judged
            )
        )

    def _reopen_if_accepted(self) -> None:
        """Whoever accepted the film did not know of this flaw, so it goes back in the queue."""
        self._connection.execute(
            update(film_reviews)
            .where(film_reviews.c.film_id == self._film_id, film_reviews.c.disposition == Disposition.ACCEPT)
            .values(settled=False)
        )

    def _log(self, action: Action, reason: str, **values: object) -> None:
        execute = self._connection.execute
        execute(
            insert(decisions).values(
                film_id=self._film_id,
                inspection_id=self._inspection_id,
                decided_by=self._by,
                decided_at=self._at,
                reason=reason.strip() or ROUTINE_REASON,
                action=action,
                **values,
            )
        )
        counted = execute(
            update(film_reviews)
            .where(film_reviews.c.film_id == self._film_id)
            .values(version=film_reviews.c.version + 1, changed_at=self._at)
        )
        if not counted.rowcount:
            execute(insert(film_reviews).values(film_id=self._film_id, version=1, changed_at=self._at))
