"""Real films whose lead has misled a reader. They are not part of the project, so these skip without them."""

import json
from functools import cache
from pathlib import Path

import cv2
import pytest

from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FilmHints, Polarity
from weldwatch.inspection.locate import locate
from weldwatch.models.manifest import read_model
from weldwatch.models.runtime import Networks
from weldwatch.reading.reader import Reader

FILMS = Path(__file__).parents[3] / "shared/field/films"
pytestmark = pytest.mark.skipif(not FILMS.is_dir(), reason="needs other labs' films in ../shared/field")


@cache
def tools():
    return Networks.of(read_model(InspectionSettings().model)), Reader()


def test_the_edges_of_a_cassettes_shadow_are_no_wires():
    pixels = cv2.imread(str(FILMS / "field-06.jpg"), cv2.IMREAD_GRAYSCALE)[:, 250:1500].copy()
    networks, reader = tools()
    reading = reader.read(pixels, locate(pixels, networks, Polarity.AUTO), FilmHints())
    assert (bool(reading.lettering), reading.iqis) == (True, ())


@pytest.mark.parametrize("way", [1, -1])
def test_a_belt_that_is_longer_than_the_logged_pipe_wraps_at_its_own_zero(way):
    pixels = cv2.imread(str(FILMS / "field-13.jpg"), cv2.IMREAD_GRAYSCALE)[::way, ::way].copy()
    networks, reader = tools()
    [belt] = reader.read(pixels, locate(pixels, networks, Polarity.AUTO), FilmHints()).belts
    assert belt.wraps_at == pytest.approx(324, abs=0.3)


@pytest.mark.parametrize(
    ("number", "head_down", "says"),
    [
        pytest.param(3, False, "RG003+005W", id="a name that also reads well on its head"),
        pytest.param(9, False, "RG007-002", id="a belt whose last two digits agree too"),
        pytest.param(15, False, "JTS030-032L", id="a hundred that the film's end cuts off"),
        pytest.param(18, False, "31G+001", id="an IQI that is spaced wider"),
        pytest.param(26, True, "QS105-009", id="an overprinted belt that reads as 9s and 5s on its head"),
        pytest.param(30, False, "NNHB057+010", id="a date that falls in step with the belt"),
    ],
)
def test_nothing_is_misread(number, head_down, says):
    label = next(each for each in json.loads((FILMS / "labels.json").read_text()) if f"{number:02}" in each["file"])
    pixels = cv2.imread(str(FILMS / label["file"]), cv2.IMREAD_GRAYSCALE)[:: -1 if head_down else 1].copy()
    networks, reader = tools()
    reading = reader.read(pixels, locate(pixels, networks, Polarity.AUTO), FilmHints())
    assert any(says in line.text.replace(" ", "") for line in reading.lettering)
    assert {iqi.wires[0].name for iqi in reading.iqis} <= {None, "W10" if number in (15, 26) else "W6"}
    true = dict(label["belt"])
    assert all(abs(true[mark.number] - mark.at[0]) < 60 for belt in reading.belts for mark in belt.marks)
    assert not reading.scale or reading.scale.mm_per_px == pytest.approx(label["mm_per_px"], rel=0.04)
    assert all(len(iqi.wires) <= 1 + max(len(each["wires_x"]) for each in label["iqis"]) for iqi in reading.iqis)
