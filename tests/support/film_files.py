"""Writes pixels in the forms in which labs save films. Each writer returns the file's bytes."""

import io
import re
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pydicom
import tifffile
from PIL import Image
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate


def grainy(height=240, width=640, seed=0):
    """A grainy 8-bit picture with a light band across it, and no black pixel."""
    band = 70 + 90 * np.exp(-(np.linspace(-2.5, 3.5, height) ** 2))[:, None] + np.linspace(0, 30, width)
    return (band + np.random.default_rng(seed).normal(0, 5, band.shape)).clip(1, 255).astype(np.uint8)


def deep(pixels, bits=16):
    return pixels.astype(np.uint16) * ((2**bits - 1) // 255)


def rgb(pixels):
    return np.dstack([pixels] * 3)


def by_pillow(pixels, kind, **options):
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(file, kind, **options)
    return file.getvalue()


def jpeg(pixels, **options):
    return by_pillow(pixels, "JPEG", **{"quality": 95} | options)


def png(pixels):
    return bytes(imagecodecs.png_encode(pixels))


def interlaced_png(pixels):
    passes = (0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)
    rows = b"".join(b"\0" + row.tobytes() for x, y, across, down in passes for row in pixels[y::down, x::across])
    plain = png(pixels)
    chunks = plain[12:28] + b"\1", b"IDAT" + zlib.compress(rows), b"IEND"
    return plain[:8] + b"".join((len(each) - 4).to_bytes(4) + each + zlib.crc32(each).to_bytes(4) for each in chunks)


def tiff(*pages, bigtiff=False, byteorder=None, **options):
    """A page is its pixels, or a pair of its pixels and its own options."""
    file = io.BytesIO()
    with tifffile.TiffWriter(file, bigtiff=bigtiff, byteorder=byteorder) as writer:
        for page in pages:
            pixels, own = page if isinstance(page, tuple) else (page, {})
            writer.write(pixels, metadata=None, **options | own)
    return file.getvalue()


def pdf(*pages, coding="jpeg", turned=False):
    """Each page is one picture at 200 dpi, as a scanner writes it. None is a page with no picture."""
    import pypdfium2 as pdfium

    saved = io.BytesIO()
    with pdfium.PdfDocument.new() as document:
        for pixels in pages:
            height, width = (842, 595) if pixels is None else (side * 0.36 for side in pixels.shape)
            page = document.new_page(width, height)
            page.set_rotation(90 * turned)
            if pixels is not None:
                picture = pdfium.PdfImage.new(document)
                if coding == "jpeg":
                    picture.load_jpeg(io.BytesIO(jpeg(pixels)), inline=True)
                else:
                    picture.set_bitmap(pdfium.PdfBitmap.from_pil(Image.fromarray(pixels)))
                picture.set_matrix(pdfium.PdfMatrix().scale(width, height))
                page.insert_obj(picture)
            page.gen_content()
        document.save(saved)
    return saved.getvalue()


def padded_jpeg(data, spare, markers=b"\xd0-\xd7\xd9"):
    """With spare bytes before each of these markers, as some scanners write."""
    return re.sub(b"(?=\xff[%s])" % markers, lambda _: spare, data)


def tiff_with_long_last_strip(pixels, *, rows=64, **options):
    """The last strip is filled up with rows that the header does not count."""
    axis = int(options.get("planarconfig") == "separate")
    height = pixels.shape[axis]
    file = io.BytesIO(
        tiff(pixels.take(range(height + -height % rows), axis, mode="wrap"), rowsperstrip=rows, **options)
    )
    with tifffile.TiffFile(file) as written:
        written.pages[0].tags["ImageLength"].overwrite(height)
    return file.getvalue()


def old_style_jpeg_tiff(pixels, layout):
    """The JPEG tables are in `tags`, in a `header` before the strip, or in a strip that is a `whole` JPEG file."""
    data = jpeg(pixels)
    samples = pixels.size // (pixels.shape[0] * pixels.shape[1])
    scan = 0 if layout == "whole" else data.index(b"\xff\xda") + 8 + 2 * samples
    tags = {256: [pixels.shape[1]], 257: [len(pixels)], 258: [8] * samples, 259: [6], 262: [6 if samples > 1 else 1]}
    start = 1000
    tags |= {273: [start + scan], 277: [samples], 278: [len(pixels)], 279: [len(data) - scan], 512: [1]}
    if layout == "tags":
        for tag, pattern in {519: b"\xff\xdb..[\0\1]", 520: b"\xff\xc4..[\0\1]", 521: b"\xff\xc4..[\x10\x11]"}.items():
            tables = [start + found.end() for found in re.finditer(pattern, data[:scan], re.DOTALL)]
            tags[tag] = [*tables, tables[-1]][:samples]
    else:
        tags |= {513: [start], 514: [scan or len(data)]}
    entries, lists = b"", b""
    for tag, values in sorted(tags.items()):
        entries += struct.pack("<HHII", tag, 4, len(values), 500 + len(lists) if values[1:] else values[0])
        lists += struct.pack(f"<{len(values)}I", *values)
    return (b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries).ljust(500, b"\0") + lists.ljust(500, b"\0") + data


def run_length_bmp(pixels):
    header = bytearray(by_pillow(pixels, "BMP")[:1078])
    header[30] = 1
    runs = [np.dstack([np.ones_like(row), row]).tobytes() + b"\0\0" for row in pixels[::-1]]
    return bytes(header) + b"".join(runs) + b"\0\x01"


_FRAME_ENCODERS = {
    uid.JPEGBaseline8Bit: lambda frame, bits: jpeg(frame),
    uid.JPEGExtended12Bit: lambda frame, bits: imagecodecs.jpeg8_encode(frame, 95, bitspersample=12),
    uid.JPEGLosslessSV1: lambda frame, bits: imagecodecs.jpeg8_encode(
        frame.view(f"u{frame.itemsize}"), lossless=True, predictor=1, bitspersample=bits
    ),
    uid.JPEGLSLossless: lambda frame, bits: imagecodecs.jpegls_encode(frame),
    uid.JPEG2000Lossless: lambda frame, bits: imagecodecs.jpeg2k_encode(frame, codecformat="j2k"),
}


def diconde(*frames, syntax=uid.ExplicitVRLittleEndian, marker=True, bits=None, **tags):
    """`tags` go by pydicom's names, such as PatientName for the component."""
    bits = bits or 8 * frames[0].itemsize
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.SOPClassUID, data.SOPInstanceUID = uid.DigitalXRayImageStorageForPresentation, "1.2.3.4"
    colour = "RGB" if frames[0].ndim == 3 else "MONOCHROME2"
    data.set_pixel_data(np.stack(frames) if frames[1:] else frames[0], colour, bits, generate_instance_uid=False)
    if syntax == uid.RLELossless:
        data.compress(syntax, generate_instance_uid=False)
    elif syntax in _FRAME_ENCODERS:
        data.PixelData = encapsulate([bytes(_FRAME_ENCODERS[syntax](frame, bits)) for frame in frames])
        data["PixelData"].VR, data["PixelData"].is_undefined_length = "OB", True
    elif syntax == uid.ExplicitVRBigEndian:
        data.PixelData = np.stack(frames).byteswap().tobytes()
    data.file_meta.TransferSyntaxUID = syntax
    data.update(tags)
    file = io.BytesIO()
    if marker:
        pydicom.dcmwrite(file, data, enforce_file_format=True)
    else:
        del data.file_meta
        pydicom.dcmwrite(file, data, implicit_vr=syntax.is_implicit_VR, little_endian=syntax.is_little_endian)
    return file.getvalue()


# Each takes 8-bit grey pixels, and keeps them up to a factor.
LOSSLESS_FORMS = {
    "png": png,
    "png-16": lambda p: png(deep(p)),
    "png-48": lambda p: png(rgb(deep(p))),
    "png-alpha": lambda p: png(np.dstack([rgb(p), np.full_like(p, 255)])),
    "png-grey-alpha": lambda p: png(np.dstack([deep(p), deep(p[::-1])])),
    "png-interlaced": interlaced_png,
    "png-palette": lambda p: by_pillow(Image.fromarray(p).convert("P"), "PNG"),
    "bmp": lambda p: by_pillow(p, "BMP"),
    "bmp-24": lambda p: cv2.imencode(".bmp", rgb(p))[1].tobytes(),
    "bmp-run-length": run_length_bmp,
    "tiff": tiff,
    "tiff-12-in-16": lambda p: tiff(deep(p, 12)),
    "tiff-12-packed": lambda p: tiff(deep(p, 12), bitspersample=12),
    "tiff-16-big-endian": lambda p: tiff(deep(p), byteorder=">"),
    "tiff-48": lambda p: tiff(rgb(deep(p)), photometric="rgb"),
    "tiff-planar": lambda p: tiff(np.stack([p] * 3), photometric="rgb", planarconfig="separate"),
    "tiff-tiled": lambda p: tiff(deep(p), tile=(64, 64)),
    "tiff-lzw": lambda p: tiff(deep(p), compression="lzw", predictor=True),
    "tiff-lzw-by-libtiff": lambda p: by_pillow(p, "TIFF", compression="tiff_lzw"),
    "tiff-deflate-tiled": lambda p: tiff(p, compression="zlib", tile=(64, 64)),
    "tiff-deflate-long-last-strip": lambda p: tiff_with_long_last_strip(p, compression="zlib"),
    "tiff-packbits": lambda p: tiff(p, compression="packbits"),
    "tiff-zstd": lambda p: tiff(p, compression="zstd"),
    "tiff-white-is-zero": lambda p: tiff(65535 - deep(p), photometric="miniswhite"),
    "tiff-palette": lambda p: tiff(255 - p, colormap=deep(np.tile(np.arange(255, -1, -1), (3, 1)))),
    "tiff-signed": lambda p: tiff(p.astype(np.int16)),
    "bigtiff": lambda p: tiff(deep(p), bigtiff=True),
    "diconde": lambda p: diconde(deep(p, 12), bits=12),
    "diconde-rgb": lambda p: diconde(rgb(p)),
    "diconde-no-marker": lambda p: diconde(deep(p), syntax=uid.ImplicitVRLittleEndian, marker=False),
    "diconde-no-preamble": lambda p: diconde(deep(p))[132:],
    "diconde-big-endian": lambda p: diconde(deep(p, 12), syntax=uid.ExplicitVRBigEndian, marker=False),
    "diconde-monochrome1": lambda p: diconde(
        4095 - deep(p, 12), bits=12, PhotometricInterpretation="MONOCHROME1", PresentationLUTShape="INVERSE"
    ),
    "diconde-deflated": lambda p: diconde(p, syntax=uid.DeflatedExplicitVRLittleEndian),
    "diconde-deflated-padded": lambda p: diconde(
        p, syntax=uid.DeflatedExplicitVRLittleEndian, DataSetTrailingPadding=b"\0\0"
    ),
    "diconde-rle": lambda p: diconde(p, syntax=uid.RLELossless),
    "diconde-jpeg-lossless": lambda p: diconde(deep(p), syntax=uid.JPEGLosslessSV1),
    "diconde-jpeg-ls": lambda p: diconde(deep(p), syntax=uid.JPEGLSLossless),
    "diconde-jpeg-2000": lambda p: diconde(deep(p), syntax=uid.JPEG2000Lossless),
}
LOSSY_FORMS = {
    "jpeg": jpeg,
    "jpeg-colour": lambda p: jpeg(rgb(p)),
    "jpeg-optimised": lambda p: jpeg(rgb(p), optimize=True),
    "jpeg-progressive": lambda p: jpeg(rgb(p), progressive=True),
    "jpeg-restarts": lambda p: jpeg(rgb(p), restart_marker_rows=1),
    "jpeg-spare-bytes": lambda p: padded_jpeg(jpeg(p), b"spare bytes " * 9),
    "jpeg-padded-restarts": lambda p: padded_jpeg(jpeg(rgb(p), restart_marker_rows=1), bytes(11)),
    "tiff-old-jpeg-tags": lambda p: old_style_jpeg_tiff(rgb(p), "tags"),
    "tiff-old-jpeg-header": lambda p: old_style_jpeg_tiff(p, "header"),
    "tiff-old-jpeg-whole": lambda p: old_style_jpeg_tiff(rgb(p), "whole"),
    "tiff-jpeg": lambda p: tiff(rgb(p), compression="jpeg", compressionargs={"level": 95}, tile=(128, 128)),
    "tiff-jpeg-by-libtiff": lambda p: by_pillow(rgb(p), "TIFF", compression="jpeg", quality=95),
    "diconde-jpeg": lambda p: diconde(p, syntax=uid.JPEGBaseline8Bit),
    "diconde-jpeg-12": lambda p: diconde(deep(p, 12), bits=12, syntax=uid.JPEGExtended12Bit),
}
FORMS = LOSSLESS_FORMS | LOSSY_FORMS
