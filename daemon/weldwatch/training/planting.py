"""Lays virtual flaws into the welds of a real film."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.domain import Box, FilmHints, Iqi, Kind
from weldwatch.imaging.arrays import Floats, Pixels
from weldwatch.imaging.decode import DecodedPage
from weldwatch.imaging.view import View
from weldwatch.inspection.preparing import prepare
from weldwatch.inspection.seam import Seam
from weldwatch.inspection.tracking import Track
from weldwatch.models.runtime import Networks
from weldwatch.reading.reader import Reader
from weldwatch.simulator.randomness import between
from weldwatch.simulator.virtual import SHADOW_MM_PER_PX, Shadow, shadow_of


class Range(NamedTuple):
    """How flaws of one kind are planted."""

    least_mm: float
    most_mm: float
    wires: float
    """Its contrast, in plainly visible wires. A hole through the weld is many wires deep."""
    share: int


RANGES = {
    Kind.CRACK: Range(1, 20, 1, 3),
    Kind.LACK_OF_FUSION: Range(2, 25, 1, 1),
    Kind.LACK_OF_PENETRATION: Range(2, 25, 1, 1),
    Kind.BURN_THROUGH: Range(2, 12, 8, 1),
    Kind.UNDERFILL: Range(4, 30, 8, 1),
    Kind.SLAG: Range(1, 15, 2, 1),
    Kind.UNDERCUT: Range(2, 25, 2, 1),
    Kind.ROOT_CONCAVITY: Range(4, 30, 4, 1),
    Kind.TUNGSTEN: Range(0.4, 4, 4, 1),
    Kind.PORE: Range(0.3, 4, 1, 3),
}
# Nearer than these, two flaws would be joined into one, or a call on one be credited to the other.
_GAP_MM, _CLEAR_MM = (9.0, 14.0), 2.5
_STEP_MM, _SEARCHED_MM = 3.0, 20.0
_MOSTLY = 0.9


@dataclass(frozen=True)
class Order:
    kind: Kind
    size_mm: float
    times: float
    """Its contrast, as a multiple of its kind's usual one."""


@dataclass(frozen=True, kw_only=True)
class Gauge:
    """What a plainly visible wire looks like on a film."""

    grains: float
    unsharpness_mm: float
    """The standard deviation of the film's blur."""
    wire: str | None = None
    """None where no wire was measured."""


@dataclass(frozen=True, kw_only=True)
class Planted:
    kind: Kind
    size_mm: float
    """Its greatest extent on the film."""
    times: float
    box: Box
    outlines: tuple[Floats, ...]
    """In the original's pixels."""


@dataclass(frozen=True)
class Host:
    """A seam that can take flaws."""

    seam: Seam
    mm_per_px: float
    iqis: tuple[Iqi, ...]
    """Those of the whole page."""

    def course(self, track: Track) -> Floats:
        """A bead's middle in the original, wherever there is metal."""
        columns = np.flatnonzero(track.on_metal)
        return self.seam.strip.view.to_source(np.column_stack([columns, track.centre[columns]]))

    def at(self, values: Floats, points: Floats) -> Floats:
        """A map of the seam's view at points of the original. It is 0 beyond the view."""
        x, y = self.seam.view.from_source(points).round().astype(int).T
        within = (x >= 0) & (x < values.shape[1]) & (y >= 0) & (y < len(values))
        return np.where(within, values[y * within, x * within], 0)


def hosts_in(decoded: DecodedPage, hints: FilmHints, networks: Networks, reader: Reader) -> list[Host]:
    """The seams of a page, as an inspection cuts them out."""
    page = prepare(decoded, hints, networks, reader)
    seams = (seam for seam in map(page.seam, page.strips) if isinstance(seam, Seam))
    return [Host(seam, page.working_scale(seam.strip), page.reading.iqis) for seam in seams]


def orders(rng: Generator, times: Callable[[], float], kinds: Iterable[Kind] = RANGES) -> Iterator[Order]:
    """Flaws without end, of each kind in turn, with sizes even in the logarithm."""
    lot = [kind for kind in kinds for _ in range(RANGES[kind].share)]
    while True:
        for kind in (lot[index] for index in rng.permutation(len(lot))):
            yield Order(kind, between(rng, RANGES[kind].least_mm, RANGES[kind].most_mm), times())


