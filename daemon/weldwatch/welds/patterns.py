"""Matches naming patterns, which say where in a film's path its joint stands."""

import re
from functools import cache
from pathlib import PurePosixPath

FIELDS = ("project", "line", "joint", "segment", "repair", "reshoot")
# What cameras, phones and scanners call their files and folders. None of it names a joint.
_DEVICE_NAME = re.compile(
    r"(?:_?(?:IMG|MG|DSC[A-Z]?|PXL|DJI|GOPR|PICT|CIMG|IMGP|SAM|WIN|image|photo|scan|untitled|screenshot|whatsapp image)"
    r"(?:[\W_]*E?\d.*)?|P\d{7}|20\d{6}_\d{6}.*|DCIM|\d{3}(?:CANON|NIKON|MSDCF|APPLE|OLYMP|_PANA|_FUJI))",
    re.IGNORECASE,
)


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compiles a template such as {line}/{joint}_*, or a regular expression with named groups."""
    try:
        compiled = re.compile(pattern if "(?P<" in pattern else _as_expression(pattern), re.IGNORECASE)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a pattern: {error.msg}") from None
    if unknown := [name for name in compiled.groupindex if name not in FIELDS]:
        raise ValueError(f"{pattern!r} has the field {unknown[0]!r}: choose from {', '.join(FIELDS)}")
    if "joint" not in compiled.groupindex:
        raise ValueError(f"{pattern!r} names no joint: write it as {{line}}/{{joint}}_{{segment}}")
    return compiled


def read_path(patterns: tuple[str, ...], relative_path: str) -> dict[str, str] | None:
    """Returns the fields of the first pattern that fits, with or without the file's extension."""
    bare = relative_path.removesuffix(PurePosixPath(relative_path).suffix)
    for pattern in patterns:
        for text in (bare, relative_path):
            found = compile_pattern(pattern).search(text)
            if found and (found["joint"] or "").strip() and not _names_by_device(found, bare):
                return {name: value.strip() for name, value in found.groupdict().items() if value}
    return None


def _names_by_device(found: re.Match[str], path: str) -> bool:
    """Whether the joint was cut from a file's or a folder's name that a camera gave."""
    return _DEVICE_NAME.fullmatch(path.split("/")[path.count("/", 0, found.start("joint"))]) is not None


def _as_expression(template: str) -> str:
    first, *pieces = re.split(r"(\{\w*\}|\*)", template.replace("\\", "/").strip("/"))
    steps = []
    for slot, literal in zip(pieces[::2], pieces[1::2], strict=True):
        steps.append(("[^/]*?" if slot == "*" else f"(?P<{slot[1:-1]}>[^/]+?)") + re.escape(literal))
    # Atomic groups keep the search quick on a long name that does not fit.
    return rf"(?:^|/){re.escape(first)}{''.join(f'(?>{step})' for step in steps[:-1])}{''.join(steps[-1:])}\Z"
