"""Sets the latest films beside those on which the model was qualified."""

from pathlib import Path

from weldwatch.archive.qualifications import latest_qualification
from weldwatch.assessment.drift import RECENT_FILMS, RECENT_VERDICTS, Drift, dismissal_changes, film_changes, measured
from weldwatch.store.database import Connection
from weldwatch.store.recent import dismissals_around, latest_model, pages_since


def read_drift(connection: Connection, archive: Path) -> Drift:
    qualified = latest_qualification(archive, latest_model(connection) or "")
    if not qualified:
        return Drift(qualified_at=None)
    pages = pages_since(connection, qualified.at, RECENT_FILMS)
    changes = (
        *film_changes(qualified.films, measured(pages)),
        *dismissal_changes(*dismissals_around(connection, qualified.at, RECENT_VERDICTS)),
    )
    return Drift(qualified_at=qualified.at, films=len(pages), changes=changes)
