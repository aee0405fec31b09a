import hashlib

import numpy as np
import pytest

from support.review_lab import Lab
from weldwatch.domain import Box, Kind
from weldwatch.errors import InputError
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.manifest import read_model
from weldwatch.models.runtime import Networks
from weldwatch.simulator import simulate_film
from weldwatch.training.review_tiles import review_tiles
from weldwatch.training.reviews import is_held_out, read_reviews


@pytest.fixture
def lab(settings, database):
    return Lab(settings, database)


def flagged(kind, box):
    return {"kind": Kind(kind), "box": box, "page": 1, "relevant": True}


def cut(lab, work, hold_out=0):
    pages = read_reviews(lab.settings, hold_out).pages
    return review_tiles(pages, Networks.of(read_model(None)), work, lambda *_: None)


def test_tiles_have_the_flaw_dark_in_their_middle_and_along_x_however_the_film_lay(lab, tmp_path):
    film = simulate_film(3, [Kind.LACK_OF_PENETRATION], 68, mm_per_px=0.1)
    x, y, width, height = film.flaws[0].box
    upright = lab.add_film(pixels=255 - np.ascontiguousarray(film.pixels.T))
    # A loose box, with the flaw far from its middle.
    lab.decide(upright, "draw", Kind.LACK_OF_FUSION, Box(y - 30, x - 20, height + 35, width + 40))
    tiles = cut(lab, tmp_path).training
    assert tiles.film_names() == [lab.film(upright).sha256]
    assert {TILE_LABELS[label] for label in tiles.labels} == {"lack_of_penetration"}
    for tile in tiles.tiles:
        # At this coarse scale a tile also shows the bead's slope, so the flaw is the sharpest dip between its rows.
        dips = np.diff(tile.mean(axis=1)[::2], 2)
        assert abs(dips.argmax() - 19) <= 3
        assert dips.max() > 3 * np.median(np.abs(dips))


def test_each_verdict_gives_its_class_or_a_reason_and_a_resumed_run_keeps_to_them(lab, tmp_path):
    with pytest.raises(InputError, match="no indication"):
        read_reviews(lab.settings, 0)
    film = simulate_film(3, [Kind.LACK_OF_PENETRATION], 68, mm_per_px=0.1)
    x, y, width, height = flaw = film.flaws[0].box
    beside = [Box(20 + 100 * number, y - 50, 8, 8) for number in range(3)]
    on_the_flaw = Box(x + width // 2, y + height // 2, 4, 4)
    boxes = [flagged("crack", flaw), *(flagged("pore", box) for box in (*beside, on_the_flaw))]
    reviewed, pruned = lab.add_film(*boxes, pixels=film.pixels), lab.add_film(boxes[0])
    for action in ("confirm", 1), ("dismiss", 2), ("confirm", 3, Kind.UNDERCUT), ("dismiss", 5):
        lab.decide(reviewed, *action)
    lab.decide(pruned, "confirm", 1)
    lab.archive.discard(lab.film(pruned).sha256)

    found = cut(lab, tmp_path / "first")
    assert {TILE_LABELS[label] for label in found.training.labels[:-1]} == {"crack"}
    assert TILE_LABELS[found.training.labels[-1]] == "no_defect"
    assert found.skipped == {
        "the classifier has no class for undercut": 1,
        "its tiles would show a graver flaw too": 1,
        "the original was pruned": 1,
    }
    lab.decide(reviewed, "confirm", 4, Kind.SLAG)
    assert np.array_equal(cut(lab, tmp_path / "first").training.tiles, found.training.tiles)
    later = cut(lab, tmp_path / "second", hold_out=100)
    assert (len(later.training), TILE_LABELS[later.held_out.labels[-1]]) == (0, "pore")


def test_a_share_of_the_films_is_held_out_and_a_larger_share_keeps_them():
    films = [hashlib.sha256(b"%d" % number).hexdigest() for number in range(2000)]
    fifth, third = ({film for film in films if is_held_out(film, percent)} for percent in (20, 33))
    assert len(fifth) == pytest.approx(400, abs=50)
    assert fifth < third
