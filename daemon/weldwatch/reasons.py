"""Why a file has no result, a film no joint or a flaw needs a person: each code, and the one place where it is worded.

To add a reason, add a line to `Why`, and call it with the values that its sentence names: `Why.CLIPPED(share=0.2)`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import Enum, unique
from itertools import groupby
from typing import Any


@dataclass(frozen=True, kw_only=True, slots=True)
class Reason:
    """A code with its values. Make one by calling a member of `Why`."""

    code: str
    values: dict[str, int | float | str] = field(hash=False)
    text: str
    page: int | None = None
    """Set in the result of a file that has several pages."""
    strip: int | None = None
    """Set where it is about one of several films in a picture."""


@unique
class Why(Enum):
    """The sentence for each code. A code is its member's name in lower case."""

    # A file that is ignored, or a duplicate
    SPECIAL_FILE = "a system folder, a link loop or a special file"
    SYSTEM_FILE = "a hidden or system file"
    TEMPORARY_FILE = "a temporary file"
    SET_ASIDE = "a picture that is packed, hidden or under a temporary name"
    NOT_AN_IMAGE = "not an image file"
    OTHER_FORM = "another form of {name}"
    EARLIER_NAME = "an earlier name of {path}"
    WRITTEN_AGAIN = "written again with the same bytes"
    SAME_BYTES = "the same bytes as {path}"

    # A file that could not be copied
    EMPTY = "the file is empty"
    GROWING = "the file is still being written"
    TOO_LARGE = "the file is larger than {gib} GiB"
    LOCKED = "it cannot be opened or read: {cause}"
    SHORT_READ = "the share gave {count} of its {size} bytes"
    HELD = "the archive or the database cannot take it yet"
    NOT_TAKEN_IN = "it could not be taken in ({error})"
    REMOVED = "it was removed from the share before it could be copied"
    OVERWRITTEN = "it was overwritten before it could be copied"

    # A job that did not give a result
    MAYBE_INCOMPLETE = "may be incomplete: {cause}"
    COPY_DAMAGED = "its archived copy is missing or damaged"
    DAEMON_DIED = "the daemon died {starts} times while inspecting it"
    FAILED_ONCE = "inspection failed after 1 try: {cause}"
    FAILED_REPEATEDLY = "inspection failed after {tries} tries: {cause}"
    NOT_INSPECTED_AGAIN = "not inspected again: {cause}"

    # The file
    UNREADABLE = "{cause}"
    INSPECTION_FAILED = "the inspection failed ({error})"

    # The picture
    BLACK_END = "one end of the picture is pure black, as after a broken copy; if nothing is missing, save it as PNG"
    TOO_SMALL = "too small or too narrow to show a weld ({width}x{height} px)"
    BLANK = "blank: the picture is one even tone"
    WHITE_OR_BLACK = "over- or underexposed: the picture is nearly all white or black"
    NO_WELD = "no weld found in the picture"
    NO_WELD_OVEREXPOSED = "no weld found in the picture, {share:.0%} of which is overexposed"
    BLURRED = "blurred: the picture is out of focus or shaken; digitize it again"
    FILMS_NOT_PARTED = "the picture may hold another film that could not be told from this one; lay the films apart"
    FILM_ENDS_MEET = "some weld may be hidden where it meets the next film in the picture; lay the films apart"

    # The scale
    BEAD_TOO_NARROW = "too coarse: the bead is only {bead_px:.0f} px wide; digitize it at a higher resolution"
    MAYBE_TOO_COARSE = "too coarse, unless the bead is narrow: it is {bead_px:.0f} px wide; give a scale"
    TOO_COARSE = "too coarse: a pixel is {mm_per_px:g} mm, and cracks need {coarsest} mm or finer"
    UNLIKELY_BEAD = "the scale looks wrong: at {mm_per_px:g} mm a pixel the bead would be {bead_mm:.1f} mm wide"
    UNLIKELY_FILM = "the scale looks wrong: at {mm_per_px:g} mm a pixel the film would be {area_m2:.1f} m²"
    SCALE_DISAGREES = (
        "the scale in use is {in_use:g} mm a pixel, but the film's {source} gives {read:g}: "
        "if the camera has moved, calibrate it again"
    )

    # The weld
    COVERED = "most of the weld is covered by markers or lies off the film"
    STRETCH_COVERED = "a marker covers the weld from pixel ({x1}, {y1}) to ({x2}, {y2})"
    NOT_FOLLOWED = "the bead could not be followed from pixel ({x1}, {y1}) to ({x2}, {y2})"
    SMALL_PIPE = "the weld runs round a small pipe, and cannot be judged where it crosses the walls"
    CLIPPED = "over- or underexposed: {share:.0%} of the bead is pure white or black"
    POLARITY_UNSURE = "cannot tell whether the weld is light or dark, so its polarity must be set"

    # A film that may not show the weld that it is filed under
    IDENTITY_CONFLICT = "it is filed under {filed}, but its lead letters say {read}"
    SAME_WELD = "it shows the same weld as a film of {joints}"
    REPAIR_OF_ANOTHER_WELD = "it is filed as a repair, but its bead is not that of the earlier film of this stretch"
    NOT_REPAIRED = "it is filed as a repair, but its bead is unchanged: it may be the earlier film, scanned again"

    # The IQI
    NO_WIRE_SEEN = "no IQI wire can be seen"
    WIRE_NOT_SEEN = "the thinnest IQI wire seen is {seen}, but {table} asks for {required}"

    # A film with no row in the weld log
    FITS_NO_PATTERN = "its path fits no naming pattern"
    NAMES_NO_JOINT = "its name starts with no logged joint"
    LETTERING_UNCLEAR = "neither its name nor what was read of its lead letters is a logged joint"
    LETTERED_UNLOGGED = "its lead letters say {read}, which is not in the weld log"
    AMONG_OTHER_JOINTS = "its picture holds films of several joints, and its own lead letters were not read"
    JOINT_NOT_LOGGED = "its joint is not in the weld log"
    SEVERAL_JOINTS = "it fits several joints: {joints}"
    OTHER_LINE = "it is in the folder {folder}, but the weld log has its joint only as {weld}"

    # Advice that cannot be given
    NO_CODE = "no code"
    NO_TABLE = "no table for {code}"
    NO_THICKNESS = "no thickness"
    NO_SCALE = "no scale"

    # Advice that a person must give
    NEAR_LIMIT = "near the limit"
    NO_RULE = "{code} has none for this flaw"
    NO_NAME = "no limit can clear what has no name"
    NOT_MEASURABLE = "not measurable on the picture"
    TABLE_ASKS = "{question}"
    CUT_OFF = "it runs to the end of the picture, so it may be longer"
    ONLY_A_BOX = "a box only bounds a flaw's size, so redraw it"
    MAYBE_CLUSTER = "if it is a pore, it may form a cluster with its neighbours"
    WITH_OTHER_FILMS = "up to {total:g} {unit} with the joint's other films"
    TOO_MANY_FILMS = "the joint has too many films to add up"
    NO_WELD_LENGTH = "the weld's length is not logged"
    NO_WELD_WIDTH = "the weld's width is not logged, so {assumed_mm:g} mm stands in"

    # What has come down as words alone, such as a record of version 0.1.0
    SENTENCE = "{sentence}"

    @property
    def code(self) -> str:
        return self.name.lower()

    def __call__(self, **values: float | str) -> Reason:
        # NumPy's numbers would not go into JSON.
        plain = {name: value.item() if hasattr(value, "item") else value for name, value in values.items()}
        return Reason(code=self.code, values=plain, text=self.value.format(**plain))


