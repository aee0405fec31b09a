"""What the history queries return. Times are in UTC."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from math import floor
from typing import Generic, NamedTuple, TypeVar

from weldwatch.assessment.advice import Advice, Ruling
from weldwatch.assessment.seriousness import Seriousness, seriousness
from weldwatch.domain import Box, Disposition, Drawing, FileState, FlawName, Form, Kind, ReviewState, Shape, Status
from weldwatch.reasons import Reason

RowT = TypeVar("RowT")


@dataclass(frozen=True, kw_only=True, slots=True)
class FilmRow:
    """A file seen on a share, with its current result."""

    id: int
    source: str
    path: str
    relative_path: str
    sha256: str | None
    state: FileState
    duplicate_of: int | None
    part: int | None
    """Which of its picture's films it is, where there are several. Each has a row."""
    part_of: int | None
    """The ID of the first of them, in the rows of the others."""
    backlog: bool
    digitized_at: datetime
    first_seen_at: datetime

    status: Status | None
    """The machine's, but suspect also where a small pore is over its limit or a person found a flaw."""
    machine_status: Status | None
    reason: str | None
    """Why it has no result, or was not evaluated in full."""
    reasons: tuple[Reason, ...]
    """The checks that it fails, as codes."""
    inspection_id: int | None
    inspected_at: datetime | None
    model_name: str | None
    pictures_key: str | None
    mm_per_px: float | None
    scale_source: str | None
    """A `ScaleSource`, or "person"."""
    seam_length_mm: float | None

    project: str | None
    line: str | None
    joint: str | None
    segment: str | None
    exposure: str | None
    """R1, RS, RW1RS1 and so on. None for the first exposure of the original weld."""
    is_repair: bool
    """Shows a repair or a re-weld."""
    is_reshoot: bool
    identified_by: str | None
    """person, pattern, diconde, name or lettering."""
    identity_conflict: str | None
    """The joint that its lead letters spell, where it is filed under another."""
    lettering: tuple[str, ...]
    belt_from: float | None
    belt_to: float | None
    """Its stretch of the number belt. Across 0, the end is the smaller number."""
    same_weld_as: tuple[int, ...]
    """The films that show its bead, and are not known to be of its joint."""
    rescan_of: int | None
    """The film of the same joint and exposure that shows all that this does."""
    unmatched: str | None
    """Why it has no row in the weld log."""
    welders: tuple[str, ...]
    welded_on: date | None
    """From the weld log. For a repair's film it is the repair's date, if that is logged."""
    thickness_mm: float | None

    code: str | None
    code_version: str | None
    code_verified: bool | None
    advice: Advice | None
    """The worst among its indications."""
    advice_kind: Kind | None
    """The class that `advice` is about, which need not be `worst_kind`."""
    no_advice: str | None
    """What is missing for advice."""
    worst_kind: Kind | None
    worst_kind_advice: Advice | None
    """The worst among the indications of that class."""
    worst_kind_confirmed: bool
    """A person has confirmed one of them."""
    urgency: int | None
    """0 is the most urgent. None with no relevant indication that has not been dismissed."""
    indications: int
    unreviewed: int
    """Relevant indications that wait for a person."""
    disputed: int
    """Those of them on which the two opinions differ."""
    confirmed: int
    exceeding: int

    disposition: Disposition | None
    disposition_by: str | None
    disposition_at: datetime | None
    decided: bool
    """It has a disposition, and has not returned to the queue since."""
    proposed_by: str | None
    """Whose acceptance waits for a second person."""


class Crop(NamedTuple):
    """Where a close view lies in the archive."""

    key: str
    number: int


DRAWN_CROP_NUMBER = 1
"""A drawn flaw's crop is alone under its key."""


@dataclass(frozen=True, kw_only=True, slots=True)
class IndicationRow:
    """An indication of a film's current inspection, as it stands after review."""

    id: int
    film: FilmRow
    number: int
    page: int
    kind: Kind
    """A person's name for it, if one was given."""
    machine_kind: Kind | None
    """None for a flaw that only a person found."""
    other_kind: Kind | None
    """The second name that it goes by until a person decides."""
    disputed: bool
    first_kind: Kind | None
    second_kind: Kind | None
    """The two names of a flaw on which the networks differ. Both are None unless `disputed`."""
    iso_6520: str
    confidence: float
    relevant: bool
    """Also true of a small pore that is over its limit, and of whatever a person confirmed."""
    box: Box
    drawing: Drawing | None
    """Set where the outline and the size are a person's. It holds the machine's sizes."""
    crop: Crop | None
    length_px: float
    width_px: float
    along_px: float
    mm_per_px: float | None
    length_mm: float | None
    width_mm: float | None
    area_mm2: float | None
    largest_pore_mm: float | None
    along_mm: float | None
    across_mm: float | None
    belt_from: float | None
    belt_to: float | None
    shape: Shape | None
    ruling: Ruling | None
    """The rule that decides the advice. None if dismissed, or if the film has `no_advice`."""
    review: ReviewState
    reviewed_by: str | None
    reviewed_at: datetime | None

    @property
    def advice(self) -> Advice | None:
        return self.ruling.advice if self.ruling else None

    @property
    def label(self) -> str:
        """Its name in words, such as "pore cluster"."""
        return FlawName(self.kind, self.iso_6520).label

    @property
    def drawn_as(self) -> Form | None:
        return self.drawing.form if self.drawing else None

    @property
    def machine_length_mm(self) -> float | None:
        """Of the machine's indications together that a person's drawing replaced."""
        return machine_length_mm(self.drawing, self.mm_per_px)

    @property
    def is_box(self) -> bool:
        """Its length and width are only those of a box around it."""
        return self.drawn_as is Form.BOX

    @property
    def drawn(self) -> bool:
        return self.machine_kind is None

    @property
    def seriousness(self) -> Seriousness:
        return seriousness(self.kind, self.other_kind, self.advice)


def in_mm(pixels: Iterable[float | None], scales: Iterable[float | None]) -> list[float | None]:
    """Each size by its scale, to two decimals. `round(size, 2)` is slow, and needed only near a tie."""
    return [
        None
        if px is None or scale is None
        else whole / 100
        if -0.499 < (exact := px * scale * 100) - (whole := floor(exact + 0.5)) < 0.499
        else round(px * scale, 2)
        for px, scale in zip(pixels, scales, strict=True)
    ]


def machine_length_mm(drawing: Drawing | None, mm_per_px: float | None) -> float | None:
    if drawing and drawing.machine and mm_per_px:
        return round(sum(each.length_px for each in drawing.machine) * mm_per_px, 2)
    return None


@dataclass(frozen=True, kw_only=True)
class ResultPage(Generic[RowT]):
    rows: list[RowT]
    next: str | None
    """Pass it as `after` for the following page. None on the last."""


@dataclass(frozen=True, kw_only=True)
class GroupRow:
    """Counts of the indications that match a filter, and of the films that hold them."""

    group: str | None
    indications: int
    films: int
    confirmed: int
    exceeding: int
