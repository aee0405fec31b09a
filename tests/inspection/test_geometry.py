import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weldwatch.imaging.arrays import asinh
from weldwatch.imaging.cells import CELL_PX, folded, unfolded
from weldwatch.imaging.tiles import normalise_tile
from weldwatch.imaging.view import View, edges_of
from weldwatch.inspection import bands
from weldwatch.inspection.outlining import windows
from weldwatch.inspection.shape import shape_of

steps, angles = st.floats(0.3, 14), st.floats(-np.pi, np.pi)


@given(steps, angles, st.floats(-500, 500), st.floats(-500, 500))
def test_a_point_comes_back_from_any_view(step, angle, x, y):
    view = View((12.5, -3), step, angle, 10, 10)
    assert view.from_source(view.to_source((x, y))) == pytest.approx((x, y), abs=1e-6)


@given(steps, angles)
def test_a_sampled_pixel_is_where_the_view_says(step, angle):
    rows, columns = np.mgrid[:700, :800].astype(np.float32)
    view = View.centred((400.3, 349.6), step, angle, 24, 16)
    expected = view.to_source(np.dstack(np.meshgrid(np.arange(24), np.arange(16))))
    sampled = np.dstack([view.sample(columns), view.sample(rows)])
    assert np.abs(sampled - expected).max() < 0.25 * max(step, 1)


@pytest.mark.parametrize("angle", [0, 0.001])
def test_a_view_larger_than_one_piece_has_no_seams(angle):
    columns = np.tile(np.arange(5000, dtype=np.float32), (40, 1))
    sampled = View.around(edges_of(columns.shape), 1.985, angle).sample(columns)
    assert np.diff(sampled[10, 3:-3]) == pytest.approx(1.985, abs=0.15)


@settings(max_examples=15, deadline=None)
@given(st.integers(1, 400), st.integers(1, 2500), st.floats(-0.6, 0.6), st.integers(1, 900))
def test_windows_keep_every_inspected_pixel_once(height, width, slope, band):
    height, width = CELL_PX * height, CELL_PX * width
    rows, columns = np.ogrid[:height, :width]
    inspected = np.abs(rows - height / 2 - slope * (columns - width / 2)) < band
    kept = np.zeros((height + 1, width + 1), np.uint8)
    for down, along in windows(inspected):
        kept[down.kept.start : down.kept.stop, along.kept.start : along.kept.stop] += 1
        for span, size in (down, height), (along, width):
            ends = [span.seen.start, span.kept.start, span.kept.stop, span.seen.stop]
            assert [0, *ends, size] == sorted([0, *ends, size])
            assert not any(end % CELL_PX for end in ends)
    assert (kept[:height, :width][inspected] == 1).all()


@pytest.mark.parametrize("side", [1, 2, 4])
def test_a_cell_holds_its_own_pixels_row_by_row(side):
    pixels = np.arange(8 * 12).reshape(8, 12)
    assert folded(pixels, side)[1, 2].tolist() == pixels[side : 2 * side, 2 * side : 3 * side].ravel().tolist()
    assert np.array_equal(unfolded(folded(pixels, side), side), pixels)


@pytest.mark.parametrize("degrees", [-70, -20, 7, 45, 80])
def test_a_band_has_its_direction_and_width(degrees):
    band = np.zeros((500, 500), np.uint8)
    cv2.fillConvexPoly(band, cv2.boxPoints(((250, 250), (460, 24), degrees)).round().astype(np.int32), 1)
    assert np.degrees(bands.direction(band.astype(np.float32))) == pytest.approx(degrees, abs=1)
    assert bands.band_width(band > 0) == pytest.approx(24, rel=0.15)


@given(st.floats(0.3, 9), st.floats(-100, 100))
def test_gain_and_brightness_do_not_change_a_normalised_tile(gain, offset):
    tile = np.random.default_rng(0).normal(120, 3, (80, 80)).astype(np.float32)
    tile[38:42] -= 12
    assert np.abs(normalise_tile(tile * gain + offset) - normalise_tile(tile)).max() < 0.01


def ellipse(long, short, degrees):
    return cv2.ellipse(np.zeros((300, 300), np.uint8), (150, 150), (long, short), degrees, 0, 360, 1, -1) > 0


def test_the_shape_of_a_disc():
    shape = shape_of(ellipse(60, 60, 0), np.array([40.0, 60.0]))
    ratios = shape.aspect_ratio, shape.box_ratio, shape.radius_ratio, shape.roundness, shape.fractal_dimension
    assert ratios == pytest.approx((1,) * 5, abs=0.05)
    assert shape.area_over_box == pytest.approx(np.pi / 4, abs=0.01)
    assert shape.mean_density == 50


def test_the_shape_of_a_slanted_ellipse_and_a_bar():
    slanted = shape_of(ellipse(120, 30, 30), np.zeros(1))
    assert (slanted.aspect_ratio, slanted.radius_ratio, slanted.angle_deg) == pytest.approx((4, 4, 30), rel=0.05)
    bar = shape_of(np.ones((10, 100), bool), np.zeros(1))
    assert (bar.aspect_ratio, bar.box_ratio, bar.area_over_box, bar.angle_deg) == pytest.approx((10, 10, 1, 0))
    assert bar.roundness == pytest.approx(220**2 / (4 * np.pi * 1000), rel=0.02)


def test_a_ragged_outline_has_a_higher_fractal_dimension():
    noise = cv2.GaussianBlur(np.random.default_rng(0).standard_normal((300, 300)), (0, 0), 2)
    ragged = np.hypot(*np.mgrid[-150:150, -150:150]) + 60 * noise < 80
    assert shape_of(ragged, np.zeros(1)).fractal_dimension > 1.15


def test_the_shape_of_an_upright_bar_and_a_diamond():
    bar = shape_of(np.ones((80, 20), bool), np.zeros(1))
    assert (bar.aspect_ratio, bar.box_ratio, bar.angle_deg) == pytest.approx((4, 0.25, 90))
    assert bar.radius_ratio == pytest.approx(np.hypot(40, 10) / 10, rel=0.02)
    diamond = shape_of(np.abs(np.mgrid[-100:101, -100:101]).sum(axis=0) <= 100, np.zeros(1))
    features = diamond.area_over_box, diamond.radius_ratio, diamond.roundness, diamond.fractal_dimension
    assert features == pytest.approx((0.5, 2**0.5, 4 / np.pi, 1), abs=0.02)


def test_the_fractal_dimension_of_a_koch_snowflake():
    rim = 280 * np.exp(-2j * np.pi * np.arange(3) / 3)
    for _ in range(5):
        third = (np.roll(rim, -1) - rim) / 3
        rim = (rim[:, None] + third[:, None] * [0, 1, 1 + np.exp(1j * np.pi / 3), 2]).ravel()
    corners = (np.column_stack([rim.real, rim.imag]) + 300).round().astype(np.int32)
    flake = cv2.fillPoly(np.zeros((600, 600), np.uint8), [corners], 1) > 0
    assert shape_of(flake, np.zeros(1)).fractal_dimension == pytest.approx(np.log(4) / np.log(3), abs=0.06)


@given(st.floats(-1e6, 1e6, width=32))
def test_the_quick_asinh_is_the_real_one(value):
    assert asinh(np.float32([value]))[0] == pytest.approx(np.arcsinh(value), abs=2e-6)


def test_asinh_rounds_a_value_alike_wherever_it_lies():
    values = np.random.default_rng(0).normal(size=(1, 6400)).astype(np.float32)
    assert all(np.array_equal(asinh(values[:, start:]), asinh(values)[:, start:]) for start in range(0, 6400, 37))
