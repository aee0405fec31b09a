"""Writes and reads the audit trail, and the verdicts and dispositions that stand."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, func, insert, select, update

from weldwatch.assessment.decisions import Action, Decision, Earlier, WeldChange
from weldwatch.assessment.evidence import Concern, StandingVerdict
from weldwatch.assessment.quality import Quality
from weldwatch.domain import Belt, Box, Disposition, Kind, Verdict
from weldwatch.store.database import batches
from weldwatch.store.results import current_inspection
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications
from weldwatch.store.tables.reviews import decisions, film_reviews, verdicts


@dataclass(frozen=True, kw_only=True)
class Signature:
    """What every decision says: who made it, when and why, with which result before them."""

    film_id: int
    inspection_id: int
    decided_by: str
    decided_at: datetime
    reason: str
    step: int | None = None
    """Set for decisions that can be undone."""


def hold_film(connection: Connection, film_id: int) -> None:
    """Makes other writers to this film wait until the transaction ends."""
    connection.execute(select(films.c.id).where(films.c.id == film_id).with_for_update(key_share=True))


def add_verdict(
    connection: Connection,
    signature: Signature,
    action: Action,
    indication_id: int,
    verdict: StandingVerdict,
    earlier: Sequence[Earlier],
    pictures_key: str | None = None,
) -> None:
    """Gives an indication its verdict. Any other indication among `earlier` is replaced by it."""
    said = {name: getattr(verdict, name) for name in ("flaw", "verdict", "kind", "iso_6520")}
    said |= {"indication_id": indication_id, "earlier": tuple(earlier), "pictures_key": pictures_key}
    _add_decision(connection, signature, action, said)
    before = {each.indication_id for each in earlier}
    withdraw(connection, before - {indication_id})
    connection.execute(delete(verdicts).where(verdicts.c.indication_id.in_(before)))
    _add_verdicts(connection, signature.film_id, {indication_id: verdict})


def add_undo(connection: Connection, signature: Signature, step: Sequence[Decision]) -> None:
    """Puts the indications back as they stood before these decisions."""
    now = {each.indication_id: each.number for each in reversed(step) if each.indication_id and each.number}
    before = {each.indication_id: each.verdict for decision in step for each in decision.earlier}
    connection.execute(delete(verdicts).where(verdicts.c.indication_id.in_(now)))
    withdraw(connection, now.keys() - before.keys())
    connection.execute(update(indications).where(indications.c.id.in_(before)).values(withdrawn=False))
    _add_verdicts(connection, signature.film_id, {key: verdict for key, verdict in before.items() if verdict})
    taken_back = tuple(Earlier(indication_id=key, number=number, verdict=None) for key, number in now.items())
    _add_decision(connection, signature, Action.UNDO, {"earlier": taken_back})


def withdraw(connection: Connection, indication_ids: Collection[int]) -> None:
    if indication_ids:
        connection.execute(update(indications).where(indications.c.id.in_(indication_ids)).values(withdrawn=True))


def add_answers(connection: Connection, signature: Signature, answers: Quality) -> None:
    _add_decision(connection, signature, Action.QUALITY, {"quality": answers})
    _change_review(connection, signature.film_id, answers=answers)


def add_joint(
    connection: Connection, signature: Signature, line: str | None, joint: str | None, segment: str | None
) -> None:
    _add_decision(connection, signature, Action.JOINT, {"line": line, "joint": joint, "segment": segment})
    _change_review(connection, signature.film_id, line=line, joint=joint, segment=segment)


def add_scale(connection: Connection, signature: Signature, mm_per_px: float | None) -> None:
    _add_decision(connection, signature, Action.SCALE, {"mm_per_px": mm_per_px})
    _change_review(connection, signature.film_id, mm_per_px=mm_per_px, **({} if mm_per_px else {"belts": None}))


def add_belt(connection: Connection, signature: Signature, page: int, belt: Belt, mm_per_px: float) -> None:
    _add_decision(connection, signature, Action.SCALE, {"mm_per_px": mm_per_px, "belt": belt})
    belts = connection.scalar(select(film_reviews.c.belts).where(film_reviews.c.film_id == signature.film_id))
    _change_review(connection, signature.film_id, mm_per_px=mm_per_px, belts=(belts or {}) | {page: belt})


def add_disposition(
    connection: Connection,
    signature: Signature,
    disposition: Disposition,
    concerns: Collection[Concern],
    concession: str | None,
    quality: Quality | None,
) -> None:
    said = {"disposition": disposition, "concession": concession, "quality": quality}
    _add_decision(connection, signature, Action.DISPOSITION, said)
    _change_review(
        connection,
        signature.film_id,
        disposition=disposition,
        decided_by=signature.decided_by,
        decided_at=signature.decided_at,
        accepted_with=sorted(concerns, key=str) if disposition is Disposition.ACCEPT else None,
        proposed_by=None,
        proposed_with=None,
        settled=True,
    )


def add_proposal(
    connection: Connection, signature: Signature, concerns: Collection[Concern], quality: Quality | None
) -> None:
    _add_decision(connection, signature, Action.PROPOSAL, {"quality": quality})
    _change_review(
        connection, signature.film_id, proposed_by=signature.decided_by, proposed_with=sorted(concerns, key=str)
    )


def add_weld_changes(connection: Connection, signature: Signature, changes: Collection[WeldChange]) -> None:
    """Adds to the trail alone. The caller holds the assessments, so it must not lock the film's review."""
    connection.execute(insert(decisions), {**asdict(signature), "action": Action.WELD_LOG, "changes": changes})


