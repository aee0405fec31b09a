"""Records a film's new inspection."""

from datetime import datetime

from weldwatch.assessment.carrying import carry_over
from weldwatch.domain import Inspection
from weldwatch.records.assessing import assess_film
from weldwatch.store import reviews
from weldwatch.store.database import Connection
from weldwatch.store.results import add_indication, add_inspection, read_indications


def record_inspection(
    connection: Connection, film_id: int, sha256: str, inspection: Inspection, pictures_key: str | None, at: datetime
) -> int:
    """Saves the result, passes earlier verdicts on to it and assesses the film, in the caller's transaction."""
    inspection_id = add_inspection(connection, film_id, sha256, inspection, pictures_key, at)
    _carry_decisions(connection, film_id, inspection_id, inspection)
    assess_film(connection, film_id)
    return inspection_id


def _carry_decisions(connection: Connection, film_id: int, inspection_id: int, inspection: Inspection) -> None:
    reviews.hold_film(connection, film_id)
    trail = reviews.list_decisions(connection, film_id=film_id)[::-1]
    if not trail:
        return
    earlier = {each: read_indications(connection, each) for each in {decision.inspection_id for decision in trail}}
    carried = carry_over(trail, earlier, read_indications(connection, inspection_id), inspection.pages)
    kept = {add_indication(connection, inspection_id, flaw): verdict for flaw, verdict in carried.kept}
    reviews.replace_verdicts(connection, film_id, carried.found_again | kept)
    if carried.has_news:
        reviews.mark_flagged_since(connection, film_id)
