import io
import os

import cv2
import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from support.film_files import (
    LOSSLESS_FORMS,
    LOSSY_FORMS,
    by_pillow,
    deep,
    diconde,
    grainy,
    jpeg,
    padded_jpeg,
    png,
    rgb,
    tiff,
    tiff_with_long_last_strip,
)
from weldwatch.errors import UnreadableFilmError
from weldwatch.imaging.decode import read_pages

FILM = grainy()


@pytest.mark.parametrize("form", LOSSLESS_FORMS)
def test_lossless_forms_give_the_same_pixels_up_to_a_factor(decode, form):
    [page] = decode(LOSSLESS_FORMS[form](FILM))
    factor = int(page.pixels.max()) // int(FILM.max())
    assert page.pixels.dtype in (np.uint8, np.uint16)
    assert np.array_equal(page.pixels, FILM.astype(int) * factor)
    assert page.mm_per_px is None


@pytest.mark.parametrize("form", LOSSY_FORMS)
def test_lossy_forms_come_close(decode, form):
    [page] = decode(LOSSY_FORMS[form](FILM))
    assert np.abs(page.pixels / (16 if form.endswith("12") else 1) - FILM).mean() < 2


def test_a_tinted_film_gives_the_same_grey_in_each_form(decode):
    tinted = np.dstack([FILM // 2, FILM - 20, FILM])
    expected = cv2.cvtColor(tinted, cv2.COLOR_RGB2GRAY)
    for data in (png(tinted), tiff(tinted), by_pillow(tinted, "BMP")):
        assert np.array_equal(decode(data)[0].pixels, expected)


@pytest.mark.parametrize("write", [png, tiff, lambda p: png(rgb(p)), lambda p: tiff(rgb(p))])
@pytest.mark.parametrize("bits", [12, 16])
def test_every_level_is_kept(decode, write, bits):
    levels = np.random.default_rng(0).permutation(2**bits).astype(np.uint16).reshape(64, -1)
    assert np.array_equal(decode(write(levels))[0].pixels, levels)


@pytest.mark.parametrize(("name", "content"), [(b"gAMA", (30_000).to_bytes(4)), (b"sBIT", b"\5\5\5")])
def test_a_pngs_notes_on_how_to_show_it_leave_its_levels_as_stored(decode, name, content):
    notes = PngImagePlugin.PngInfo()
    notes.add(name, content)
    data = by_pillow(rgb(FILM), "PNG", pnginfo=notes)
    assert name + content in data
    assert np.array_equal(decode(data)[0].pixels, FILM)


def test_floating_point_samples_fill_16_bits(decode):
    [page] = decode(tiff(FILM.astype(np.float32) / 255))
    assert np.abs(page.pixels - FILM * (65535 / FILM.max())).max() < 0.6


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_rotation_is_applied_as_viewers_do(decode, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.open(io.BytesIO(by_pillow(FILM, kind))).convert("L")
    stored.getexif()[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(stored))
    assert np.array_equal(decode(by_pillow(FILM, kind, exif=exif))[0].pixels, expected)


def _with_blank_scan_parameters(data):
    at = data.index(b"\xff\xda") + 11
    return data[:at] + bytes(3) + data[at + 3 :]


@pytest.mark.parametrize(
    "quirk",
    [
        lambda data: data + np.random.default_rng(0).bytes(5000),
        lambda data: data + bytes(5000),
        lambda data: data + jpeg(FILM[::4, ::4])[:900],
        lambda data: data[:-2] + bytes(700) + data[-2:],
        lambda data: data.replace(b"JFIF\0\x01", b"JFIF\0\x07", 1),
        lambda data: data.replace(b"\xff\xdb", b"\0\0\xff\xff\xdb", 1),
        lambda data: data[:2] + b"\xff\xe1\0\x0cExif\0\0junk" + data[2:],
        _with_blank_scan_parameters,
    ],
)
def test_cameras_quirks_change_nothing(decode, quirk):
    data = jpeg(rgb(FILM))
    assert np.array_equal(decode(quirk(data))[0].pixels, imagecodecs.jpeg8_decode(data)[..., 0])


SPARE_BYTES = {
    "one zero": bytes(1),
    "many zeros": bytes(700),
    "fill": b"\xff" * 9,
    "zeros and fill": bytes(20) + b"\xff" * 3,
    "old data": b"\x12\x34\x56" * 40,
}


@pytest.mark.parametrize("spare", SPARE_BYTES)
@pytest.mark.parametrize(
    "options",
    [{}, {"optimize": True}, {"restart_marker_blocks": 7}, {"progressive": True, "restart_marker_rows": 1}],
    ids=str,
)
def test_spare_bytes_before_a_jpegs_markers_change_nothing(decode, options, spare):
    for pixels in (FILM, rgb(FILM)):
        data = jpeg(pixels, **options)
        assert np.array_equal(decode(padded_jpeg(data, SPARE_BYTES[spare]))[0].pixels, decode(data)[0].pixels)


def test_spare_bytes_may_look_like_markers(decode):
    for seed in range(10):
        data = padded_jpeg(jpeg(FILM), np.random.default_rng(seed).bytes(3000))
        assert np.array_equal(decode(data)[0].pixels, imagecodecs.jpeg8_decode(jpeg(FILM)))


def test_a_few_spare_bytes_may_follow_flat_areas_that_are_coded_as_zeros(decode):
    data = jpeg(np.pad(FILM, 400), optimize=True, quality=60)
    assert bytes(256) in data
    assert np.array_equal(decode(padded_jpeg(data, b"spare" * 5))[0].pixels, imagecodecs.jpeg8_decode(data))


@pytest.mark.parametrize(("rows", "byteorder"), [(1, "<"), (50, ">"), (300, "<")])
def test_lzw_in_bands_gives_the_pixels_of_an_uncompressed_tiff(decode, rows, byteorder):
    colour = np.random.default_rng(rows).integers(1, 2**16, (300, 40, 3), np.uint16)
    for samples in colour, colour.astype(np.uint8), colour[..., 0]:
        packed = tiff(samples, compression="lzw", predictor=rows < 100, rowsperstrip=rows, byteorder=byteorder)
        assert np.array_equal(decode(packed)[0].pixels, decode(tiff(samples))[0].pixels)


@pytest.mark.parametrize("compression", ["zlib", "lzw", "packbits", "zstd"])
@pytest.mark.parametrize("rows", [64, 256])
def test_rows_beyond_the_picture_in_a_tiffs_last_strip_are_dropped(decode, compression, rows):
    for samples, options in (
        (deep(FILM), {"predictor": compression != "packbits", "byteorder": ">"}),
        (rgb(deep(FILM)), {"photometric": "rgb"}),
        (np.stack([deep(FILM)] * 3), {"photometric": "rgb", "planarconfig": "separate"}),
    ):
        data = tiff_with_long_last_strip(samples, rows=rows, compression=compression, **options)
        assert np.array_equal(decode(data)[0].pixels, deep(FILM))


def test_a_cameras_preview_is_not_a_page(decode):
    preview = Image.fromarray(rgb(FILM[::4, ::4]))
    [page] = decode(by_pillow(rgb(FILM), "MPO", save_all=True, append_images=[preview]))
    assert page.pixels.shape == FILM.shape


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP"])
@pytest.mark.parametrize("dpi", [72, 96, 300, 350])
def test_a_default_resolution_is_not_a_scale(decode, kind, dpi):
    assert decode(by_pillow(FILM, kind, dpi=(dpi, dpi)))[0].mm_per_px is None


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP"])
def test_a_scanners_resolution_is_a_scale(decode, kind):
    assert decode(by_pillow(FILM, kind, dpi=(508, 508)))[0].mm_per_px == 0.05
    [page] = decode(by_pillow(FILM, kind, dpi=(508, 1016)))
    assert (page.pixels.shape, page.mm_per_px) == ((240, 1280), 0.025)


def test_a_cameras_exposure_among_a_tiffs_own_tags_rules_out_a_scale(decode):
    exposure = (33434, 5, 1, (1, 60))
    assert decode(tiff(FILM, resolution=(600, 600), resolutionunit="inch", extratags=[exposure]))[0].mm_per_px is None


@pytest.mark.parametrize(("layout", "axis"), [("contig", 2), ("separate", 0)])
def test_a_grey_tiffs_extra_samples_are_not_colours(decode, layout, axis):
    samples = np.stack([FILM, FILM[::-1], np.zeros_like(FILM)], axis)
    assert np.array_equal(decode(tiff(samples, photometric="minisblack", planarconfig=layout))[0].pixels, FILM)


@pytest.mark.parametrize("kind", [np.float32, np.uint32])
def test_a_hot_pixel_does_not_flatten_the_picture(decode, kind):
    samples = FILM.astype(kind)
    samples[0, 0] = 4e9
    assert len(np.unique(decode(tiff(samples))[0].pixels[1:])) == len(np.unique(FILM[1:]))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_no_resolution_of_a_camera_shot_is_a_scale(decode, kind):
    exif = Image.Exif()
    exif[0x011A] = exif[0x011B] = 600
    exif[0x8769] = {0x920A: 50}
    assert decode(by_pillow(FILM, kind, dpi=(600, 600), exif=exif.tobytes()))[0].mm_per_px is None


def test_every_page_is_read_and_previews_are_not(decode):
    second, small = deep(grainy(200, 500, seed=1)), grainy(100, 100)
    data = tiff((FILM[::2, ::2], {"subfiletype": 1}), FILM, FILM[::8, ::8], second, small)
    pages = decode(data)
    assert [page.number for page in pages] == [1, 2, 3]
    for page, expected in zip(pages, (FILM, second, small), strict=True):
        assert np.array_equal(page.pixels, expected)
    [page] = decode(data, only=2)
    assert np.array_equal(page.pixels, second)


def test_a_film_nested_under_its_thumbnail_is_found(decode):
    [page] = decode(tiff((FILM[::8, ::8], {"subfiletype": 1, "subifds": 1}), FILM))
    assert np.array_equal(page.pixels, FILM)


@pytest.mark.parametrize("form", ["png", "bmp", "tiff", "diconde"])
def test_a_name_need_not_be_utf8(tmp_path, form):
    path = tmp_path / os.fsdecode(b"Schwei\xdfnaht [1].JPG")
    path.write_bytes(LOSSLESS_FORMS[form](FILM))
    assert next(read_pages(path)).pixels.shape == FILM.shape


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "is empty"),
        (bytes(9000), "starts with zeros"),
        (b"BMW order, 3 pipes", "not a JPEG, PNG, BMP, TIFF, DICONDE"),
        (tiff(FILM > 99), "pure black and white"),
        (by_pillow(FILM > 99, "PNG"), "pure black and white"),
        (diconde(FILM, BitsAllocated=1, BitsStored=1, HighBit=0), "pure black and white"),
        (by_pillow(Image.fromarray(FILM).convert("CMYK"), "TIFF"), "neither grey nor RGB"),
    ],
    ids=["empty", "zeros", "text", "fax", "bilevel", "one-bit", "cmyk"],
)
def test_other_files_get_their_reason(decode, data, reason):
    with pytest.raises(UnreadableFilmError, match=reason):
        decode(data)


def test_what_is_not_a_file_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    for name, reason in (("pipe.jpg", "empty"), ("gone.jpg", "no such file"), (".", "is a directory")):
        with pytest.raises(UnreadableFilmError, match=reason):
            next(read_pages(tmp_path / name))
