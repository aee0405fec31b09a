"""The crop of a flaw that a person draws, made while the viewer still has the film in memory."""

import logging

from weldwatch.assessment.geometry import lies_on
from weldwatch.domain import Box, Pictures
from weldwatch.errors import UnreadableFilmError
from weldwatch.history import DRAWN_CROP_NUMBER
from weldwatch.inspection.pictures import crop_box
from weldwatch.store.results import read_original
from weldwatch.web.site import Site

# With no scale, this only steers how much of the film the crop shows.
_USUAL_MM_PER_PX = 0.05

_log = logging.getLogger(__name__)


def save_crop(site: Site, film_id: int, page_number: int, box: Box) -> str | None:
    """Returns its key. The want of a picture never holds up a decision."""
    with site.database.connect() as connection:
        original = read_original(connection, film_id)
    page = next((each for each in original.pages if each.number == page_number), None) if original else None
    if not (original and page and lies_on(box, page)):
        return None
    try:
        pixels = site.pyramids.get(original.sha256, page.number).layers[0]
        jpeg = crop_box(pixels, box, page.scale.mm_per_px if page.scale else _USUAL_MM_PER_PX)
        return site.archive.save_pictures(Pictures(crops={DRAWN_CROP_NUMBER: jpeg}))
    except (UnreadableFilmError, OSError) as error:
        _log.warning("no crop of the flaw drawn on film %d: %s", film_id, error)
        return None
