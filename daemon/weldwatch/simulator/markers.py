"""What a radiographer lays on the part, and what later gets on the film."""

import string

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats
from weldwatch.simulator.plate import BEAD_HEIGHT, Patch, Plate
from weldwatch.simulator.randomness import between, wave

_STAMP_PX = 64
_LETTER_MM = 9
_WIRE_DIAMETERS = (0.4, 0.32, 0.25, 0.2, 0.16, 0.125, 0.1)


def lead_letters(plate: Plate, centre: tuple[float, float], height: float, text: str | None = None) -> None:
    stamp = _lettering(plate, text)
    if text is None and plate.rng.random() < 0.35:
        stamp[-10:-4] = 1
    _lay_lead(plate, stamp, centre, height)


def number_tag(plate: Plate, centre: tuple[float, float]) -> None:
    """A lead plate with its number cut out, and a row of holes along two edges."""
    digits = _lettering(plate, str(plate.rng.integers(10, 99)))
    digits = cv2.erode(digits, np.ones((plate.rng.integers(1, 7),) * 2, np.uint8))
    stamp = 1 - np.pad(digits, ((14, 14), (4, 4)))
    for x in np.linspace(8, stamp.shape[1] - 8, 5).astype(int):
        for y in (7, stamp.shape[0] - 8):
            cv2.circle(stamp, (int(x), y), 3, (0,), -1)
    _lay_lead(plate, np.pad(stamp, 2), centre, plate.rng.uniform(10, 17))


def lead_row(plate: Plate, y: float) -> None:
    """A joint's name or a number belt, along much of the film. A second row may be printed over it."""
    rng = plate.rng
    for _ in range(1 + (rng.random() < 0.35)):
        height, thickness = rng.uniform(8, 14), between(rng, 0.4, 9)
        word, gap = (3, 50.0) if rng.random() < 0.4 else (int(rng.integers(4, 12)), 0.0)
        x, stop = rng.uniform(-0.3, 0.4) * plate.length, rng.uniform(0.6, 1.5) * plate.length
        while x < min(stop, plate.length + 20):
            stamp = _lettering(
                plate, _random_text(plate, word), int(rng.integers(3, 9)), widest_pitch=54 if gap else 90
            )
            length = stamp.shape[1] * height / _STAMP_PX
            _lay_lead(plate, stamp, (x + length / 2, y + rng.normal(0, 1.2)), height, thickness)
            x += max(gap, length + rng.uniform(0, 25))


