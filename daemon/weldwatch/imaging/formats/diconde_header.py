"""Reads what a DICONDE file says of its weld, its scale and its grey levels."""

import math
import warnings
from typing import BinaryIO

import numpy as np
import pydicom
from pydicom.dataset import Dataset, FileDataset
from pydicom.multival import MultiValue

from weldwatch.domain import FilmTags
from weldwatch.imaging.formats.geometry import Spacing

# Programs that know no spacing write 1.
_PLAUSIBLE_MM_PER_PX = (0.002, 0.999)
# By the tag Modality. A weld can show in these too, but its flaws look quite different.
_OTHER_METHODS = {"US": "an ultrasonic scan", "EC": "an eddy-current scan", "TG": "a thermogram", "MR": "an MRI scan"}


def read_dataset(file: BinaryIO, *, pixels: bool) -> FileDataset:
    file.seek(0)
    with warnings.catch_warnings(action="ignore"):
        return pydicom.dcmread(file, force=True, stop_before_pixels=not pixels)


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


def other_method(header: Dataset) -> str | None:
    """What the picture is, if the file says that it was not made with X-rays or gamma rays."""
    return _OTHER_METHODS.get("".join(_texts(header, "Modality")))


def is_inverted(header: Dataset) -> bool:
    """Tells whether a viewer shows higher stored values darker. Each step towards the screen can invert them."""
    # INVERSE restates MONOCHROME1. It is not a second inversion.
    shown = header.get("PhotometricInterpretation") == "MONOCHROME1" or header.get("PresentationLUTShape") == "INVERSE"
    rescaling = _shared_tags(header, "PixelValueTransformationSequence") or header
    slope_falls = any(text.startswith("-") for text in _texts(rescaling, "RescaleSlope"))
    tables = (header.get(name) for name in ("ModalityLUTSequence", "VOILUTSequence"))
    return bool((shown + slope_falls + sum(_table_inverts(table[0]) for table in tables if table)) % 2)


def spacing_and_scale(header: Dataset) -> tuple[Spacing | None, float | None]:
    """Returns the pixels' proportions, and millimetres at the weld for the finer of their sides."""
    stated = _spacing(header, "PixelSpacing") or _spacing(_shared_tags(header, "PixelMeasuresSequence"), "PixelSpacing")
    at_detector = _spacing(header, "ImagerPixelSpacing")
    on_film = _spacing(header, "NominalScannedPixelSpacing")
    spacing = stated or at_detector or on_film
    if not spacing:
        return _spacing(header, "PixelAspectRatio"), None
    # By the standard, a spacing that only repeats the detector's or the scanner's has not been calibrated.
    if stated and (header.get("PixelSpacingCalibrationType") or not _repeats(stated, at_detector, on_film)):
        scale = min(spacing)
    elif magnification := _magnification(header):
        scale = min(spacing) / magnification
    else:
        # Film lies against the weld. A detector can stand anywhere behind it.
        scale = min(on_film) if on_film else 0
    return spacing, scale if _PLAUSIBLE_MM_PER_PX[0] <= scale <= _PLAUSIBLE_MM_PER_PX[1] else None


def _repeats(stated: Spacing, *others: Spacing | None) -> bool:
    return any(other and np.allclose(stated, other, rtol=1e-4) for other in others)


def _table_inverts(table: Dataset) -> bool:
    entries = table.get("LUTData")
    if isinstance(entries, bytes):
        # Entries of 8 bits may be packed two to a word.
        width = 1 if len(entries) == table.LUTDescriptor[0] else 2
        entries = np.frombuffer(entries, f"{'>' if table.original_encoding[1] is False else '<'}u{width}")
    return np.size(entries) > 1 and bool(entries[0] > entries[-1])


def _shared_tags(header: Dataset, group: str) -> Dataset:
    """Finds the tags that a file of several frames keeps once for all of them."""
    for name in ("SharedFunctionalGroupsSequence", group):
        header = (header.get(name) or [Dataset()])[0]
    return header


def _magnification(header: Dataset) -> float | None:
    """Reads the magnification. A factor under 1 is a mistake, since a shadow is never smaller than its object."""
    factors = _numbers(header, "EstimatedRadiographicMagnificationFactor")
    distances = _numbers(header, "DistanceSourceToDetector"), _numbers(header, "DistanceSourceToPatient")
    factors += [to_detector / to_weld for to_detector, to_weld in zip(*distances, strict=False)]
    return next((factor for factor in factors if factor >= 1), None)


def _spacing(header: Dataset, name: str) -> Spacing | None:
    values = _numbers(header, name)
    return Spacing(down=values[0], across=values[-1]) if values else None


def _numbers(header: Dataset, name: str) -> list[float]:
    try:
        values = [float(text.replace(",", ".")) for text in _texts(header, name)]
    except ValueError:
        return []
    return [value for value in values if 0 < value < math.inf]


def _texts(header: Dataset, name: str) -> list[str]:
    """Reads a tag's values as text. A malformed tag gives none, and is no reason to refuse the picture."""
    try:
        with warnings.catch_warnings(action="ignore"):
            value = header.get(name)
    except ValueError:
        return []
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    values = value if isinstance(value, MultiValue) else [] if value is None else [value]
    return [text for each in values if (text := str(each).replace("\0", "").strip())]