def add_coverage(connection: Connection, signature: Signature, joint: str | None) -> None:
    """Adds to the trail alone, as `add_weld_changes` does."""
    connection.execute(insert(decisions), {**asdict(signature), "action": Action.COVERAGE, "joint": joint})


def reviewed_among(connection: Connection, film_ids: Iterable[int]) -> list[int]:
    reviewed = select(film_reviews.c.film_id)
    return [
        each
        for ids in batches(film_ids)
        for each in connection.scalars(reviewed.where(film_reviews.c.film_id.in_(ids)))
    ]


def rejected_among(connection: Connection, film_ids: Iterable[int]) -> set[int]:
    rejected = select(film_reviews.c.film_id).where(film_reviews.c.disposition == Disposition.REPAIR)
    queries = (rejected.where(film_reviews.c.film_id.in_(ids)) for ids in batches(film_ids))
    return {each for query in queries for each in connection.scalars(query)}


def replace_verdicts(connection: Connection, film_id: int, standing: Mapping[int, StandingVerdict]) -> None:
    """Replaces a film's standing verdicts by these, which are by indication ID. The audit trail is not touched."""
    connection.execute(delete(verdicts).where(verdicts.c.film_id == film_id))
    _add_verdicts(connection, film_id, standing)


def mark_flagged_since(connection: Connection, film_id: int) -> None:
    """Notes that an inspection has flagged something new since the film's disposition."""
    _change_review(connection, film_id, settled=False)


def next_flaw(connection: Connection, film_id: int) -> int:
    last: int | None = connection.scalar(select(func.max(decisions.c.flaw)).where(decisions.c.film_id == film_id))
    return (last or 0) + 1


def list_decisions(
    connection: Connection,
    *,
    ids: Collection[int] | None = None,
    film_id: int | None = None,
    action: Action | None = None,
    by: str | None = None,
    before: int | None = None,
    limit: int | None = None,
) -> list[Decision]:
    """Reads the audit trail, the newest first. `before` is a decision's ID."""
    query = (
        select(
            decisions,
            films.c.relative_path,
            *indications.c["number", "page", "x", "y", "width", "height"],
            indications.c.kind.label("machine_kind"),
            indications.c.iso_6520.label("machine_iso_6520"),
        )
        .join_from(decisions, films, films.c.id == decisions.c.film_id)
        .outerjoin(indications, indications.c.id == decisions.c.indication_id)
        .order_by(decisions.c.id.desc())
        .limit(limit)
    )
    if ids is not None:
        query = query.where(decisions.c.id.in_(ids))
    if film_id is not None:
        query = query.where(decisions.c.film_id == film_id)
    if action is not None:
        query = query.where(decisions.c.action == action)
    if by is not None:
        query = query.where(decisions.c.decided_by == by)
    if before is not None:
        query = query.where(decisions.c.id < before)
    return [
        Decision(
            id=row.id,
            film_id=row.film_id,
            relative_path=row.relative_path,
            inspection_id=row.inspection_id,
            decided_by=row.decided_by,
            decided_at=row.decided_at,
            reason=row.reason,
            action=Action(row.action),
            step=row.step,
            earlier=row.earlier or (),
            flaw=row.flaw,
            indication_id=row.indication_id,
            number=row.number,
            page=row.page,
            box=None if row.number is None else Box(row.x, row.y, row.width, row.height),
            machine_kind=Kind(row.machine_kind) if row.action == Action.VERDICT and row.number else None,
            machine_iso_6520=row.machine_iso_6520 if row.action == Action.VERDICT else None,
            verdict=row.verdict and Verdict(row.verdict),
            kind=row.kind and Kind(row.kind),
            iso_6520=row.iso_6520,
            disposition=row.disposition and Disposition(row.disposition),
            concession=row.concession,
            changes=tuple(map(WeldChange._make, row.changes or ())),
            line=row.line,
            joint=row.joint,
            segment=row.segment,
            mm_per_px=row.mm_per_px,
            belt=row.belt,
            quality=row.quality,
        )
        for row in connection.execute(query)
    ]


def revision_of(connection: Connection, film_id: int) -> str:
    """A mark that changes with every decision on the film and every new inspection of it."""
    version = connection.scalar(select(film_reviews.c.version).where(film_reviews.c.film_id == film_id))
    return f"{current_inspection(connection, film_id) or 0}.{version or 0}"


def _add_decision(connection: Connection, signature: Signature, action: Action, said: Mapping[str, object]) -> None:
    connection.execute(insert(decisions), {**asdict(signature), "action": action, **said})
    film_id, at = signature.film_id, signature.decided_at
    if not _change_review(connection, film_id, version=film_reviews.c.version + 1, changed_at=at):
        connection.execute(insert(film_reviews).values(film_id=film_id, version=1, changed_at=at))


def _add_verdicts(connection: Connection, film_id: int, standing: Mapping[int, StandingVerdict]) -> None:
    if rows := [asdict(each) | {"indication_id": key, "film_id": film_id} for key, each in standing.items()]:
        connection.execute(insert(verdicts), rows)


def _change_review(connection: Connection, film_id: int, **values: object) -> bool:
    return connection.execute(update(film_reviews).where(film_reviews.c.film_id == film_id).values(values)).rowcount > 0
