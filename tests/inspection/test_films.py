"""The shipped model on whole simulated films."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import tifffile

from support.boxes import at
from weldwatch.domain import Box, FilmHints, Kind, Polarity, ScaleSource, Status
from weldwatch.imaging.arrays import blur, to_bytes
from weldwatch.inspection import inspector as inspector_module
from weldwatch.inspection import preparing
from weldwatch.inspection.seam import _certain_markers
from weldwatch.simulator import photograph, simulate_film
from weldwatch.simulator.photographs import ordinary_photograph


def assert_finds(inspection, film):
    assert inspection.status is Status.SUSPECT
    for flaw in film.flaws:
        assert flaw.kind in {each.kind for each in at(inspection, flaw.box)}
    true = {each.number for flaw in film.flaws for each in at(inspection, flaw.box)}
    assert [each for each in inspection.indications if each.relevant and each.number not in true] == []


def resized(film, mm_per_px):
    zoom = film.mm_per_px / mm_per_px
    pixels = cv2.resize(
        film.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    )
    flaws = [replace(flaw, box=flaw.box._make(round(value * zoom) for value in flaw.box)) for flaw in film.flaws]
    return replace(film, pixels=pixels, mm_per_px=mm_per_px, flaws=flaws)


def test_each_flaw_is_found_once_named_and_sized(inspect, flawed):
    inspection = inspect(flawed.pixels, flawed.mm_per_px)
    assert_finds(inspection, flawed)
    assert inspection.reason is None
    assert inspection.indications[0].kind is Kind.CRACK
    assert [each.number for each in inspection.indications] == list(range(1, len(inspection.indications) + 1))
    for flaw in flawed.flaws:
        if flaw.kind.is_planar:
            (found,) = (each for each in at(inspection, flaw.box) if each.kind is flaw.kind)
            # A faint crease runs on from the lack of penetration, and is counted in. The floors bound the usual error.
            assert found.length_mm > 0.84 * np.hypot(*flaw.box[2:]) * flawed.mm_per_px


def test_a_sound_film_is_clear_and_says_what_was_inspected(inspect, sound):
    inspection = inspect(sound.pixels, sound.mm_per_px)
    assert (inspection.status, inspection.reason) == (Status.CLEAR, None)
    (page,) = inspection.pages
    region = np.zeros(sound.pixels.shape, np.uint8)
    cv2.fillPoly(region, [np.array(outline) for outline in page.inspected], 1)
    assert region[round(0.6 * page.height), 60:-60].all()
    # The lead letters are along the top.
    assert not region[:280].any()
    assert page.seam_length_px == pytest.approx(page.width, rel=0.03)


def test_a_film_that_is_masked_far_off_centre_is_inspected_but_never_clear(inspect, sound, flawed):
    clean, cracked = (inspect(np.pad(film.pixels, ((900, 30), (30, 30))), film.mm_per_px) for film in (sound, flawed))
    assert (clean.status, cracked.indications[0].kind) == (Status.NOT_EVALUABLE, Kind.CRACK)
    assert "one end of the picture is pure black" in clean.reason


@pytest.mark.parametrize(("degrees", "seed"), [(2, 1), (35, 2), (90, 3), (-160, 4)])
def test_a_camera_shot_at_any_angle(inspect, flawed, degrees, seed):
    shot = photograph(flawed, seed, (3600, 3000), degrees=degrees)
    assert_finds(inspect(shot.pixels, shot.mm_per_px, ".jpg"), shot)


@pytest.mark.parametrize("mm_per_px", [0.015, 0.04, 0.2])
def test_without_a_scale_flaws_are_found_and_have_no_millimetres(inspect, flawed, mm_per_px):
    film = resized(flawed, mm_per_px)
    inspection = inspect(film.pixels)
    assert_finds(inspection, film)
    assert inspection.scale is None
    assert {each.length_mm for each in inspection.indications} == {None}


def test_a_dark_weld_is_told_from_the_picture(inspect, flawed):
    assert_finds(inspect(255 - flawed.pixels, flawed.mm_per_px), flawed)
    assert_finds(inspect(255 - flawed.pixels, flawed.mm_per_px, polarity=Polarity.WELD_DARK), flawed)


def test_the_wrong_polarity_is_never_clear(inspect, flawed):
    assert inspect(flawed.pixels, flawed.mm_per_px, polarity=Polarity.WELD_DARK).status is not Status.CLEAR


def test_both_strips_in_a_frame_are_inspected(inspect, sound, flawed):
    frame = np.vstack([np.pad(film.pixels, 150, constant_values=250) for film in (sound, flawed)])
    top = len(sound.pixels) + 450
    flaws = [replace(flaw, box=flaw.box._replace(x=flaw.box.x + 150, y=flaw.box.y + top)) for flaw in flawed.flaws]
    inspection = inspect(frame, flawed.mm_per_px)
    assert_finds(inspection, replace(flawed, flaws=flaws))
    assert (inspection.reason, len(inspection.pages[0].inspected)) == (None, 2)
    assert inspection.pages[0].strip_breaks_px == (pytest.approx(sound.pixels.shape[1], rel=0.05),)


def test_the_film_width_gives_the_scale_only_when_its_edges_show(inspect, flawed):
    width_mm = len(flawed.pixels) * flawed.mm_per_px
    shot = photograph(flawed, 5, (3600, 3000))
    scale = inspect(shot.pixels, film_width_mm=width_mm).scale
    assert (scale.source, scale.mm_per_px) == (ScaleSource.FILM_WIDTH, pytest.approx(shot.mm_per_px, rel=0.02))
    assert inspect(flawed.pixels, film_width_mm=width_mm).scale is None


def test_every_depth_gives_the_same_findings(inspect, flawed):
    deep = flawed.pixels.astype(np.uint16)
    forms = flawed.pixels, deep * 257, deep * 16, np.dstack([flawed.pixels] * 3)
    first, *others = (inspect(form, 0.04, ".png").indications for form in forms)
    assert first
    for other in others:
        assert [each.kind for each in other] == [each.kind for each in first]
        # Rounding can move the end of a line that fades out by a cell of the outliner, which is 8 px here.
        assert np.array([each.box for each in other]) == pytest.approx(np.array([each.box for each in first]), abs=16)


def test_burnt_in_text_far_above_the_picture_hides_nothing(inspect, flawed):
    pixels = flawed.pixels.astype(np.uint16) * 8
    text = cv2.putText(np.zeros(pixels.shape, np.uint8), "SIMULATED 160 kV", (1500, 120), 0, 3, 255, 8)
    pixels[text > 127] = 65535
    assert_finds(inspect(pixels, flawed.mm_per_px, ".png"), flawed)


def test_every_page_counts(inspector, flawed, sound, tmp_path):
    for name, pages in {"flawed": (sound.pixels, flawed.pixels), "blank": (sound.pixels, sound.pixels * 0 + 9)}.items():
        with tifffile.TiffWriter(tmp_path / f"{name}.tif") as tiff:
            for page in pages:
                tiff.write(page)
    inspection, pictures = inspector.inspect(tmp_path / "flawed.tif", FilmHints())
    assert {each.page for each in inspection.indications if each.relevant} == {2}
    assert (set(pictures.overlays), set(pictures.crops)) == ({1, 2}, {each.number for each in inspection.indications})
    inspection, _ = inspector.inspect(tmp_path / "blank.tif", FilmHints())
    assert (inspection.status, inspection.reason[:13]) == (Status.NOT_EVALUABLE, "page 2: blank")


def test_a_failure_on_one_film_does_not_stop_the_next(inspector, sound, tmp_path, monkeypatch):
    def locate_all_but_small(pixels, *others):
        if pixels.shape == (100, 100):
            raise MemoryError
        return locate(pixels, *others)

    locate = preparing.locate_each_film
    monkeypatch.setattr(preparing, "locate_each_film", locate_all_but_small)
    cv2.imwrite(str(tmp_path / "a.png"), sound.pixels[:100, :100])
    cv2.imwrite(str(tmp_path / "b.bmp"), sound.pixels)
    results = inspector.inspect_each([tmp_path / "a.png", tmp_path / "gone.png", tmp_path / "b.bmp"], FilmHints())
    assert [inspection.status for _, inspection, _ in results] == [Status.NOT_EVALUABLE] * 2 + [Status.CLEAR]


def noisy(pixels):
    return np.clip(pixels + np.random.default_rng(0).normal(0, 2, pixels.shape), 1, 255).astype(np.uint8)


def with_white_stretch(pixels):
    burnt = pixels.copy()
    burnt[:, 1200:1700] = np.minimum(pixels[:, 1200:1700] * (255 / np.percentile(pixels[:, 1200:1700], 60)), 255)
    return burnt


def overexposed(pixels):
    return np.minimum(pixels * (255 / np.percentile(pixels, 70)), 255).astype(np.uint8)


SPOILT = {
    "grey": (lambda film: noisy(film * 0 + 128), "blank"),
    "white": (lambda film: film * 0 + 255, "blank"),
    "blurred": (lambda film: cv2.GaussianBlur(film, (0, 0), 12), "blurred"),
    "blurred in a noisy camera": (lambda film: noisy(cv2.GaussianBlur(film, (0, 0), 14)), "blurred"),
    "coarse": (lambda film: cv2.resize(film, None, fx=0.08, fy=0.08, interpolation=cv2.INTER_AREA), "coarse"),
    "tiny": (lambda film: film[:20, :20], "too small"),
    "letters but no weld": (lambda film: film[:480], "no weld"),
    "noise": (lambda film: np.random.default_rng(1).integers(1, 255, film.shape, np.uint8), "no weld"),
    "gradient": (lambda film: noisy(film * 0 + np.linspace(30, 220, film.shape[1])), "no weld"),
}


@pytest.mark.parametrize("name", SPOILT)
def test_a_picture_that_cannot_show_a_flaw_is_not_evaluable(inspect, sound, name):
    spoil, reason = SPOILT[name]
    inspection = inspect(spoil(sound.pixels), suffix=".png")
    assert inspection.status is Status.NOT_EVALUABLE
    assert reason in inspection.reason


@pytest.mark.parametrize("burn", [with_white_stretch, overexposed])
def test_a_burnt_out_bead_is_named_and_never_clear(inspect, sound, burn):
    inspection = inspect(burn(sound.pixels), suffix=".png")
    assert "exposed" in inspection.reason
    assert inspection.status is not Status.CLEAR
    assert not any(each.kind.is_planar for each in inspection.indications)


@pytest.mark.parametrize("seed", [6, 9])
def test_an_iqi_wire_is_no_weld(inspect, seed):
    assert "no weld" in inspect(simulate_film(seed, [], 110).pixels[:440], 0.04).reason


@pytest.mark.parametrize(("mm_per_px", "reason"), [(0.4, "too coarse"), (0.004, "scale looks wrong")])
def test_an_unusable_scale_is_named(inspect, sound, mm_per_px, reason):
    inspection = inspect(sound.pixels, mm_per_px)
    assert inspection.status is Status.NOT_EVALUABLE
    assert reason in inspection.reason


def test_no_cracked_film_is_clear(inspect):
    films = (simulate_film(seed, [Kind.CRACK], 50) for seed in range(10))
    assert [inspect(film.pixels, film.mm_per_px).status for film in films] == [Status.SUSPECT] * 10


def test_a_crack_that_the_locator_takes_for_writing_is_still_found(inspect):
    film = simulate_film(2, [Kind.CRACK, Kind.PORE], 60)
    assert_finds(inspect(film.pixels), film)


@pytest.mark.parametrize("x_mm", [30, 80])
def test_a_shallow_round_spot_with_a_flat_bottom_is_not_taken_for_a_dent(inspect, sound, x_mm):
    (x, y), spot = on_the_bead(sound, x_mm), np.zeros(sound.pixels.shape, "f4")
    cv2.circle(spot, (x, y), 32, 12, -1)
    inspection = inspect((sound.pixels - cv2.GaussianBlur(spot, (0, 0), 6)).round().astype("u1"), sound.mm_per_px)
    assert [each.kind for each in at(inspection, Box(x - 20, y - 20, 40, 40))] == [Kind.PORE]


def test_the_net_catches_a_groove_along_the_whole_seam(inspect, sound, monkeypatch):
    monkeypatch.setattr(inspector_module, "propose", lambda *_: [])
    picture, course = sound.pixels.copy(), [on_the_bead(sound, x_mm) for x_mm in range(10, 101, 30)]
    (left, right), groove = np.polyfit(*np.transpose(course), 1) @ [[0, len(picture[0])], [1, 1]], picture * 0
    cv2.line(groove, (0, round(left)), (len(picture[0]), round(right)), 1, 50)
    picture[groove > 0] //= 8
    assert max(each.length_mm for each in inspect(picture, sound.mm_per_px).indications) > 80


def on_the_bead(film, x_mm):
    """The pixel in the middle of the bead, which is the lightest band below the letters."""
    x = round(x_mm / film.mm_per_px)
    rows = cv2.blur(film.pixels[500:, x - 200 : x + 200].astype("f4"), (1, 200)).mean(axis=1)
    return x, 500 + int(rows.argmax())


def star(picture, x, y, level):
    turn = np.arange(10) * np.pi / 5
    rim = np.column_stack([np.cos(turn), np.sin(turn)]) * np.resize([130, 55], 10)[:, None] + (x, y)
    cv2.fillPoly(picture, [rim.astype(np.int32)], level)


DRAWN = {
    "black hole": lambda picture, x, y: cv2.ellipse(picture, (x, y), (150, 112), 0, 0, 360, 5, -1),
    "cut through": lambda picture, x, y: cv2.rectangle(picture, (x - 70, y - 260), (x + 70, y + 260), 8, -1),
    "missing for 30 mm": lambda picture, x, y: cv2.rectangle(picture, (x - 375, y - 190), (x + 375, y + 190), 8, -1),
    "dark star": lambda picture, x, y: star(picture, x, y, 10),
    "light star": lambda picture, x, y: star(picture, x, y, 254),
}


@pytest.mark.parametrize("name", DRAWN)
def test_a_gross_flaw_that_no_simulator_draws_is_never_clear(inspect, sound, name):
    picture, (x, y) = sound.pixels.copy(), on_the_bead(sound, 60)
    DRAWN[name](picture, x, y)
    inspection = inspect(picture, sound.mm_per_px)
    is_flagged = any(each.relevant for each in at(inspection, Box(x - 50, y - 50, 100, 100)))
    # Something as light and as large may be lead, and then hides that stretch.
    assert is_flagged or (name == "light star" and "a marker covers" in inspection.reason)
    assert Kind.CRACK not in {each.kind for each in inspection.indications}


@pytest.mark.parametrize(
    ("size_mm", "rim_mm", "light"),
    [((2.5, 24), 0.2, 0.85), ((12, 4), 1, 0.7), ((9, 1.6), 0.15, 1.15)],
    ids=["cut", "soft hollow", "stub of wire"],
)
def test_a_shallow_shape_on_a_smooth_bead_is_reported(inspect, sound, size_mm, rim_mm, light):
    (x, y), size = on_the_bead(sound, 30), np.divide(size_mm, sound.mm_per_px).tolist()
    shape = cv2.ellipse(np.zeros(sound.pixels.shape, "f4"), ((x, y), size, 0), 1, -1)
    picture = sound.pixels * (1 + (light - 1) * blur(shape, rim_mm / sound.mm_per_px))
    inspection = inspect(to_bytes(picture), sound.mm_per_px)
    assert any(each.relevant for each in at(inspection, Box(x - 20, y - 20, 40, 40)))


def test_the_net_catches_a_hole_that_every_network_misses(inspect, sound, monkeypatch):
    monkeypatch.setattr(inspector_module, "propose", lambda *_: [])
    picture, (x, y) = sound.pixels.copy(), on_the_bead(sound, 60)
    assert inspect(picture, sound.mm_per_px).indications == ()
    DRAWN["black hole"](picture, x, y)
    (hole,) = inspect(picture, sound.mm_per_px).indications
    assert (hole.kind, hole.relevant) == (Kind.OTHER, True)
    assert (hole.length_mm, hole.width_mm) == pytest.approx((12, 9), abs=1.5)


@pytest.mark.parametrize("cut_mm", [8, 31, 65, 74])
def test_the_net_catches_sharp_spots_on_the_bead_and_beside_it(inspect, sound, monkeypatch, cut_mm):
    monkeypatch.setattr(inspector_module, "propose", lambda *_: [])
    (outline,) = inspect(sound.pixels, sound.mm_per_px).pages[0].inspected
    zone = cv2.fillPoly(np.zeros_like(sound.pixels), [np.array(outline)], 1)
    light, boxes = np.ones(zone.shape, "f4"), []
    # A pit and a crack at the toes, a cut through the whole seam, and a stub of wire and tungsten in the bead.
    for x_mm, where, axes, factor in (
        (20, 0, (70, 70), 0.6),
        (42, 1, (9, 90), 0.5),
        (cut_mm, 0.5, (25, 400), 0.7),
        (90, 0.5, (160, 22), 1.3),
        (101, 0.5, (26, 22), 1.6),
    ):
        x = round(x_mm / sound.mm_per_px)
        top, bottom = np.flatnonzero(zone[:, x])[[0, -1]] + (70, -70)
        spot = np.zeros(zone.shape, "u1")
        light[cv2.ellipse(spot, (x, round(top + where * (bottom - top))), axes, 0, 0, 360, 1, -1) > 0] = factor
        boxes.append(Box(*cv2.boundingRect(spot & zone)))
    # Dimmed, so that the light ones are not cut off at white.
    inspection = inspect(to_bytes(0.75 * sound.pixels * cv2.GaussianBlur(light, (0, 0), 3)), sound.mm_per_px)
    assert [{each.kind for each in at(inspection, box) if each.relevant} for box in boxes] == [{Kind.OTHER}] * 5
    assert set(inspection.indications) == {each for box in boxes for each in at(inspection, box)}


def test_the_gaps_between_thick_wires_are_no_dark_spots(inspect, sound, monkeypatch):
    monkeypatch.setattr(inspector_module, "propose", lambda *_: [])
    light = np.ones(sound.pixels.shape, "f4")
    for x_mm in np.arange(75, 96, 3.5):
        x = round(x_mm / sound.mm_per_px)
        light[:, x : x + round(2 / sound.mm_per_px)] = 1.5
    picture = (sound.pixels * cv2.GaussianBlur(light, (0, 0), 3)).clip(0, 255).astype("u1")
    assert inspect(picture, sound.mm_per_px).indications == ()


@pytest.mark.parametrize(
    ("rows", "columns", "level", "is_covered"),
    [(8, 8, 250, False), (4, 30, 250, False), (16, 16, 250, True), (8, 8, 5, False)],
)
def test_a_mark_on_the_bead_is_left_out_only_if_it_is_light_and_hides_a_stretch(rows, columns, level, is_covered):
    bead, markers = np.zeros((2, 100, 300), bool)
    bead[35:65], markers[45 : 45 + rows, 100 : 100 + columns] = True, True
    picture = np.where(markers, level, 100 + 40 * bead).astype("f4")
    strip = SimpleNamespace(bead=bead, markers=markers, picture=picture, bead_width_px=30, view=SimpleNamespace(step=1))
    zone = np.roll(bead, 8, axis=0) | np.roll(bead, -8, axis=0)
    assert _certain_markers(strip, zone, 0.5).any() == is_covered
    # At the toe it is the other way round: what is light is a letter, and what is dark may be a hole.
    strip.markers, strip.picture = (np.roll(each, 19, axis=0) for each in (markers, np.where(markers, level, 100.0)))
    assert _certain_markers(strip, zone, 0.5).any() == (level > 100)


def test_a_stretch_where_the_bead_is_lost_is_named_and_the_film_is_not_clear(inspect):
    film = simulate_film(5, [], 260, mm_per_px=0.08)
    picture = film.pixels.astype("f4")
    grain = picture - cv2.GaussianBlur(picture, (0, 0), 2)
    flush = np.clip((560 - np.abs(np.arange(picture.shape[1]) - 2100)) / 120, 0, 1)
    # It fades in from above too, since a sharp line would be the edge of another film.
    flush = flush * np.clip((np.arange(len(picture))[:, None] - 180) / 120, 0, 1)
    picture += flush * (np.median(picture[220:250]) + grain - picture)
    inspection = inspect(picture.clip(0, 255).astype("u1"), film.mm_per_px)
    (reason,) = inspection.reasons
    assert (reason.code, inspection.status is Status.CLEAR) == ("not_followed", False)
    assert (reason.values["x1"], reason.values["x2"]) == pytest.approx((1600, 2600), abs=260)


def test_a_lead_tag_on_the_weld_is_no_flaw_but_hides_that_stretch(inspect, sound):
    picture, (x, y) = sound.pixels.copy(), on_the_bead(sound, 60)
    cv2.rectangle(picture, (x - 200, y - 170), (x + 200, y + 170), 250, -1)
    cv2.putText(picture, "15", (x - 150, y + 90), 0, 8, 90, 14)
    inspection = inspect(cv2.GaussianBlur(picture, (0, 0), 0.7), sound.mm_per_px)
    assert (inspection.status, [reason.code for reason in inspection.reasons]) == (
        Status.NOT_EVALUABLE,
        ["stretch_covered"],
    )
    assert inspection.reasons[0].values["x1"] == pytest.approx(x - 200, abs=70)


@pytest.mark.parametrize("factor", [0.7, 1.3])
def test_a_scale_that_is_off_keeps_the_flaws(inspect, flawed, factor):
    assert_finds(inspect(flawed.pixels, factor * flawed.mm_per_px), flawed)


def test_a_pore_is_not_made_too_small_to_matter_by_a_scale_that_the_belt_contradicts(inspect):
    film = simulate_film(3, [Kind.PORE], 180, mm_per_px=0.08, joint="J-47")
    (true,) = at(inspect(film.pixels), film.flaws[0].box)
    inspection = inspect(film.pixels, 0.02)
    (pore,) = at(inspection, film.flaws[0].box)
    assert [reason.code for reason in inspection.reasons] == ["scale_disagrees"]
    assert pore.length_mm < 0.8 < true.length_mm
    assert pore.relevant


def detector_image(toe_power, unsharpness, noise):
    """A bead with one pore. The lower the power, the steeper its toes."""
    rows, columns = np.ogrid[:900, :1100]
    aside = (rows - 450 - 6 * np.sin(columns / 130)) / (95 + 4 * np.sin(columns / 47))
    thickness = np.maximum(1 - aside**2, 0) ** toe_power + 0.3 * np.sin(columns / 500 + rows / 700)
    thickness = thickness - 0.4 * np.sqrt(np.maximum(1 - (np.hypot(rows - 440, columns - 600) / 14) ** 2, 0))
    dose = np.random.default_rng(0).normal(30000 * np.exp(-0.5 * thickness), 60)
    return np.random.default_rng(1).normal(cv2.GaussianBlur(dose, (0, 0), unsharpness), noise).astype(np.uint16)


@pytest.mark.parametrize(("toe_power", "unsharpness", "noise"), [(2, 3, 60), (0.5, 1, 0)])
def test_a_detector_image_with_its_noise_or_with_sharp_toes_is_not_blurred(inspect, toe_power, unsharpness, noise):
    inspection = inspect(detector_image(toe_power, unsharpness, noise), suffix=".png")
    assert (inspection.reason, [each.kind for each in inspection.indications]) == (None, [Kind.PORE])


def test_a_detector_image_with_neither_is_blurred(inspect):
    assert "blurred" in inspect(detector_image(0.5, 5, 0), suffix=".png").reason


def test_simulated_photographs_are_not_evaluable(inspect):
    pictures = (ordinary_photograph(np.random.default_rng(seed), (240, 320)) for seed in range(4))
    statuses = {inspect(cv2.resize(picture, None, fx=4, fy=4).astype("u1")).status for picture in pictures}
    assert statuses == {Status.NOT_EVALUABLE}
