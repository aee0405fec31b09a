"""Records a person's decisions: checks each, adds it to the audit trail, and assesses the film again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from weldwatch.assessment.checks import quality_of
from weldwatch.assessment.decisions import (
    ROUTINE_REASON,
    Action,
    ConflictError,
    Decision,
    Earlier,
    awaits_second_person,
    check_acceptance,
    check_bulk_confirmation,
    check_overruling,
    check_repair,
    check_scale,
    gravest_name,
    last_step,
    not_undone,
)
from weldwatch.assessment.drawing import Extent, Sketch, Spot, drawn_indication, extent_of, joined, split_at
from weldwatch.assessment.evidence import RecordedFilm, RecordedIndication, StandingVerdict
from weldwatch.assessment.quality import Quality
from weldwatch.assessment.sensitivity import NO_WIRE
from weldwatch.assessment.wires import WIRES
from weldwatch.domain import PORE_CLUSTER, Belt, BeltMark, Box, Disposition, FlawName, Indication, Kind, Page, Verdict
from weldwatch.errors import InputError
from weldwatch.records.assessing import assess_film
from weldwatch.records.assigning import require_logged
from weldwatch.store import reviews
from weldwatch.store.database import Connection
from weldwatch.store.evidence import read_recorded_films
from weldwatch.store.results import add_indication, current_inspection, read_indications
from weldwatch.store.users import list_users

_VERDICT_FIELDS = ("verdict", "kind", "iso_6520")


class Review:
    """One person's decisions on one film, inside the caller's transaction.

    `seen` is the film's revision as that person last saw it. If the film has moved on, nothing is written.
    `save_crop` keeps a picture of a flaw that they draw, and gives its key.
    """

    def __init__(
        self,
        connection: Connection,
        film_id: int,
        *,
        by: str,
        at: datetime | None = None,
        seen: str | None = None,
        save_crop: Callable[[Indication], str | None] | None = None,
    ) -> None:
        self._connection = connection
        self._film_id = film_id
        self._by = by
        self._save_crop = save_crop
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
        chosen = self._film().numbered(numbers)
        if verdict is Verdict.CONFIRMED and name is None:
            check_bulk_confirmation(chosen)
        trail = self._trail()
        signature = self._next_step(reason, trail)
        for each in chosen:
            before = each.verdict
            kept = FlawName(before.kind, before.iso_6520 or before.kind.iso_6520) if before else each.indication.kind
            after = self._verdict(verdict, name or kept, before, drawn=bool(before and before.drawn))
            if before and (before.verdict, before.kind, before.iso_6520) != (verdict, after.kind, after.iso_6520):
                self._check_verdict_change(each, trail, reason)
            reviews.add_verdict(self._connection, signature, Action.VERDICT, each.id, after, [_earlier(each)])
        assess_film(self._connection, self._film_id)

    def draw(
        self,
        name: Kind | FlawName | None,
        sketch: Sketch | Box,
        page: int = 1,
        reason: str = "",
        replaces: Sequence[int] = (),
    ) -> int:
        """Adds a confirmed flaw, and returns its number. With no name, it takes the gravest of those replaced."""
        film = self._film()
        replaced, shown = film.numbered(replaces), film.page(page)
        extent = extent_of(Sketch.of_box(sketch) if isinstance(sketch, Box) else sketch, shown)
        return self._add_drawings(Action.DRAW, name or gravest_name(replaced), [extent], shown, replaced, reason)

    def split(self, number: int, at: Spot, reason: str = "") -> int:
        """Cuts an indication in two confirmed flaws, across its length. The first part keeps the number."""
        film = self._film()
        (whole,) = film.numbered([number])
        parts = split_at(self._outlined()[whole.id], at)
        return self._add_drawings(Action.SPLIT, whole.name, parts, film.page(whole.indication.page), [whole], reason)

    def join(self, numbers: Sequence[int], reason: str = "") -> int:
        """Makes one confirmed flaw of several, under the first one's number and the gravest name."""
        film, outlined = self._film(), self._outlined()
        pieces = film.numbered(numbers)
        if len(pieces) < 2:
            raise InputError("choose two or more indications to join")
        name = gravest_name(pieces)
        name = PORE_CLUSTER if name == FlawName.of(Kind.PORE) else name
        whole = joined([outlined[each.id] for each in pieces], name.kind)
        return self._add_drawings(Action.DRAW, name, [whole], film.page(pieces[0].indication.page), pieces, reason)

    def undo(self, reason: str = "") -> int | None:
        """Takes back one's own last decision on indications. Returns the number of the first that stands as before."""
        step = last_step(self._trail(), self._by, self._inspection_id)
        reviews.add_undo(self._connection, replace(self._signed(reason), step=step[0].step), step)
        assess_film(self._connection, self._film_id)
        return next((each.number for each in step[-1].earlier), None)

    def attest(self, answers: Quality, reason: str = "") -> None:
        """Says what the radiograph itself shows. What is left None goes by the machine's reading."""
        if answers.wire not in (None, NO_WIRE, *WIRES):
            raise InputError(f"there is no wire {answers.wire!r}: name one such as W11 or 8, or {NO_WIRE}")
        self._check_change(Action.QUALITY, reason, quality=answers)
        reviews.add_answers(self._connection, self._signed(reason), answers)
        assess_film(self._connection, self._film_id)

    def set_joint(
        self,
        joint: str | None,
        line: str | None = None,
        reason: str = "",
        segment: str | None = None,
        *,
        must_be_logged: bool = False,
    ) -> None:
        """Says which joint the film shows, and which stretch of it. None goes back to its name and lead letters."""
        joint, line, segment = ((each or "").strip() or None for each in (joint, line, segment))
        if (line or segment) and not joint:
            raise InputError(f"name the joint as well as its {'line' if line else 'interval'}")
        self._check_change(Action.JOINT, reason, joint=joint, line=line, segment=segment)
        reviews.add_joint(self._connection, self._signed(reason), line, joint, segment)
        film = assess_film(self._connection, self._film_id)
        if joint and must_be_logged:
            require_logged(self._connection, film.evidence.identity)

    def set_scale(self, mm_per_px: float | None, reason: str = "") -> None:
        """Gives the film a scale. None goes back to the inspection's own scale and belt."""
        if mm_per_px is not None:
            check_scale(mm_per_px)
        self._check_change(Action.SCALE, reason, mm_per_px=mm_per_px)
        reviews.add_scale(self._connection, self._signed(reason), mm_per_px)
        assess_film(self._connection, self._film_id)

    def set_belt(self, marks: Sequence[BeltMark], unit_mm: float, page: int = 1, reason: str = "") -> None:
        """Gives a page its belt, and the film its scale, by two of the belt's numbers on the same side of its 0."""
        shown, (low, high) = self._film().page(page), sorted(marks, key=lambda mark: mark.number)
        if low.number == high.number or low.at == high.at:
            raise InputError("choose two different numbers of the belt")
        if not all(0 <= x <= shown.width and 0 <= y <= shown.height for x, y in (low.at, high.at)):
            raise InputError(f"choose numbers inside the picture of {shown.width} by {shown.height} pixels")
        belt = Belt(marks=(low, high), unit_mm=unit_mm)
        mm_per_px = unit_mm / belt.px_per_unit
        check_scale(mm_per_px)
        self._check_change(Action.SCALE, reason, mm_per_px=mm_per_px, belt=belt)
        reviews.add_belt(self._connection, self._signed(reason), page, belt, mm_per_px)
        assess_film(self._connection, self._film_id)

    def dispose(self, disposition: Disposition, reason: str = "", concession: str = "") -> bool:
        """Gives the film its disposition. False if it is an acceptance that now waits for a second person."""
        # Assessed afresh, since the stored rows may not yet know of a new log or table.
        film = assess_film(self._connection, self._film_id)
        waits, quality = False, None
        if disposition is Disposition.ACCEPT:
            quality = quality_of(film.evidence)
            check_acceptance(film, quality.missing(film.evidence.technique), reason)
            waits = awaits_second_person(film, self._by, concession, has_colleague=self._has_colleague())
        elif concession:
            raise InputError("only an acceptance takes a concession")
        elif disposition is Disposition.REPAIR:
            check_repair(film, reason)
        self._check_change(Action.DISPOSITION, reason, disposition=disposition)
        signature = self._signed(reason)
        if waits:
            reviews.add_proposal(self._connection, signature, film.concerns, quality)
        else:
            named = concession.strip() or None
            reviews.add_disposition(self._connection, signature, disposition, film.concerns, named, quality)
        assess_film(self._connection, self._film_id)
        return not waits

    def _add_drawings(
        self,
        action: Action,
        name: Kind | FlawName,
        extents: Sequence[Extent],
        page: Page,
        replaced: Sequence[RecordedIndication],
        reason: str,
    ) -> int:
        """Records a person's flaws. The first takes the place of those replaced, and its number is returned."""
        name, trail = FlawName.of(name) if isinstance(name, Kind) else name, self._trail()
        for each in replaced:
            if each.indication.page != page.number:
                raise InputError(f"indication {each.indication.number} is not on page {page.number}")
            self._check_verdict_change(each, trail, reason)
        signature = self._next_step(reason, trail)
        free = max((each.number for each in self._outlined().values()), default=0) + 1
        first = replaced[0].indication.number if replaced else free
        for number, extent, earlier in zip((first, free), extents, (replaced, ()), strict=False):
            flaw = drawn_indication(number, name, extent, page, replaced)
            before = next((each.verdict for each in earlier if each.verdict), None)
            verdict = self._verdict(Verdict.CONFIRMED, name, before, drawn=not flaw.machine_sizes)
            added = add_indication(self._connection, self._inspection_id, flaw)
            crop = self._save_crop(flaw) if self._save_crop else None
            reviews.add_verdict(self._connection, signature, action, added, verdict, [*map(_earlier, earlier)], crop)
        assess_film(self._connection, self._film_id)
        return first

    def _has_colleague(self) -> bool:
        return any(user.enabled and user.may_decide and user.name != self._by for user in list_users(self._connection))

    def _film(self) -> RecordedFilm:
        return read_recorded_films(self._connection, [self._film_id])[0]

    def _outlined(self) -> dict[int, Indication]:
        return read_indications(self._connection, self._inspection_id)

    def _trail(self) -> list[Decision]:
        return reviews.list_decisions(self._connection, film_id=self._film_id)

    def _next_step(self, reason: str, trail: Sequence[Decision]) -> reviews.Signature:
        return replace(self._signed(reason), step=len(trail) + 1)

    def _signed(self, reason: str) -> reviews.Signature:
        return reviews.Signature(
            film_id=self._film_id,
            inspection_id=self._inspection_id,
            decided_by=self._by,
            decided_at=self._at,
            reason=reason.strip() or ROUTINE_REASON,
        )

    def _verdict(
        self, verdict: Verdict, name: Kind | FlawName, before: StandingVerdict | None, *, drawn: bool
    ) -> StandingVerdict:
        kind, iso_6520 = FlawName.of(name) if isinstance(name, Kind) else name
        return StandingVerdict(
            flaw=before.flaw if before else reviews.next_flaw(self._connection, self._film_id),
            verdict=verdict,
            kind=kind,
            iso_6520=None if iso_6520 == kind.iso_6520 else iso_6520,
            drawn=drawn,
            decided_by=self._by,
            decided_at=self._at,
        )

    def _check_change(self, action: Action, reason: str, **values: object) -> None:
        earlier = reviews.list_decisions(self._connection, film_id=self._film_id, action=action)
        if earlier and any(getattr(earlier[0], field) != value for field, value in values.items()):
            check_overruling(earlier, values, self._by, "answers" if action is Action.QUALITY else action, reason)

    def _check_verdict_change(self, recorded: RecordedIndication, trail: Sequence[Decision], reason: str) -> None:
        if recorded.verdict:
            earlier = [each for each in not_undone(trail) if each.flaw == recorded.verdict.flaw]
            what = f"verdict on indication {recorded.indication.number}"
            check_overruling(earlier, _VERDICT_FIELDS, self._by, what, reason)

    def _change_since(self, seen: str) -> str:
        latest = [each for each in self._trail() if each.action is not Action.WELD_LOG]
        if not latest or seen.partition(".")[0] != str(self._inspection_id):
            return "This film was inspected again while you had it open."
        return f"While you had it open, {latest[0].decided_by} decided on this film ({latest[0].summary})."


def _earlier(recorded: RecordedIndication) -> Earlier:
    return Earlier(indication_id=recorded.id, number=recorded.indication.number, verdict=recorded.verdict)
