"""What is read from simulated films, however they lie."""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from unittest.mock import Mock, patch

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from weldwatch.cli import build_app
from weldwatch.domain import FilmHints, Kind, Scale, ScaleSource
from weldwatch.imaging.arrays import to_bytes
from weldwatch.imaging.view import View
from weldwatch.inspection.scale import scale_doubts
from weldwatch.reading.belt import _jumps
from weldwatch.reading.film import LevelFilm
from weldwatch.reading.iqi import WireSet
from weldwatch.reading.lead import Lead
from weldwatch.reading.lie import Lie, plausible
from weldwatch.reading.marks import Mark
from weldwatch.reading.reader import Reader
from weldwatch.reading.tags import tag_in
from weldwatch.reading.wires import Comb
from weldwatch.simulator import markers, photograph, simulate_film
from weldwatch.simulator.exposure import expose, film_curve
from weldwatch.simulator.film import random_seam
from weldwatch.simulator.plate import Plate

MM = 0.125
HEIGHT, LENGTH = 70, 260
reader = cache(Reader)


@dataclass
class WholePicture:
    """A picture that is all film, with its bead along the middle."""

    pixels: np.ndarray
    is_on_a_pipe = False

    def __post_init__(self):
        height, width = np.maximum(np.array(self.pixels.shape) // 4, 1)
        self.view, self.film = View((1.5, 1.5), 4, 0, width, height), np.ones((height, width), bool)
        self.bead = self.film & (np.abs(np.arange(height) / height - 0.5) < 0.1)[:, None]
        self.black, self.white = np.percentile(self.pixels[::4, ::4], [0.5, 99.5]).tolist()


def read(pixels, **hints):
    return reader().read(pixels, [WholePicture(pixels)], FilmHints(**hints))


def film(*leads):
    plate = Plate(np.random.default_rng(1), (round(HEIGHT / MM), round(LENGTH / MM)), MM, 60)
    random_seam(plate, HEIGHT / 2, 0, 12)
    for lay in leads:
        lay(plate)
    return to_bytes(expose(plate, film_curve(plate)))


def name(text, x=10, y=7):
    return lambda plate: markers.joint_name(plate, (x, y), text)


def belt(at_left, **more):
    return lambda plate: markers.number_belt(plate, HEIGHT - 7, at_left, **more)


def iqi(**more):
    return lambda plate: markers.tagged_iqi(plate, (220, HEIGHT / 2), 22, **more)


def numbers(reading):
    return [mark.number for each in reading.belts for mark in each.marks]


def given(mm_per_px):
    return Scale(mm_per_px=mm_per_px, source=ScaleSource.CALIBRATION)


@pytest.fixture(scope="module")
def whole():
    return film(name("L4-RG025-117W"), belt(112), iqi())


@pytest.mark.parametrize(
    ("axes", "angle_deg", "mirrored"), [((), 0, False), ((0, 1), 180, False), ((1,), 180, True), ((0,), 0, True)]
)
def test_a_film_says_the_same_whichever_way_it_lies(whole, axes, angle_deg, mirrored):
    spy = Mock(wraps=reader()._recogniser.read)
    with patch.object(reader()._recogniser, "read", spy):
        reading = read(np.flip(whole, axes).copy())
    # The name, the belt and the tag take about 700 columns, so none was tried another way.
    assert sum(call.args[0].shape[1] for call in spy.call_args_list) < 900
    line = next(each for each in reading.lettering if "RG" in each.text)
    assert (line.text, line.angle_deg, line.mirrored) == ("L4-RG025-117W", angle_deg, mirrored)
    assert min(line.confidences) > 0.9
    assert numbers(reading) == [115, 120, 125, 130, 135]
    x = (LENGTH - 100 if 1 in axes else 100) / MM
    assert reading.belts[0].position((x, 280)) == pytest.approx(122, abs=0.15)
    assert [(len(each.wires), each.thinnest_wire, each.tag) for each in reading.iqis] == [(5, "W14", "10 FE EN")]
    assert (reading.scale.source, reading.scale.mm_per_px) == (ScaleSource.BELT, pytest.approx(MM, rel=0.01))


@pytest.mark.parametrize(("zoom", "gamma"), [(0.65, 0.6), (2.2, 1.5)])
def test_size_and_tone_do_not_matter(whole, zoom, gamma):
    resized = cv2.resize(whole, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    reading = read((65535 * (resized / 255) ** gamma).astype(np.uint16))
    assert (numbers(reading), reading.iqis[0].thinnest_wire) == ([115, 120, 125, 130, 135], "W14")
    assert reading.scale.mm_per_px == pytest.approx(MM / zoom, rel=0.01)


def test_a_belts_unit_is_never_guessed_and_a_moved_camera_is_noticed():
    pixels = film(belt(52))
    alone = read(pixels)
    assert (numbers(alone), alone.belts[0].unit_mm, alone.scale, alone.iqis) == ([55, 60, 65, 70, 75], None, None, ())
    assert read(pixels, belt_unit_mm=10).scale.mm_per_px == pytest.approx(MM, rel=0.01)
    for factor, unit_mm, warnings in (1.07, 10, 0), (0.87, 10, 1), (1.4, None, 1):
        reading = read(pixels, scale=given(MM * factor))
        assert (reading.belts[0].unit_mm, len(scale_doubts(given(MM * factor), reading.scale))) == (unit_mm, warnings)


def test_an_iqi_tells_inches_from_centimetres_even_against_the_setting():
    reading = read(film(belt(44, unit_mm=25.4), iqi(thickest=6)), belt_unit_mm=10)
    assert (numbers(reading), reading.belts[0].unit_mm) == ([45, 50], 25.4)
    assert (reading.scale.mm_per_px, reading.iqis[0].thinnest_wire) == (pytest.approx(MM, rel=0.01), "W10")


@pytest.mark.parametrize(("raised", "last"), [(3, 0), (0, 95)])
def test_the_arrow_at_a_belts_zero_is_no_digit(raised, last):
    marks = [name(str(number), 20 + 50 * index, 63) for index, number in enumerate((85, 90, 95))]
    assert numbers(read(film(*marks, name("1", 200, 63 - raised), name("0", 205, 63))))[-1] == last


def test_a_belt_wraps_to_zero():
    reading = read(film(belt(82, round_trip=98.5)))
    assert (numbers(reading), reading.belts[0].wraps_at) == ([85, 90, 95, 0, 5], pytest.approx(98.5, abs=0.2))


@pytest.mark.parametrize(
    ("later", "jumps"),
    [
        pytest.param((185, 190, 195), True, id="another film"),
        pytest.param((110, 115, 120), True, id="the next film, which overlaps"),
        pytest.param((35, 40, 45), False, id="hundreds that are hidden"),
        pytest.param((5, 10, 15), False, id="a wrap whose 0 is hidden"),
    ],
)
def test_a_belt_jumps_only_where_no_one_belt_explains_it(later, jumps):
    before, after = (
        tuple(Mark(number, start + 200.0 * index, 0, 30, 1, True, True) for index, number in enumerate(numbers))
        for start, numbers in ((0, (110, 115, 120)), (1010, later))
    )
    assert (_jumps(before, after), _jumps(after, before)) == (jumps, jumps)


@pytest.mark.parametrize(("strengths", "seen"), [((11, 9, 4, 5), 4), ((11, 9, 7, 4.3), 4), ((11, 9, 7, 3.9), 3)])
def test_wires_are_counted_to_the_thinnest_that_shows(strengths, seen):
    assert WireSet(Comb(np.arange(4) * 35.0, np.array(strengths), 300, 180, 0), None).seen == seen


def test_a_din_set_gives_no_scale_however_even_its_wires():
    comb = Comb(np.arange(5) * 35.0, np.full(5, 9), 300, 180, 0)
    assert [WireSet(comb, tag_in(text)).gives_a_scale for text in ("10FEEN", "10FEDIN")] == [True, False]


def test_a_belt_that_was_wound_on_upside_down_is_read(whole):
    pixels = whole.copy()
    pixels[-112:] = whole[-112:][::-1, ::-1]
    assert numbers(read(pixels)) == [115, 120, 125, 130, 135]


def test_many_letters_that_are_alike_on_their_heads_rule_out_no_way():
    assert plausible(np.array([40, 36, 12, 9])) == [Lie(), Lie(True, True)]
    assert plausible(np.array([1, 3, 0, 0])) == [Lie(), Lie(True, True)]
    assert plausible(np.array([3, 4, 12, 5])) == [Lie(backwards=True)]


def test_a_belt_of_cut_out_plates_is_read():
    pixels = film(name("J-47"))
    for index, number in enumerate(("15", "20", "25")):
        x = 400 + 400 * index
        pixels[-120:-10, x : x + 120] = 240
        cv2.putText(pixels, number, (x + 16, len(pixels) - 40), cv2.FONT_HERSHEY_SIMPLEX, 2.6, (40,), 1)
    assert numbers(read(pixels)) == [15, 20, 25]


def test_a_date_a_size_and_film_numbers_make_no_belt_and_the_iqi_gives_the_scale():
    rows = name("508X10", 20, 63), name("2025 10 15", 80, 63), name("4", 170, 63), name("5", 240, 63)
    reading = read(film(*rows, iqi(wires=6)))
    assert (reading.belts, reading.iqis[0].thinnest_wire) == ((), "W15")
    assert (reading.scale.source, reading.scale.mm_per_px) == (ScaleSource.IQI, pytest.approx(MM, rel=0.03))


def test_wires_that_are_spaced_unevenly_give_no_scale_and_without_a_tag_no_names():
    reading = read(film(lambda plate: markers.iqi_wires(plate, (100, HEIGHT / 2))))
    assert ([each.thinnest_wire for each in reading.iqis], reading.scale) == ([None], None)


def test_three_lines_are_an_iqi_only_across_the_bead_and_clear_of_the_films_end():
    def iqis(left, rows):
        pixels = film().astype(float)
        for index, rise in enumerate((40, 22, 12)):
            pixels[rows, left + 40 * index : left + 40 * index + 3] += rise
        return [len(each.wires) for each in read(to_bytes(pixels)).iqis]

    assert [iqis(900, np.s_[100:460]), iqis(900, np.s_[:205]), iqis(20, np.s_[100:460])] == [[3], [], []]


def test_a_letter_that_is_placed_beyond_the_pictures_edge_can_be_weighed():
    pixels = film()
    lead = Lead(LevelFilm.cut(pixels, WholePicture(pixels)).halved())
    assert [lead.has_room((x, 40), way, 1.7) for x, way in ((lead.length + 2, -30), (-2, 30))] == [True, True]


def test_a_scanners_even_streaks_are_no_iqi():
    pixels = film(markers.scratches_and_dust)
    pixels[:, 600:900:40] = cv2.add(pixels[:, 600:900:40], 8)
    assert read(pixels).iqis == ()


@pytest.mark.parametrize("shape", [(8, 8), (64, 3000), (900, 70), (400, 400)])
def test_noise_and_blanks_of_any_shape_say_nothing(shape):
    for pixels in np.random.default_rng(0).integers(0, 256, shape, np.uint8), np.zeros(shape, np.uint8):
        reading = read(pixels)
        assert (reading.lettering, reading.belts, reading.iqis, reading.scale) == ((), (), (), None)


@pytest.mark.parametrize(
    ("text", "tag", "thickest"),
    [
        ("6FEJB", "6 FE JB", "W6"),
        ("IUFEUIN", "10 FE DIN", "W10"),
        ("13ALEN", "13 AL EN", "W13"),
        ("16FE10", "16 FE 10", "W10"),
        ("12FF6", "12 FE 6", "W6"),
        ("17FF6", "12 FE 6", "W6"),
        ("1FEEN", "1 FE EN", "W1"),
        ("ASTM?1B11", "1 B 11", "11"),
        *((text, None, None) for text in ("1B11", "6FE10", "61FEJB", "?FEJB", "G26CU", "1F7", "?1FEJB", "B1FEJB")),
    ],
)
def test_a_tag_names_the_wires_only_when_it_is_unmistakable(text, tag, thickest):
    found = tag_in(text)
    assert ((found.text, found.names[0]) if found else (None, None)) == (tag, thickest)


def test_a_camera_shot_gets_its_scale_and_belt_positions_from_the_film(tmp_path):
    flat = simulate_film(3, [Kind.LACK_OF_PENETRATION], 180, mm_per_px=0.1, joint="J-47")
    shot = photograph(flat, 3, (2400, 1800), degrees=172)
    cv2.imwrite(str(tmp_path / "IMG_1.JPG"), shot.pixels)

    def inspect(*options):
        return json.loads(
            CliRunner().invoke(build_app(), ["inspect", "--json", *options, str(tmp_path / "IMG_1.JPG")]).stdout
        )

    result = inspect()
    (page,), flaw, true = result["pages"], result["indications"][0], flat.flaws[0].box
    assert (result["scale_source"], result["mm_per_px"]) == ("belt", pytest.approx(shot.mm_per_px, rel=0.015))
    assert "SIMULATED J-47" in page["lettering"]
    assert [mark["number"] for mark in page["belt"]] == [0, 5, 10, 15]
    assert (page["iqis"][0]["wires"], page["iqis"][0]["thinnest_wire"]) == (5, "W14")
    on_belt = [x / 100 - 2 for x in (true.x, true.x + true.width)]
    assert [flaw["belt_from"], flaw["belt_to"]] == pytest.approx(on_belt, abs=0.4)
    printed = CliRunner().invoke(build_app(), ["inspect", str(tmp_path / "IMG_1.JPG")]).stdout
    assert f"at belt {flaw['belt_from']:g} to {flaw['belt_to']:g} " in printed
    moved = inspect("--mm-per-px", str(shot.mm_per_px * 1.2))
    assert (moved["scale_source"], [each["code"] for each in moved["reasons"]]) == ("option", ["scale_disagrees"])


def test_two_threads_can_be_the_first_in_a_process_to_read():
    script = """
import sys, threading
from weldwatch.reading.recogniser import Recogniser
recogniser = Recogniser()
sys.setswitchinterval(1e-6)
for _ in range(2):
    threading.Thread(target=recogniser.warm_up).start()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
