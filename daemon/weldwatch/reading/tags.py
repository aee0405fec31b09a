"""Reads an IQI's tag, which says what its wires are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats
from weldwatch.reading.lead import LIES, Lead
from weldwatch.reading.recogniser import LINE_PX, Character, Recogniser
from weldwatch.reading.rows import Letter, Row
from weldwatch.reading.wires import MOST_WIRES, Comb

# A tag's bars, or the film's edge, take the tops off its letters. These are what the recogniser then makes of them.
_NUMBERS = {"10": "[1TIJL][0OU]", "13": "13", "6": "6", "1": "1"}
_METALS = {"FE": "[FE]?[FE]", "AL": "[AH]L", "CU": "CU", "TI": "TI", "NI": "NI"}
_STANDARDS = {"EN": "EN", "JB": "JB", "DIN": "[DUV]IN", "ISO": "ISO"}
_ASTM_TAG = re.compile(r"(?<![\dA-Z])(?:ASTM)?(0?[1-5])(A(?=0?6)|B(?=11)|C(?=16)|D(?=21))(\d\d?)(?!\d)")
_LEGIBLE = 0.5
_PX_A_PITCH, _BAR_PX, _TAG_PX = 16, 3, 128


@dataclass(frozen=True)
class Tag:
    text: str
    names: tuple[str, ...]
    """Of the set's wires, the thickest first."""

    @property
    def has_usual_pitch(self) -> bool:
        return self.names[0] in ("W6", "W10", "W13")


def tag_in(text: str) -> Tag | None:
    """The tag that characters spell, such as 10FEEN, 6FE12, 12FE6 or ASTM1B11. Spaces are left out."""
    # A joint's name can end in 1B-11 too.
    if "ASTM" in text and (astm := _ASTM_TAG.search(text)):
        thickest = int(astm[3])
        return Tag(f"{astm[1]} {astm[2]} {thickest}", tuple(str(thickest - n) for n in range(6)))
    metals = (metal for metal, as_read in _METALS.items() if re.search(as_read, text))
    return next((tag for metal in metals for tag, form in _forms(metal) if form.search(text)), None)


@cache
def _forms(metal: str) -> list[tuple[Tag, re.Pattern[str]]]:
    """Each tag of a set of wires of this metal, and how it may be read."""
    known = []
    for number, as_read in _NUMBERS.items():
        last = str(int(number) + MOST_WIRES - 1)
        names = tuple(f"W{int(number) + n}" for n in range(MOST_WIRES))
        forms = {f"{number} {metal} {end}": as_read + _METALS[metal] + read for end, read in _STANDARDS.items()}
        for a, b in (number, last), (last, number):
            # A joint's name can hold 1F7, so here both of the metal's letters must be there.
            forms[f"{a} {metal} {b}"] = rf"{a}(?=[A-Z][A-Z]){_METALS[metal]}{b}(?!\d)"
        forms |= {f"{number} FE": rf"{number}FE(?!\d)"} if metal == "FE" else {}
        known += [(Tag(tag, names), re.compile(rf"(?<!\d){form}")) for tag, form in forms.items()]
    return known


def tag_of(comb: Comb, rows: list[Row], lead: Lead, recogniser: Recogniser) -> Tag | None:
    # The lead is found on the halved film.
    pitch = comb.pitch / 2 * np.sign(comb.x[1] - comb.x[0])
    x, y = comb.x[0] / 2 + MOST_WIRES // 2 * pitch, comb.middle / 2
    over_the_wires = (
        [each for each in row.letters if abs(each.x - x - comb.slant * (each.y - y)) < 4.5 * abs(pitch)] for row in rows
    )
    if tag := tag_in("?".join(map(_legible, over_the_wires))):
        return tag
    framed = _framed(lead, x, y, pitch, comb.slant) if len(comb.x) > 2 else None
    if framed is None:
        return None
    # An IQI may lie any way up, whatever the rest of the lead does. Its number is nearly always at the thick end.
    for lie in sorted(LIES):
        text = _legible(recogniser.read(lie.turned(framed)))
        if (tag := tag_in(text)) or re.search("JB|DIN", text):
            return tag
    return None


def _legible(characters: Sequence[Character | Letter]) -> str:
    """Letters only have to be there, but the numbers decide what the wires are called."""
    return "".join(
        "?" if text.isdigit() and sure < _LEGIBLE else text for text, sure, *_ in characters if text not in "-."
    )


def _framed(lead: Lead, x: float, y: float, pitch: float, slant: float) -> Floats | None:
    """The letters on a bar of lead that spans the wires, for the recogniser. Columns run from the thick end."""
    along = np.arange(-4.5, 4.5, 1 / _PX_A_PITCH) * pitch
    across = np.arange(-9, 9, 1 / _PX_A_PITCH)[:, None] * abs(pitch)
    ink = lead.ink(x + along + slant * across, y + across - slant * along, 2 * lead.faintest)
    middle = ink[:, 2 * _PX_A_PITCH : -2 * _PX_A_PITCH]
    bars = np.percentile(middle, 25, axis=1) > 0.4
    strokes = np.abs(np.diff(middle, axis=1)).sum(axis=1) * ~bars
    bands = []
    for edge in np.flatnonzero(np.diff(bars)):
        beside = (np.arange(edge + 1, len(bars)) if bars[edge] else np.arange(edge, -1, -1))[: 2 * _PX_A_PITCH]
        band = beside[: np.argmin(np.r_[strokes[beside[2:]] > 5, False]) + 2]
        if len(band) > 0.7 * _PX_A_PITCH:
            bands.append(band)
    if not bands:
        return None
    band = max(bands, key=lambda rows: float(strokes[rows].mean()))
    # The letters run into the bars, so those are kept, but dimmed.
    rows = slice(max(band.min() - _BAR_PX, 0), band.max() + 1 + _BAR_PX)
    letters = np.maximum(ink[rows] - 0.7 * np.percentile(middle[rows], 15, axis=1, keepdims=True), 0)
    return np.pad(cv2.resize(letters, (_TAG_PX, LINE_PX - 4)), ((2, 2), (0, 0)))
