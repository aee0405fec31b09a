"""Moves a film's standing verdicts onto its new inspection. The audit trail is only read."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import Connection, delete, insert, select, update

from weldwatch.domain import Indication, Kind, Verdict
from weldwatch.store.indications import add_indication, read_indications
from weldwatch.store.reviews.deciding import hold_film
from weldwatch.store.reviews.geometry import overlap, read_page_results
from weldwatch.store.tables.reviews import Action, decisions, film_reviews, verdicts

SAME_FLAW_OVERLAP = 0.5


def carry_decisions(connection: Connection, film_id: int, inspection_id: int) -> None:
    """A confirmed flaw always stays, even if the machine no longer finds it.

    A dismissal stays unless the machine now calls the spot something worse, which nobody has yet judged.
    """
    hold_film(connection, film_id)
    trail = connection.execute(select(decisions).where(decisions.c.film_id == film_id).order_by(decisions.c.id)).all()
    if not trail:
        return
    earlier = {each: read_indications(connection, each) for each in {row.inspection_id for row in trail}}
    unjudged = dict(read_indications(connection, inspection_id))
    last_number = max((each.number for each in unjudged.values()), default=0)
    scales = {page.number: page.scale for page in read_page_results(connection, inspection_id)}
    connection.execute(delete(verdicts).where(verdicts.c.film_id == film_id))

    standing = {row.flaw: row for row in trail if row.flaw is not None}
    judged = {flaw: earlier[row.inspection_id][row.indication_id] for flaw, row in standing.items()}
    matches = _pair(judged, unjudged)
    for flaw, row in standing.items():
        target = matches.get(flaw)
        if row.verdict == Verdict.DISMISSED:
            dismissed = min(Kind(row.kind).rank, judged[flaw].gravest_kind.rank)
            if target is None or unjudged[target].gravest_kind.rank < dismissed:
                continue
        elif target is None:
            last_number += 1
            scale = scales.get(judged[flaw].page)
            kept = replace(judged[flaw], number=last_number, mm_per_px=scale.mm_per_px if scale else None)
            target = add_indication(connection, inspection_id, kept)
        connection.execute(
            insert(verdicts).values(
                indication_id=target,
                film_id=film_id,
                flaw=flaw,
                verdict=row.verdict,
                kind=row.kind,
                iso_6520=row.iso_6520,
                drawn=unjudged.pop(target, None) is None,
                decided_by=row.decided_by,
                decided_at=row.decided_at,
            )
        )

    disposed = [row for row in trail if row.action == Action.DISPOSITION]
    if disposed and _holds_news(unjudged, earlier[disposed[-1].inspection_id]):
        connection.execute(update(film_reviews).where(film_reviews.c.film_id == film_id).values(settled=False))


def _pair(old: Mapping[int, Indication], new: Mapping[int, Indication]) -> dict[int, int]:
    """Keys of `old` to keys of `new`, one to one, the closest first."""
    candidates = [
        (share, before.kind is after.kind, old_key, new_key)
        for old_key, before in old.items()
        for new_key, after in new.items()
        if before.page == after.page and (share := overlap(before.box, after.box)) >= SAME_FLAW_OVERLAP
    ]
    pairs: dict[int, int] = {}
    for *_, old_key, new_key in sorted(candidates, reverse=True):
        if old_key not in pairs and new_key not in pairs.values():
            pairs[old_key] = new_key
    return pairs


def _holds_news(unjudged: Mapping[int, Indication], seen: Mapping[int, Indication]) -> bool:
    """Whether a relevant flag was not there, or looked milder, when the film got its disposition."""
    twins = {key: seen[twin] for key, twin in _pair(unjudged, seen).items()}
    return any(
        flag.relevant
        and not (key in twins and twins[key].relevant and twins[key].gravest_kind.rank <= flag.gravest_kind.rank)
        for key, flag in unjudged.items()
    )
