"""Tells a file's format from its first bytes."""

import re

HEAD_BYTES = 1024

# By the module that reads each. DICONDE comes first, since its preamble may be a TIFF header.
_READABLE = {
    # Without its marker, a file starts with its first tag.
    "diconde": rb".{128}DICM|[\x02\x08]\0[\0-\x18]\0|\0\x08\0[\0-\x18]",
    "jpeg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG",
    "bmp": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "raw": rb"II\*\0.{4}CR|.{4}ftypcrx |IIR[OS]|MMOR|IIU\0|FUJIFILMCCD-RAW",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "heic": rb".{4}ftyp(hei[cxms]|hev[cx]|mif1)",
    "pdf": rb"(\xef\xbb\xbf)?\s*%PDF-",
}
_OTHER_PICTURES = rb"GIF8[79]a|RIFF.{4}WEBP|.{4}ftypavi[fs]|\0\0\0\x0c(jP  |JXL )|\xff\x4f\xff\x51|\xff\x0a"


def format_of(head: bytes) -> str | None:
    return next((name for name, signature in _READABLE.items() if re.match(signature, head, re.DOTALL)), None)


def is_picture(head: bytes) -> bool:
    """Whether the file may hold a picture, also in a format that cannot be read."""
    return bool(format_of(head) or re.match(_OTHER_PICTURES, head, re.DOTALL))