def plant(
    rng: Generator, pixels: Pixels, host: Host, gauge: Gauge, wanted: Iterator[Order], keep_off: Sequence[Box]
) -> list[Planted]:
    """Plants flaws from one end of each bead to the other, clear of the boxes in `keep_off`. It changes `pixels`."""
    planted: list[Planted] = []
    for track in host.seam.strip.tracks:
        course = host.course(track)
        mm = np.r_[0, np.cumsum(np.hypot(*np.diff(course, axis=0).T))] * host.mm_per_px
        bead_mm = track.usual_width * host.seam.strip.view.step * host.mm_per_px
        start = rng.uniform(0.3, 1) * _GAP_MM[1]
        while start < mm[-1]:
            order = next(wanted)
            shadow = shadow_of(rng, order.kind, order.size_mm, bead_mm, gauge.unsharpness_mm)
            half = shadow.darkness.shape[1] * SHADOW_MM_PER_PX / 2
            taken = [*keep_off, *(each.box for each in planted)]
            places = (
                (middle, _view_at(course, mm, middle, shadow, host.mm_per_px))
                for middle in np.arange(
                    start + half, min(start + half + _SEARCHED_MM, mm[-1] - half), _STEP_MM
                ).tolist()
            )
            middle, view = next((each for each in places if _is_free(host, each[1], shadow, taken)), (0, None))
            if view:
                planted.append(_lay(rng, pixels, host, view, shadow, order, gauge))
            start = (middle + half if view else start) + rng.uniform(*_GAP_MM)
    return planted


def _view_at(course: Floats, mm: Floats, middle: float, shadow: Shadow, mm_per_px: float) -> View:
    before, centre, after = np.column_stack([np.interp(middle + np.array([-8, 0, 8]), mm, axis) for axis in course.T])
    angle = float(np.arctan2(*(after - before)[::-1]))
    aside = shadow.across / mm_per_px * np.array([-np.sin(angle), np.cos(angle)])
    return View.centred(centre + aside, SHADOW_MM_PER_PX / mm_per_px, angle, *shadow.darkness.shape[::-1])


def _is_free(host: Host, view: View, shadow: Shadow, taken: Sequence[Box]) -> bool:
    (left, top), (right, bottom) = view.corners.min(axis=0), view.corners.max(axis=0)
    clear, (height, width) = _CLEAR_MM / host.mm_per_px, host.seam.original.shape
    if min(left, top) < 0 or right > width - 1 or bottom > height - 1:
        return False
    if any(left - w - clear < x < right + clear and top - h - clear < y < bottom + clear for x, y, w, h in taken):
        return False
    return bool(host.at(host.seam.inspected, _points(view, shadow)).mean() > _MOSTLY)


def _points(view: View, shadow: Shadow) -> Floats:
    return view.to_source(np.argwhere(shadow.outline)[:, ::-1])


def _lay(rng: Generator, pixels: Pixels, host: Host, view: View, shadow: Shadow, order: Order, gauge: Gauge) -> Planted:
    """Contrast goes by the grain at the spot, since a film's tone curve stretches both alike."""
    strip, points = host.seam.strip, _points(view, shadow)
    grain = float(np.median(host.at(host.seam.grain, points))) * (strip.white - strip.black) / 255
    x, y, width, height = cv2.boundingRect(view.corners.round().astype(np.int32))
    darkness = View((x, y), 1, 0, width, height).carry(shadow.darkness, view)
    patch = pixels[y : y + height, x : x + width]
    darkness *= order.times * RANGES[order.kind].wires * gauge.grains * grain
    # Rounding by chance keeps a flaw's faint flanks, which are less than one grey level deep.
    patch[:] = np.floor(patch - darkness + rng.random(patch.shape)).clip(0, np.iinfo(pixels.dtype).max)
    rims = cv2.findContours(shadow.outline.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return Planted(
        kind=order.kind,
        size_mm=round(shadow.size, 2),
        times=order.times,
        box=Box(*cv2.boundingRect(points.round().astype(np.int32))),
        outlines=tuple(view.to_source(rim[:, 0]) for rim in rims),
    )
