"""PDF, HEIC and camera raw. The files are written by libraries, not by real scanners or cameras."""

import io

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from support.film_files import by_pillow, grainy, jpeg, pdf
from weldwatch.errors import UnreadableFilmError

FILM = grainy()


def heic(pixels):
    saved = io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(pixels).convert("RGB")).save(
        saved, quality=95, enc_params={"preset": "ultrafast"}
    )
    return saved.getvalue()


def dng(pixels):
    """A preview, and below it the sensor's data, as most cameras lay them out."""
    saved = io.BytesIO()
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 4095)]
    with tifffile.TiffWriter(saved) as file:
        file.write(pixels[::8, ::8], subfiletype=1, subifds=1, extratags=[(50706, "B", 4, (1, 4, 0, 0))], metadata=None)
        file.write(pixels.astype(np.uint16) * 16, photometric="cfa", extratags=mosaic, metadata=None)
    return saved.getvalue()


FORMS = {"jpeg pdf": pdf, "deflate pdf": lambda pixels: pdf(pixels, coding="deflate"), "heic": heic, "dng": dng}


@pytest.fixture(scope="module", params=FORMS)
def data(request):
    return FORMS[request.param](FILM)


def test_a_crack_is_where_it_was(decode):
    cracked = FILM.copy()
    cracked[101:103, 200:400] = 5
    for write in FORMS.values():
        (page,) = decode(write(cracked))
        assert (page.pixels.shape, page.mm_per_px) == (FILM.shape, None)
        assert page.pixels[:, 200:400].mean(axis=1).argmin() in (101, 102)


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.7, 0.9])
def test_a_cut_or_zeroed_file_is_refused(decode, data, share):
    at = int(len(data) * share)
    for broken in (data[:at], data[:at].ljust(len(data), b"\0"), data[:at] + bytes(2048) + data[at + 2048 :]):
        with pytest.raises(UnreadableFilmError, match="damaged or incomplete"):
            decode(broken)


def test_each_scanned_page_of_a_pdf_is_read_upright_with_its_own_pixels(decode):
    other = grainy(300, 500, seed=1)
    first, second = decode(pdf(None, FILM, other, coding="deflate", turned=True))
    assert np.array_equal(first.pixels, np.rot90(FILM, -1))
    assert np.array_equal(second.pixels, np.rot90(other, -1))
    assert np.array_equal(decode(pdf(FILM))[0].pixels, decode(jpeg(FILM))[0].pixels)


def test_a_pdf_with_no_scan_or_a_black_and_white_one_says_so(decode):
    for data, reason in ((pdf(None), "no scanned page"), (by_pillow(FILM > 99, "PDF"), "pure black and white")):
        with pytest.raises(UnreadableFilmError, match=reason):
            decode(data)
