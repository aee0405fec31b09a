"""Pictures of several films, and the fingerprints of real beads."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from weldwatch.domain import Polarity
from weldwatch.inspection.fingerprint import fingerprint
from weldwatch.inspection.panels import locate_each_film
from weldwatch.welds.fingerprints import overlap

FILMS = Path(__file__).parents[3] / "shared" / "field" / "films"


@pytest.mark.skipif(not FILMS.is_dir(), reason="needs the field films")
def test_each_film_on_a_scanners_bed_is_found_once_and_known_by_its_bead(inspector):
    def fingerprints(pixels):
        return [fingerprint(pixels, strip) for strip in locate_each_film(pixels, inspector._networks, Polarity.AUTO)]

    films = [cv2.imread(str(FILMS / f"field-{number}.jpg"), cv2.IMREAD_GRAYSCALE) for number in (29, 30, 33)]
    width = max(film.shape[1] for film in films)
    bed = np.vstack([np.pad(film, ((60, 60), (0, width - film.shape[1])), constant_values=247) for film in films])
    [copy] = fingerprints(cv2.resize(films[1][:, 2300:600:-1], None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA))
    assert [overlap(copy, each).is_same_weld for each in fingerprints(bed)] == [False, True, False]
