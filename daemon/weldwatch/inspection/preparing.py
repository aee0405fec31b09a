"""What is known of a page before any flaw is looked for: its films, their lead, and the scale."""

from dataclasses import dataclass, replace

from weldwatch.domain import FilmHints, Scale
from weldwatch.imaging.arrays import Pixels
from weldwatch.imaging.decode import DecodedPage
from weldwatch.imaging.relief import tame_burnt_in_text
from weldwatch.inspection import quality
from weldwatch.inspection.panels import locate_each_film
from weldwatch.inspection.scale import known_scale, scale_doubts, working_scale
from weldwatch.inspection.seam import Seam
from weldwatch.inspection.strip import Strip
from weldwatch.models.runtime import Networks
from weldwatch.reading.reader import Reader, Reading
from weldwatch.reasons import Reason, Why


@dataclass(frozen=True, kw_only=True)
class PreparedPage:
    pixels: Pixels
    strips: list[Strip]
    reading: Reading
    scale: Scale | None
    """It gives the sizes."""
    faults: list[Reason]
    """Those of the whole page."""

    def working_scale(self, strip: Strip) -> float:
        """It steers the resampling. What is found must not hang on a setting that the film's own lead contradicts."""
        return working_scale(self.reading.scale or self.scale, strip)

    def seam(self, strip: Strip) -> Seam | Reason:
        """A strip's seam, or why it cannot be cut out at its scale."""
        mm_per_px = self.working_scale(strip)
        return quality.scale_fault(strip, self.scale, mm_per_px) or Seam.cut(self.pixels, strip, mm_per_px)

    def least_relevant_mm(self, limit_mm: float) -> float:
        """Where two scales disagree, a pore is too small to matter only if it is so by both."""
        if self.scale and self.reading.scale and scale_doubts(self.scale, self.reading.scale):
            return limit_mm * min(self.scale.mm_per_px / self.reading.scale.mm_per_px, 1)
        return limit_mm


def prepare(decoded: DecodedPage, hints: FilmHints, networks: Networks, reader: Reader) -> PreparedPage:
    pixels = tame_burnt_in_text(decoded.pixels)
    fault = quality.frame_fault(pixels)
    strips = [] if fault else locate_each_film(pixels, networks, hints.polarity)
    given = known_scale(hints, decoded.mm_per_px, strips)
    reading = reader.read(pixels, strips, replace(hints, scale=given))
    faults = [] if strips else [fault or quality.why_no_weld(pixels)]
    faults += scale_doubts(given, reading.scale)
    if decoded.may_be_partial:
        faults.append(Why.BLACK_END())
    return PreparedPage(pixels=pixels, strips=strips, reading=reading, scale=given or reading.scale, faults=faults)
