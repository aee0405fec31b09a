from types import SimpleNamespace

import numpy as np
import pytest

from weldwatch.inspection.letters import is_a_letter
from weldwatch.inspection.proposals import Family, Proposal


@pytest.mark.parametrize(
    ("family", "rows", "level", "off_middle", "is_lead"),
    [
        (Family.TUNGSTEN, (170, 240), 60, 0.9, True),
        (Family.HOLE, (170, 240), 60, 0.9, True),
        (Family.TUNGSTEN, (100, 170), 60, 0.9, True),
        (Family.TUNGSTEN, (150, 170), 60, 0.9, False),
        (Family.TUNGSTEN, (100, 170), 60, 0.2, False),
        (Family.HOLE, (170, 240), -60, 0.9, False),
    ],
)
def test_a_light_shape_at_a_toe_is_lead_if_it_is_large_or_goes_on(family, rows, level, off_middle, is_lead):
    assert taken_for_lead(family, rows, level, off_middle) is is_lead


@pytest.mark.parametrize(("letters", "is_lead"), [([200, 380], True), ([200], False)])
def test_a_hyphen_stands_between_two_letters(letters, is_lead):
    assert taken_for_lead(Family.TUNGSTEN, (140, 155), 60, 0.9, letters) is is_lead


@pytest.mark.parametrize(("letters", "is_lead"), [([], False), ([380], True)])
def test_a_tall_shape_on_the_bead_is_a_lump_of_metal_unless_a_letter_stands_beside_it(letters, is_lead):
    assert taken_for_lead(Family.TUNGSTEN, (100, 170), 60, 0.9, letters, toe=180) is is_lead


def taken_for_lead(family, rows, level, off_middle, letters=(), toe=140):
    # One wall is thicker, and so as light as the shape.
    picture = np.repeat(np.linspace(60, 200, 240, dtype="f4")[:, None], 600, axis=1)
    picture[slice(*rows), 290:310] += level
    inspected = np.zeros(picture.shape, bool)
    inspected[20:200] = True
    points = np.argwhere(inspected & (picture != picture[:, :1]))[:, ::-1]
    for x in letters:
        picture[110:190, x : x + 20] += level
    bead = np.zeros_like(inspected)
    bead[40:toe] = True
    seam = SimpleNamespace(picture=picture, grain=np.full_like(picture, 2), inspected=inspected, bead=bead)
    return is_a_letter(seam, Proposal(family, points, np.ones(len(points))), off_middle)