def lead_shape(plate: Plate, centre: tuple[float, float]) -> None:
    """A step wedge, a disc, a block or an arrow."""
    rng, stamp = plate.rng, np.zeros((_STAMP_PX, 2 * _STAMP_PX), np.float32)
    form, height = rng.integers(4), rng.uniform(8, 18)
    if form == 0:
        stamp[4:-4, 4:-4] = np.repeat(np.linspace(1, 0.35, 6), 20) * (np.arange(120) % 20 > rng.integers(-1, 4))
    elif form == 1:
        cv2.circle(stamp, (_STAMP_PX, _STAMP_PX // 2), int(rng.integers(14, 28)), (1,), -1)
    elif form == 2:
        stamp[4:-4, 4 : rng.integers(50, 124)] = 1
    else:
        cv2.arrowedLine(stamp, (_STAMP_PX, 60), (_STAMP_PX, 6), (1,), 6, tipLength=0.35)
    _lay_lead(plate, stamp, centre, height, between(rng, 0.5, 6))


def paper_label(plate: Plate, centre: tuple[float, float]) -> None:
    """Adds a label that was stuck on the film or flashed onto it: a dark or a light box with a line of writing."""
    rng, writing = plate.rng, _lettering(plate, _random_text(plate, 9), 3)
    stamp = np.pad(np.pad(1 - 0.6 * writing, 30, constant_values=1), 2)
    if placed := _place(plate, stamp, centre, rng.uniform(8, 16), rng.normal(0, 0.03)):
        patch, paper = placed
        plate.transmission[patch.where] *= rng.choice([0.3, 0.6, 4, 12]) ** paper
        plate.markers[patch.where] |= paper > 0.2


def joint_name(plate: Plate, start: tuple[float, float], text: str) -> None:
    """Letters that can be read, from `start` to the right."""
    stamp = _lettering(plate, text, widest_pitch=42, narrowest_pitch=40)
    _lay_lead(plate, stamp, (start[0] + stamp.shape[1] * _LETTER_MM / _STAMP_PX / 2, start[1]), _LETTER_MM, 2, 0)


def number_belt(plate: Plate, y: float, at_left: float, round_trip: float = np.inf, unit_mm: float = 10) -> None:
    """A mark at every fifth unit. The belt starts again after `round_trip`."""
    for turn in (0, round_trip) if at_left + plate.length / unit_mm > round_trip else (0,):
        for number in range(0, int(min(round_trip - 2, at_left + plate.length / unit_mm)) + 1, 5):
            if 0 < (x := (turn + number - at_left) * unit_mm) < plate.length:
                _lay_lead(plate, _lettering(plate, str(number), widest_pitch=42), (x, y), _LETTER_MM, 2)


def tagged_iqi(plate: Plate, centre: tuple[float, float], reach: float, thickest: int = 10, wires: int = 5) -> None:
    """An ISO set whose first `wires` show, with its tag above them."""
    for index in range(wires):
        if patch := plate.patch((centre[0] + (index - 3) * 5, centre[1]), (reach, 1), np.pi / 2):
            radius = max(0.5 * 0.8 ** (thickest + index - 6), plate.mm_per_px)
            wire = np.sqrt(np.maximum(1 - (patch.across / radius) ** 2, 0)) * (np.abs(patch.along) < reach)
            plate.thickness[patch.where] += wire * 9 * 0.8**index * plate.grain
    stamp = _lettering(plate, f"{thickest}FEEN", widest_pitch=42)
    stamp[4:8] = stamp[54:58] = 1
    _lay_lead(plate, stamp, (centre[0], centre[1] - reach - 5), _LETTER_MM, 2, 0)


def iqi_wires(plate: Plate, centre: tuple[float, float]) -> None:
    """A set with no tag, of the make whose thin wires lie closer together. It gives no scale."""
    rng = plate.rng
    angle = np.pi / 2 + rng.normal(0, rng.choice([0.04, 0.15]))
    size, reach = between(rng, 0.7, 3), rng.choice([12.5, 25])
    spacing, contrast = rng.choice([-5, 5]), between(rng, 4, 30) * plate.grain
    for index, diameter in enumerate(np.array(_WIRE_DIAMETERS) * size):
        if patch := plate.patch(
            (centre[0] + (index - 3 - 0.012 * (index - 3) ** 2) * spacing, centre[1]), (reach, 1), angle
        ):
            radius = max(float(diameter) / 2, plate.mm_per_px)
            wire = np.sqrt(np.maximum(1 - (patch.across / radius) ** 2, 0)) * (np.abs(patch.along) < reach)
            plate.thickness[patch.where] += wire * contrast * diameter**2 / (0.8 * radius)


def tape(plate: Plate, centre: tuple[float, float]) -> None:
    """Strips side by side, which leave a thin dark gap between them."""
    rng = plate.rng
    reach = rng.uniform(5, 20), rng.uniform(4, 12)
    if patch := plate.patch(centre, reach, rng.normal(0, 0.06)):
        covered = (np.abs(patch.along) < reach[0]) & (np.abs(patch.across) < reach[1])
        gaps = (patch.along % rng.uniform(7, 12) < 0.25) & ~plate.bead[patch.where]
        plate.thickness[patch.where] += (covered & ~gaps) * plate.grain * between(rng, 0.8, 6)


def pen_mark(plate: Plate, centre: tuple[float, float]) -> None:
    stamp = _lettering(plate, plate.rng.choice(["0", "0", "X", "OK", "12", "R"]), int(plate.rng.integers(1, 6)))
    if placed := _place(plate, stamp, centre, plate.rng.uniform(7, 14), plate.rng.normal(0, 0.3)):
        patch, ink = placed
        streaks = np.clip(1 + 0.15 * plate.texture(0.3, 2, ink.shape), 0, 1)
        plate.transmission[patch.where] *= 1 - ink**0.5 * streaks * plate.rng.uniform(0.55, 0.98)
        plate.markers[patch.where] |= ink > 0.3


def scratches_and_dust(plate: Plate) -> None:
    """Adds scratches and dust.

    Both lie on the film, so they are sharper than anything in the weld. Most let light through.
    """
    rng = plate.rng
    for _ in range(plate.count(between(rng, 0.2, 4))):
        reach = between(rng, 2, 25)
        if patch := plate.patch(plate.anywhere(), (reach, 2), rng.uniform(0, np.pi)):
            offset = (patch.across - 0.4 * wave(rng, patch.along, 2 * reach)) / max(0.04, 0.6 * plate.mm_per_px)
            line = np.exp(-np.minimum(offset**2, 20)) * (np.abs(patch.along) < reach)
            plate.transmission[patch.where] *= 1 + line * between(rng, 0.03, 0.3) * min(1, 0.08 / plate.mm_per_px)
    for _ in range(plate.count(between(rng, 1, 40))):
        radius = between(rng, 0.03, 0.08)
        if patch := plate.patch(plate.anywhere(), (0.3, 0.3), rng.uniform(0, np.pi)):
            speck = np.exp(-np.minimum((patch.along / 1.5) ** 2 + patch.across**2, 20 * radius**2) / radius**2)
            plate.transmission[patch.where] *= 1 + speck * rng.uniform(-0.4, 0.5)
    for _ in range(plate.count(between(rng, 1, 25)) if rng.random() < 0.4 else 0):
        # Grit between the screens, and pinholes in the emulsion.
        radius = max(between(rng, 0.07, 0.22), 0.4 * plate.mm_per_px)
        if patch := plate.patch(plate.anywhere(), (3 * radius, 3 * radius)):
            speck = np.exp(-np.minimum((patch.along**2 + patch.across**2) / radius**2, 20))
            plate.transmission[patch.where] *= 1 + speck * between(rng, 0.08, 1) * min(1, 0.12 / plate.mm_per_px) ** 2


def _random_text(plate: Plate, letters: int) -> str:
    return "".join(plate.rng.choice(list(string.ascii_uppercase + string.digits * 2 + "--+  "), letters))


def _lettering(
    plate: Plate, text: str | None, weight: int = 5, widest_pitch: int = 54, narrowest_pitch: int = 34
) -> Floats:
    text = text or _random_text(plate, int(plate.rng.integers(1, 8)))
    pitch = int(plate.rng.uniform(narrowest_pitch, widest_pitch))
    stamp = np.zeros((_STAMP_PX, pitch * len(text) + 10), np.uint8)
    for index, letter in enumerate(text):
        (width, _), _ = cv2.getTextSize(letter, cv2.FONT_HERSHEY_SIMPLEX, 1.9, weight)
        origin = 5 + index * pitch + (pitch - width) // 2, 52
        cv2.putText(stamp, letter, origin, cv2.FONT_HERSHEY_SIMPLEX, 1.9, (255,), weight, cv2.LINE_AA)
    return stamp.astype(np.float32) / 255


def _lay_lead(
    plate: Plate,
    stamp: Floats,
    centre: tuple[float, float],
    height: float,
    bead_heights: float | None = None,
    tilt: float = 0.04,
) -> None:
    if placed := _place(plate, stamp, centre, height, plate.rng.normal(0, tilt)):
        patch, lead = placed
        plate.thickness[patch.where] += lead * BEAD_HEIGHT * (bead_heights or between(plate.rng, 0.4, 4))
        # The holes in a tag and the gaps between letters belong to the marker.
        gap = np.ones((int(3 / plate.mm_per_px) | 1,) * 2, np.uint8)
        plate.markers[patch.where] |= cv2.morphologyEx((lead > 0.3).astype(np.uint8), cv2.MORPH_CLOSE, gap) > 0


def _place(
    plate: Plate, stamp: Floats, centre: tuple[float, float], height: float, angle: float
) -> tuple[Patch, Floats] | None:
    px_per_mm = stamp.shape[0] / height
    patch = plate.patch(centre, (stamp.shape[1] / px_per_mm / 2 + 3, height / 2 + 3), angle)
    if patch is None:
        return None
    smooth = cv2.GaussianBlur(stamp, (0, 0), max(0.6, 0.4 * px_per_mm * plate.mm_per_px))
    columns, rows = (
        patch.along * px_per_mm + stamp.shape[1] / 2,
        patch.across * px_per_mm + stamp.shape[0] / 2,
    )
    return patch, cv2.remap(smooth, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_LINEAR)
