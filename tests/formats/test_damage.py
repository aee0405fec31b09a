import re
import zlib
from functools import cache

import cv2
import numpy as np
import pytest

from support.film_files import FORMS, grainy, jpeg, padded_jpeg, tiff
from weldwatch.errors import UnreadableFilmError
from weldwatch.imaging.formats import zeros

FILM = grainy()
UNCOMPRESSED = ["tiff", "tiff-48", "tiff-planar", "tiff-tiled", "bmp", "bmp-24", "diconde"]


@cache
def whole(form):
    return FORMS[form](FILM)


def framed(top, bottom, left=0, right=0, film=FILM):
    return np.pad(film, ((top, bottom), (left, right)))


def masked(draw):
    return FILM * draw(np.zeros_like(FILM))


def faded(pixels):
    """Edges as a lens gives them, and black where the sensor's noise is clipped."""
    noise = np.random.default_rng(1).normal(-6, 2, pixels.shape)
    return (cv2.GaussianBlur(pixels, (0, 0), 3) + noise).clip(0, 255).astype(np.uint8)


def labelled(pixels):
    return cv2.putText(pixels.copy(), "W-07 J12", (40, len(pixels) - 12), cv2.FONT_HERSHEY_SIMPLEX, 1, 255, 2)


SURROUNDS = {
    "frame": framed(60, 60, 80, 80),
    "off-centre": framed(30, 140, 10, 300),
    "top-and-bottom": framed(50, 90),
    "sides": framed(0, 0, 100, 100),
    "dead-rows": framed(0, 3),
    "circle": masked(lambda mask: cv2.circle(mask, (320, 120), 100, 1, -1)),
    "tilted": masked(lambda m: cv2.fillPoly(m, [np.array([(30, 30), (600, 36), (600, 206), (30, 200)])], 1)),
    "label-below": labelled(framed(40, 80, 30, 30)),
    "label-above": labelled(framed(300, 300))[::-1],
    "fading-on-one-side": faded(framed(0, 150)),
    "two-films": faded(np.vstack([framed(20, 40, 30, 30), framed(40, 20, 30, 30)])),
}

