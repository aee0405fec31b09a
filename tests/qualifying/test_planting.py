from dataclasses import replace

import numpy as np
import pytest

from weldwatch.domain import Box, FilmHints, Iqi, Kind, Scale, ScaleSource, Wire
from weldwatch.imaging.decode import DecodedPage
from weldwatch.models.manifest import read_model
from weldwatch.models.runtime import Networks
from weldwatch.reading.reader import Reader, Reading
from weldwatch.simulator import simulate_film
from weldwatch.simulator.virtual import shadow_of
from weldwatch.training.gauging import USUAL_GRAINS, gauge_of
from weldwatch.training.planting import RANGES, Gauge, Order, hosts_in, orders, plant

SCALE = Scale(mm_per_px=0.1, source=ScaleSource.OPTION)
GAUGE = Gauge(grains=10, unsharpness_mm=0.1)


@pytest.fixture(scope="module")
def host_of():
    networks, reader = Networks.of(read_model(None)), Reader()
    return lambda pixels: hosts_in(DecodedPage(number=1, pixels=pixels), FilmHints(scale=SCALE), networks, reader)[0]


@pytest.fixture(scope="module")
def film():
    return simulate_film(3, [], 110, mm_per_px=0.1).pixels


@pytest.mark.parametrize("kind", RANGES)
def test_a_flaw_has_the_size_asked_for(kind):
    rng, size = np.random.default_rng(0), RANGES[kind].most_mm / 2
    assert np.median([shadow_of(rng, kind, size, 14, 0.08).size for _ in range(3)]) == pytest.approx(size, rel=0.25)


@pytest.mark.parametrize("turn", [lambda film: film, lambda film: (255 - film.T).astype(np.uint16) * 200])
def test_flaws_take_metal_away_at_their_stated_contrast_and_only_where_they_are_said_to(host_of, film, turn):
    before = np.ascontiguousarray(turn(film))
    after, host, rng = before.copy(), host_of(before), np.random.default_rng(0)
    taken = Box(0, 0, *(np.array(before.shape[::-1]) * [[0.3, 1], [1, 0.3]][before.dtype == np.uint16]).astype(int))
    planted = plant(rng, after, host, GAUGE, iter([Order(Kind.PORE, 2, 1)] * 99), [taken])
    assert len(planted) >= 3
    strip = host.seam.strip
    lost = (before.astype(float) - after) * 255 / (strip.white - strip.black)
    for flaw in planted:
        x, y, width, height = flaw.box
        assert x > taken.width or y > taken.height
        assert host.at(host.seam.bead, np.array([flaw.box.centre])).all()
        assert max(width, height) * 0.1 == pytest.approx(flaw.size_mm, abs=0.45)
        grain = host.at(host.seam.grain, np.array([flaw.box.centre]))[0]
        own = lost[y : y + height, x : x + width] / grain
        assert np.percentile(own[own > 0.3 * own.max()], 80) == pytest.approx(GAUGE.grains, rel=0.15)
        # A soft pore fades out within a millimetre of its outline.
        lost[y - 10 : y + height + 10, x - 10 : x + width + 10] = 0
    assert not lost.any()


def test_the_gauge_is_the_thinnest_plain_wire(host_of, film):
    host = host_of(film)
    grain = np.median(host.seam.grain) * (host.seam.strip.white - host.seam.strip.black) / 255
    columns, wired, wires = np.arange(film.shape[1]), film.astype(float), []
    for x, grains, name in (300, 25, "W8"), (350, 12, "W9"), (400, 3, "W10"):
        wired += grains * grain * np.exp(-0.5 * ((columns - x) / 2.6) ** 2)
        wires.append(Wire(ends=((x + 2, 200), (x - 1, 420)), name=name))
    iqi = Iqi(wires=tuple(wires), box=Box(300, 200, 100, 220))
    gauge = gauge_of(replace(host_of(wired.round().astype(np.uint8)), iqis=(iqi,)))
    assert (gauge.wire, gauge.grains, gauge.unsharpness_mm) == (
        "W9",
        pytest.approx(12, rel=0.25),
        pytest.approx(0.18, abs=0.04),
    )
    usual = gauge_of(replace(host, iqis=()))
    assert (usual.wire, usual.grains) == (None, USUAL_GRAINS)


def test_a_seam_is_cut_at_the_scale_that_the_lead_gives(host_of, film, monkeypatch):
    monkeypatch.setattr(Reader, "read", lambda *_: Reading(scale=Scale(mm_per_px=0.12, source=ScaleSource.BELT)))
    assert host_of(film).mm_per_px == 0.12


def test_every_kind_comes_in_its_turn():
    wanted = orders(np.random.default_rng(0), lambda: 1)
    assert {next(wanted).kind for _ in range(sum(each.share for each in RANGES.values()))} == set(RANGES)
