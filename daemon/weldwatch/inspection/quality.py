"""Reasons why a picture cannot show that a weld is sound, in a lab's words."""

from weldwatch.domain import Scale
from weldwatch.imaging.arrays import Pixels
from weldwatch.inspection.locate import Strip
from weldwatch.inspection.seam import Seam

NO_WELD = "no weld found in the picture"


def frame_fault(pixels: Pixels) -> str | None:
    return None


def scale_fault(strip: Strip, scale: Scale | None) -> str | None:
    return None


def seam_fault(seam: Seam) -> str | None:
    return None
