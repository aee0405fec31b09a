"""The seams of a reviewed page, each with the verdicts on it, and copies of them with virtual flaws."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Mask
from weldwatch.imaging.decode import read_pages
from weldwatch.inspection.seam import Seam
from weldwatch.models.runtime import Networks
from weldwatch.reading.reader import Reader
from weldwatch.simulator.randomness import between
from weldwatch.store.reviewed_films import ReviewedIndication
from weldwatch.training.gauging import gauge_of
from weldwatch.training.planting import Gauge, Host, Order, Planted, hosts_in, orders, plant
from weldwatch.training.review_truth import known_to_be_sound
from weldwatch.training.reviews import ReviewedPage

# What is fainter than this looks like the bead's own mottling, and would teach a network to call that.
_CONTRASTS = (0.85, 2.5)
_PORE_OF_ONE_WIRE_MM, _TUNGSTEN_TIMES = 1.2, 3


@dataclass(frozen=True)
class LabSeam:
    page: ReviewedPage
    host: Host

    @cached_property
    def indications(self) -> list[ReviewedIndication]:
        film = self.host.seam.strip.film_corners.astype(np.float32)
        return [each for each in self.page.indications if cv2.pointPolygonTest(film, each.box.centre, False) >= 0]

    @cached_property
    def sound(self) -> Mask:
        return known_to_be_sound(self.host.seam, self.page)

    @cached_property
    def _gauge(self) -> Gauge:
        return gauge_of(self.host)

    def with_virtual_flaws(self, rng: Generator) -> tuple[Seam, list[Planted]]:
        """Only a film that was accepted takes any."""
        host = self.host
        if not self.sound.any():
            return host.seam, []
        pixels, keep_off = host.seam.original.copy(), [*self.page.flags, *(each.box for each in self.page.indications)]
        gauge = replace(self._gauge, unsharpness_mm=self._gauge.unsharpness_mm * between(rng, 0.7, 1.3))
        wanted = map(_as_deep_as_real, orders(rng, lambda: between(rng, *_CONTRASTS)))
        planted = plant(rng, pixels, host, gauge, wanted, keep_off)
        return Seam.cut(pixels, host.seam.strip, host.mm_per_px), planted


def lab_seams(page: ReviewedPage, networks: Networks, reader: Reader) -> list[LabSeam]:
    (decoded,) = read_pages(page.original, only=page.number)
    return [LabSeam(page, host) for host in hosts_in(decoded, page.hints, networks, reader)]


def _as_deep_as_real(order: Order) -> Order:
    """A wide, shallow spot is a dent and a faint, light one is dust. Neither must be taught as a flaw."""
    deeper = {Kind.PORE: max(order.size_mm / _PORE_OF_ONE_WIRE_MM, 1), Kind.TUNGSTEN: _TUNGSTEN_TIMES}
    return replace(order, times=order.times * deeper.get(order.kind, 1))