DOUBTS_OF_WELD = (Why.IDENTITY_CONFLICT, Why.SAME_WELD, Why.REPAIR_OF_ANOTHER_WELD, Why.NOT_REPAIRED)
"""A film with one of these may not show the weld that it is filed under. No reshoot mends that."""


def in_words(reasons: Iterable[Reason], between: str = "; ") -> str | None:
    """One sentence for them all, or None if there are none."""
    return (
        between.join(
            (f"page {page}: " if page else "")
            + (f"film {strip}: " if strip else "")
            + between.join(reason.text for reason in own)
            for (page, strip), own in groupby(reasons, key=lambda reason: (reason.page, reason.strip))
        )
        or None
    )


def some_of(names: Iterable[str], most: int = 4) -> str:
    """A list for a sentence."""
    ordered = sorted(names)
    return ", ".join(ordered[:most]) + (", ..." if len(ordered) > most else "")


def write_reasons(*reasons: Reason | None) -> list[dict[str, Any]] | None:
    """Reasons as JSON, or None if there are none."""
    return [asdict(reason) for reason in reasons if reason] or None


def read_reasons(stored: Iterable[Mapping[str, Any]] | None, sentence: str | None = None) -> tuple[Reason, ...]:
    """Reasons from their JSON, in today's words. `sentence` stands in where a record has no codes."""
    if not stored:
        return (Why.SENTENCE(sentence=sentence),) if sentence else ()
    return tuple(map(_reworded, stored))


def _reworded(stored: Mapping[str, Any]) -> Reason:
    try:
        return replace(Why[stored["code"].upper()](**stored["values"]), page=stored["page"], strip=stored.get("strip"))
    except (KeyError, ValueError):
        # The code has gone or takes other values by now, so it keeps the words that it was stored with.
        return Reason(**stored)
