import hashlib

import numpy as np
import pytest

from support.review_lab import Lab
from weldwatch.config import load_settings
from weldwatch.domain import Box, Disposition, Kind
from weldwatch.errors import InputError
from weldwatch.imaging.cells import CELL_PX
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.manifest import read_model
from weldwatch.models.runtime import Networks
from weldwatch.reading.reader import Reader
from weldwatch.simulator import simulate_film
from weldwatch.store.database import opened
from weldwatch.training import lab_examples as making
from weldwatch.training.lab_crops import Topic
from weldwatch.training.reviews import is_held_out, read_reviews
from weldwatch.training.scenes import SIMULATED_KINDS
from weldwatch.training.seams import WEIGHT_UNIT


@pytest.fixture
def lab(tmp_path):
    settings = load_settings(data=tmp_path / "data")
    settings.data.mkdir()
    with opened(settings) as database:
        yield Lab(settings, database)


@pytest.fixture(scope="module")
def film():
    return simulate_film(3, [Kind.LACK_OF_PENETRATION], 68, mm_per_px=0.1)


@pytest.fixture(scope="module")
def networks():
    return Networks.of(read_model(None))


@pytest.fixture(scope="module")
def reader():
    return Reader()


@pytest.fixture
def made(lab, networks, reader, tmp_path, monkeypatch):
    monkeypatch.setattr(making, "_MOST_COPIES", 2)
    monkeypatch.setattr(making, "Reader", lambda: reader)

    def make(folder="work", hold_out=0):
        pages = read_reviews(lab.settings, hold_out).pages
        return making.lab_examples(pages, networks, tmp_path / folder, 0, lambda *_: None)

    return make


def flagged(kind, box):
    return {"kind": Kind(kind), "box": box, "page": 1, "relevant": True}


def cells(examples, topic):
    """At each spot of a topic: the finest detail that the outliner sees, the kind, the weight, and all the truth."""
    for path, row, column in examples.seams.spots[topic]:
        inputs, truth = (np.load(path.with_suffix(suffix)) for suffix in (".inputs", ".truth"))
        kind, weight = truth[row - 1 : row + 2, column - 1 : column + 2, -2:].max(axis=(0, 1))
        yield inputs[..., : CELL_PX**2], (None, *SIMULATED_KINDS)[kind], weight / WEIGHT_UNIT, truth


def test_a_flaw_that_was_only_boxed_is_taught_where_it_is_dark_however_the_film_lay(lab, made, film):
    x, y, width, height = film.flaws[0].box
    upright = lab.add_film(pixels=255 - np.ascontiguousarray(film.pixels.T))
    # A loose box, with the flaw far from its middle.
    lab.decide(upright, "draw", Kind.LACK_OF_FUSION, Box(y - 30, x - 20, height + 35, width + 40))
    examples = made()
    assert examples.films == set(examples.training.film_names()) == {lab.film(upright).sha256}
    assert {TILE_LABELS[label] for label in examples.training.labels} == {"lack_of_penetration"}
    for tile in examples.training.tiles:
        # At this coarse scale a tile also shows the bead's slope, so the flaw is the sharpest dip between its rows.
        dips = np.diff(tile.mean(axis=1)[::2], 2)
        assert abs(dips.argmax() - 19) <= 3
        assert dips.max() > 3 * np.median(np.abs(dips))
    assert (list(examples.seams.spots), examples.frames) == ([Topic.CONFIRMED], None)
    for detail, kind, _, truth in cells(examples, Topic.CONFIRMED):
        assert kind is Kind.LACK_OF_FUSION
        assert detail[truth[..., : CELL_PX**2] > 0].mean() < -0.3
        assert not truth[truth[..., -2] == 0, -1].any(), "nobody has said that the rest is sound"


def test_an_accepted_film_is_a_background_for_virtual_flaws_and_its_dismissed_flags_weigh_most(lab, made):
    sound = simulate_film(3, [], 90, mm_per_px=0.1)
    accepted = lab.add_film(flagged("pore", Box(100, 300, 12, 12)), pixels=sound.pixels)
    lab.decide(accepted, "dismiss", 1)
    lab.decide(accepted, "dispose", Disposition.ACCEPT, "sound")
    examples = made()
    assert {each[1:3] for each in cells(examples, Topic.DISMISSED)} == {(None, 3)}
    assert np.median([weight for _, _, weight, _ in cells(examples, Topic.SOUND)]) == pytest.approx(0.7, abs=0.05)
    assert len({kind for _, kind, _, _ in cells(examples, Topic.VIRTUAL)} - {None}) >= 4
    assert len(set(examples.virtual.labels)) >= 3
    assert len(examples.frames.frames) == 2


def test_each_verdict_gives_its_class_or_a_reason_and_a_resumed_run_keeps_to_them(lab, made, film, monkeypatch):
    monkeypatch.setattr(making, "_COPIES_IN_ALL", 1)
    with pytest.raises(InputError, match="no indication"):
        made()
    x, y, width, height = flaw = film.flaws[0].box
    beside = [Box(20 + 100 * number, y - 50, 8, 8) for number in range(4)]
    on_the_flaw = Box(x + width // 2, y + height // 2, 4, 4)
    boxes = [flagged("crack", flaw), *(flagged("pore", box) for box in (*beside, on_the_flaw))]
    reviewed, pruned = lab.add_film(*boxes, pixels=film.pixels), lab.add_film(boxes[0])
    for action in ("confirm", 1), ("dismiss", 2), ("confirm", 3, Kind.UNDERCUT), ("confirm", 5, Kind.MISALIGNMENT):
        lab.decide(reviewed, *action)
    lab.decide(reviewed, "dismiss", 6)
    lab.decide(pruned, "confirm", 1)
    lab.archive.discard(lab.film(pruned).sha256)

    found = made()
    assert {TILE_LABELS[label] for label in found.training.labels[:-1]} == {"crack"}
    assert TILE_LABELS[found.training.labels[-1]] == "no_defect"
    assert {kind for _, kind, _, _ in cells(found, Topic.CONFIRMED)} >= {Kind.CRACK, Kind.UNDERCUT}
    assert found.skipped == {"no network knows misalignment": 1, "the original was pruned": 1}
    lab.decide(reviewed, "confirm", 4, Kind.SLAG)
    assert np.array_equal(made().training.tiles, found.training.tiles)
    later = made("second", hold_out=100)
    assert (len(later.training), later.seams, TILE_LABELS[later.held_out.labels[-1]]) == (0, None, "pore")


def test_the_films_of_one_joint_are_held_out_together(settings, database):
    lab = Lab(settings, database)
    films = {lab.add_film(): f"J-{number // 3}" for number in range(12)}
    for film, joint in films.items():
        lab.decide(film, "set_joint", joint)
        lab.decide(film, "dispose", Disposition.ACCEPT, "sound")
    held_out = {page.sha256: page.held_out for page in read_reviews(settings, 50).pages}
    assert len({(joint, held_out[lab.film(film).sha256]) for film, joint in films.items()}) == 4
    assert set(held_out.values()) == {False, True}


def test_a_share_is_held_out_and_a_larger_share_keeps_them():
    films = [hashlib.sha256(b"%d" % number).hexdigest() for number in range(2000)]
    fifth, third = ({film for film in films if is_held_out(film, percent)} for percent in (20, 33))
    assert len(fifth) == pytest.approx(400, abs=50)
    assert fifth < third
