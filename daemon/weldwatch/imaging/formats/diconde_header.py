"""What a DICONDE file says of its weld and its scale."""

import math
import warnings
from typing import BinaryIO

import pydicom
from pydicom.dataset import Dataset
from pydicom.multival import MultiValue

from weldwatch.domain import FilmTags

# Programs that know no spacing write 1.
_PLAUSIBLE_MM_PER_PX = (0.002, 0.999)


def read_header(file: BinaryIO) -> Dataset:
    with warnings.catch_warnings(action="ignore"):
        return pydicom.dcmread(file, force=True, stop_before_pixels=True)


def film_tags(header: Dataset) -> FilmTags:
    # DICONDE keeps the component where medical files keep the patient.
    return FilmTags(
        component=" ".join(" ".join(_texts(header, "PatientName")).replace("^", " ").split()) or None,
        component_id=" ".join(_texts(header, "PatientID")) or None,
        welders=tuple(dict.fromkeys(_texts(header, "ComponentWelderIDs"))),
        # Of two walls, the thinner sets the stricter limits.
        thickness_mm=min(_numbers(header, "MaterialThickness"), default=None),
        repair=" ".join(_texts(header, "RepairID")) or None,
    )


def scale_at_weld(header: Dataset) -> float | None:
    """Spacing at the detector counts only together with the magnification."""
    stated = _spacing(header, "PixelSpacing") or _spacing(_shared_measures(header), "PixelSpacing")
    at_detector = _spacing(header, "ImagerPixelSpacing")
    on_film = _spacing(header, "NominalScannedPixelSpacing")
    magnification = _magnification(header)
    if stated and stated not in (at_detector, on_film):
        scale = stated
    elif magnification and (measured := stated or at_detector or on_film):
        scale = measured / magnification
    else:
        scale = stated or on_film or 0
    return scale if _PLAUSIBLE_MM_PER_PX[0] <= scale <= _PLAUSIBLE_MM_PER_PX[1] else None


def _shared_measures(header: Dataset) -> Dataset:
    """Where files of several frames keep their spacing."""
    for name in ("SharedFunctionalGroupsSequence", "PixelMeasuresSequence"):
        header = (header.get(name) or [Dataset()])[0]
    return header


def _magnification(header: Dataset) -> float | None:
    if factor := _numbers(header, "EstimatedRadiographicMagnificationFactor"):
        return factor[0]
    to_detector = _numbers(header, "DistanceSourceToDetector")
    to_weld = _numbers(header, "DistanceSourceToPatient")
    return to_detector[0] / to_weld[0] if to_detector and to_weld else None


def _spacing(header: Dataset, name: str) -> float | None:
    """None for pixels that are not square, since no one scale is right for them."""
    values = _numbers(header, name)
    return values[0] if values and math.isclose(values[0], values[-1], rel_tol=0.01) else None


def _numbers(header: Dataset, name: str) -> list[float]:
    try:
        values = [float(text.replace(",", ".")) for text in _texts(header, name)]
    except ValueError:
        return []
    return [value for value in values if 0 < value < math.inf]


def _texts(header: Dataset, name: str) -> list[str]:
    """A malformed tag is no reason to refuse the picture."""
    try:
        with warnings.catch_warnings(action="ignore"):
            value = header.get(name)
    except ValueError:
        return []
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    values = value if isinstance(value, MultiValue) else [] if value is None else [value]
    return [text for each in values if (text := str(each).replace("\0", "").strip())]
