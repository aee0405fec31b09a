import struct
import tracemalloc
import zlib

import numpy as np
import pytest

from support.film_files import by_pillow, diconde, grainy, jpeg, png, rgb, tiff
from weldwatch.errors import UnreadableFilmError
from weldwatch.imaging.decode import read_pages
from weldwatch.imaging.formats.page import MAX_FILE_BYTES, MAX_PAGES

FILM = grainy(48, 64)


def patched(data, at, layout, *values):
    data = bytearray(data)
    struct.pack_into(layout, data, at, *values)
    return bytes(data)


def claiming(kind, width, height):
    """A small file whose header gives this size."""
    match kind:
        case "jpeg":
            return patched(jpeg(FILM), jpeg(FILM).index(b"\xff\xc0") + 5, ">HH", height, width)
        case "png":
            data = patched(png(FILM), 16, ">II", width, height)
            return patched(data, 29, ">I", zlib.crc32(data[12:29]))
        case "bmp":
            return patched(by_pillow(FILM, "BMP"), 18, "<ii", width, height)
        case "tiff":
            return patched(patched(tiff(FILM), 18, "<I", width), 30, "<I", height)
    return diconde(FILM, Columns=width, Rows=height)


@pytest.mark.parametrize("kind", ["jpeg", "png", "bmp", "tiff", "diconde"])
def test_the_limit_is_400_megapixels(decode, kind):
    with pytest.raises(UnreadableFilmError, match="20001 x 20000 pixels, over the limit of 400 megapixels"):
        decode(claiming(kind, 20001, 20000))
    with pytest.raises(UnreadableFilmError, match="damaged or incomplete"):
        decode(claiming(kind, 20000, 20000))


@pytest.mark.parametrize("write", [tiff, diconde])
def test_the_limit_on_pages(decode, write):
    assert len(decode(write(*[FILM] * MAX_PAGES))) == MAX_PAGES
    with pytest.raises(UnreadableFilmError, match="more than 64 pages"):
        decode(write(*[FILM] * (MAX_PAGES + 1)))


def test_the_limit_on_all_pages_together(decode):
    with pytest.raises(UnreadableFilmError, match="pages together"):
        decode(diconde(FILM, Columns=20000, Rows=20000, NumberOfFrames=5))


def test_the_limit_on_a_files_size(tmp_path):
    with (tmp_path / "film").open("wb") as file:
        file.write(jpeg(FILM))
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(UnreadableFilmError, match="limit of 4 GiB"):
        next(read_pages(tmp_path / "film"))


def test_a_14_by_17_inch_scan_at_1200_dpi_is_read(decode):
    tile = zlib.compress(grainy(16, 16).repeat(64, 0).repeat(64, 1).tobytes())
    layout = {"shape": (20400, 16800), "dtype": np.uint8, "tile": (1024, 1024), "compression": "zlib"}
    [page] = decode(tiff(iter([tile] * 20 * 17), resolution=(1200, 1200), resolutionunit="inch", **layout))
    assert (page.pixels.shape, page.mm_per_px) == ((20400, 16800), 0.02117)
    assert page.pixels[-1, -1] == grainy(16, 16)[14, 6]


def test_a_colour_jpeg_is_never_held_in_colour(decode):
    data = jpeg(rgb(FILM.repeat(32, 0).repeat(32, 1)))
    decode(data)
    tracemalloc.start()
    [page] = decode(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert page.pixels.size <= peak < 1.5 * page.pixels.size