DAMAGE = {
    "cut short": lambda data, at: data[:at],
    "zeroed tail": lambda data, at: data[:at] + bytes(len(data) - at),
    "zeroed hole": lambda data, at: data[:at] + bytes(len(data[at : at + 4096])) + data[at + 4096 :],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("form", FORMS)
def test_damage_anywhere_is_refused(decode, form, damage):
    data = whole(form)
    for share in np.random.default_rng(0).uniform(0.05, 0.9, 6):
        with pytest.raises(UnreadableFilmError, match="damaged or incomplete"):
            decode(DAMAGE[damage](data, int(share * len(data))))


@pytest.mark.parametrize("rows", [slice(100, 140), slice(120, None), slice(None, 60), slice(90, 91)], ids=str)
@pytest.mark.parametrize("form", UNCOMPRESSED)
def test_whole_zeroed_rows_are_refused(decode, form, rows):
    pixels = FILM.copy()
    pixels[rows] = 0
    with pytest.raises(UnreadableFilmError, match="zeros in its place"):
        decode(FORMS[form](pixels))


@pytest.mark.parametrize("form", ["jpeg", "png", "bmp", "bmp-run-length", "tiff", "tiff-lzw", "diconde"])
def test_a_file_cut_short_is_told_by_its_length_and_not_left_to_the_decoder(decode, form):
    with pytest.raises(UnreadableFilmError, match="ends before the picture does"):
        decode(whole(form)[:-1000])


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
@pytest.mark.parametrize("place", [5000, -40, -18])
def test_a_png_with_one_wrong_bit_is_told_by_its_checksums(decode, depth, place):
    data = bytearray(FORMS["png"](FILM.astype(depth)))
    data[place] ^= 1
    with pytest.raises(UnreadableFilmError, match="checksums do not match"):
        decode(data)


def test_a_png_whose_writer_left_out_the_last_row_is_refused_though_its_checksums_match(decode):
    def written(rows):
        chunk, sound = b"IDAT" + zlib.compress(np.pad(rows, ((0, 0), (1, 0))).tobytes()), whole("png")
        return sound[:33] + (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + sound[-12:]

    assert np.array_equal(decode(written(FILM))[0].pixels, FILM)
    with pytest.raises(UnreadableFilmError, match="damaged or incomplete"):
        decode(written(FILM[:-1]))


def test_a_tiff_tile_that_was_never_written_is_not_taken_for_black(decode):
    tiles = iter([FILM[:64, :64], None, FILM[:64, :64]])
    with pytest.raises(UnreadableFilmError, match="zeros in its place"):
        decode(tiff(tiles, shape=(64, 192), dtype=np.uint8, tile=(64, 64), compression="zlib"))


def test_a_hole_in_a_block_that_zstd_left_uncompressed_is_refused(decode):
    data = tiff(np.random.default_rng(0).integers(1, 256, (200, 200), np.uint8), compression="zstd")
    with pytest.raises(UnreadableFilmError, match="zeros in its place"):
        decode(DAMAGE["zeroed hole"](data, 9000))


def test_a_hole_shorter_than_a_row_is_refused(decode):
    data = tiff(grainy(40, 9280))
    for at in range(100_000, 110_000, 1500):
        with pytest.raises(UnreadableFilmError, match="zeros in its place"):
            decode(DAMAGE["zeroed hole"](data, at))


@pytest.mark.parametrize("columns", [slice(None, 1500), slice(700, 1800), slice(1500, None)], ids=str)
@pytest.mark.parametrize("row", [0, 1, -2, -1])
def test_a_hole_in_the_outermost_rows_is_refused(decode, row, columns):
    pixels = grainy(40, 3000)
    pixels[row, columns] = 0
    for form in ("tiff", "bmp", "diconde"):
        with pytest.raises(UnreadableFilmError, match="zeros in its place"):
            decode(FORMS[form](pixels))


def test_the_black_corner_of_a_straightened_scan_is_not_damage(decode):
    pixels = grainy(40, 6000)
    for row in range(9):
        pixels[row, 600 * (row + 1) :] = 0
    assert decode(tiff(pixels))[0].pixels.shape == pixels.shape


@pytest.mark.parametrize("surround", SURROUNDS)
def test_a_black_surround_is_not_damage(decode, surround):
    pixels = SURROUNDS[surround]
    for form in UNCOMPRESSED:
        (page,) = decode(FORMS[form](pixels))
        assert np.array_equal(page.pixels == 0, pixels == 0), form
        assert not page.may_be_partial or surround == "fading-on-one-side", form


@pytest.mark.parametrize("form", FORMS)
def test_a_wide_black_frame_is_not_damage_in_any_form(decode, form):
    pixels = framed(400, 400, 200, 200)
    (page,) = decode(FORMS[form](pixels))
    assert (page.pixels.shape, page.may_be_partial) == (pixels.shape, False)


@pytest.mark.parametrize("damage", ["zeroed tail", "zeroed hole"])
@pytest.mark.parametrize("surround", ["frame", "circle", "label-below", "two-films"])
def test_damage_inside_a_black_surround_is_refused(decode, surround, damage):
    pixels = SURROUNDS[surround]
    data = tiff(pixels)
    at = len(data) - pixels.size + 150 * pixels.shape[1] + 333
    with pytest.raises(UnreadableFilmError, match="zeros in its place"):
        decode(DAMAGE[damage](data, at))


@pytest.mark.parametrize("edges", [np.asarray, faded], ids=["sharp", "faded"])
@pytest.mark.parametrize("depths", [(240, 240), (240, 120), (120, 240), (240, 240, 240)], ids=str)
@pytest.mark.parametrize("form", UNCOMPRESSED)
def test_a_film_that_is_zeroed_from_the_margin_before_it_is_not_passed_over(decode, form, depths, edges):
    pixels = edges(np.vstack([framed(50, 50, 30, 30, FILM[:depth]) for depth in depths]))
    # BMP stores the bottom row first.
    as_shown = np.flipud if form.startswith("bmp") else np.asarray
    if edges is faded:
        assert not decode(FORMS[form](as_shown(pixels)))[0].may_be_partial
    pixels[-depths[-1] - 100 :] = 0
    assert is_doubted(decode, FORMS[form](as_shown(pixels)))


def is_doubted(decode, data):
    try:
        return decode(data)[0].may_be_partial
    except UnreadableFilmError as error:
        return "damaged or incomplete" in str(error)


@pytest.mark.parametrize(
    "margins",
    [(390, 50), (10, 300), (300, 340)],
    ids=["first film lost", "far off centre", "second film lost, leaving it nearly centred"],
)
def test_a_black_end_with_room_for_a_film_is_read_but_doubted(decode, margins):
    pixels = framed(*margins, 30, 30)
    for form in UNCOMPRESSED:
        (page,) = decode(FORMS[form](pixels[::-1] if form.startswith("bmp") else pixels))
        assert (page.pixels.shape, page.may_be_partial) == (pixels.shape, True), form
    assert not decode(FORMS["png"](pixels))[0].may_be_partial


@pytest.mark.parametrize(
    "options",
    [{}, {"optimize": True, "quality": 40}, {"progressive": True}, {"restart_marker_rows": 1}],
    ids=str,
)
def test_spare_bytes_do_not_excuse_a_hole_or_a_cut_in_a_jpeg(decode, options):
    data = padded_jpeg(jpeg(FILM, **options), b"spare" * 5)
    random = np.random.default_rng(0)
    for at, size in zip(random.integers(700, len(data) - 1500, 30), random.integers(256, 1200, 30), strict=True):
        for damaged in (
            data[:at] + bytes(size) + data[at + size :],
            data[:at] + bytes(len(data) - at - 2) + data[-2:],
            data[:at] + data[-27:],
        ):
            with pytest.raises(UnreadableFilmError, match="damaged or incomplete"):
                decode(damaged)


@pytest.mark.parametrize("lost", [slice(5, 6), slice(5, 13), slice(-1, None)], ids=str)
def test_padding_does_not_excuse_lost_restart_intervals(decode, lost):
    intervals = re.split(b"(?=\xff[\xd0-\xd7])", whole("jpeg-padded-restarts")[:-2])
    del intervals[lost]
    with pytest.raises(UnreadableFilmError, match="corrupt"):
        decode(b"".join(intervals) + b"\xff\xd9")


def test_the_tail_of_another_jpeg_is_not_taken_for_spare_bytes(decode):
    with pytest.raises(UnreadableFilmError, match="corrupt"):
        decode(whole("jpeg")[:40_000] + jpeg(grainy(seed=1))[20_000:])


def test_a_long_last_strip_is_still_held_to_its_checksum(decode):
    data = whole("tiff-deflate-long-last-strip")
    with pytest.raises(UnreadableFilmError, match="damaged or incomplete"):
        decode(data[:-4] + bytes(4))


@pytest.mark.parametrize("damage", ["cut short", "zeroed tail"])
def test_a_lost_last_page_is_not_passed_over(decode, damage):
    with pytest.raises(UnreadableFilmError, match="damaged or incomplete"):
        decode(DAMAGE[damage](tiff(FILM, FILM), len(tiff(FILM))))


@pytest.mark.parametrize("form", ["jpeg", "png", "bmp", "tiff-lzw", "diconde"])
def test_a_scrambled_header_gives_pixels_or_a_reason(decode, form):
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(40):
        data = np.frombuffer(whole(form), np.uint8).copy()
        data[random.integers(4, 60 if form == "bmp" else 400, 3)] = random.integers(0, 256, 3)
        try:
            assert all(page.pixels.ndim == 2 for page in decode(data.tobytes()))
        except UnreadableFilmError:
            refused += 1
    assert refused


def test_a_hole_in_compressed_data_is_found_wherever_it_starts():
    for start in range(130):
        zeros.check_stream(b"\x80" * start + bytes(1023) + b"\x80")
        with pytest.raises(UnreadableFilmError, match="zeros"):
            zeros.check_stream(b"\x80" * start + bytes(1024))
