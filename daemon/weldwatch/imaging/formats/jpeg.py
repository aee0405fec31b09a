"""JPEG files. A colour shot goes straight to grey: its colour is never computed."""

from typing import BinaryIO

from weldwatch.imaging.formats.jpeg_stream import JpegStream
from weldwatch.imaging.formats.orientation import exif_orientation, upright
from weldwatch.imaging.formats.page import PageReader, Picture


def open_pages(file: BinaryIO) -> list[PageReader]:
    stream = JpegStream(file.read())
    return [lambda: Picture(pixels=upright(stream.decode(), exif_orientation(stream.exif)))]
