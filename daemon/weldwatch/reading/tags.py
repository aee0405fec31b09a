"""Reads an IQI's tag, which says what its wires are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, blur
from weldwatch.reading.film import LevelFilm
from weldwatch.reading.lead import Lead
from weldwatch.reading.lie import LIES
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
# Where a tag is looked for, in pitches from the middle of the wires.
_ALONG, _ACROSS = (np.arange(-reach, reach, 1 / _PX_A_PITCH) for reach in (4.5, 11))
_MIDDLE = np.s_[2 * _PX_A_PITCH : -2 * _PX_A_PITCH]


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
            # A 2 loses its foot with the bar.
            forms[f"{a} {metal} {b}"] = rf"{a}(?=[A-Z][A-Z]){_METALS[metal]}{b}(?!\d)".replace("12", "1[2Z7]")
        forms |= {f"{number} FE": rf"{number}FE(?!\d)"} if metal == "FE" else {}
        # Any stray stroke after a spoilt number passes for a 1.
        start = r"(?<![\dA-Z?])" if number == "1" else r"(?<!\d)"
        known += [(Tag(tag, names), re.compile(rf"{start}{form}")) for tag, form in forms.items()]
    return known


def tag_in_rows(comb: Comb, rows: list[Row]) -> Tag | None:
    """The tag that was read with the film's other lead."""
    x, y, pitch = _on_the_halved_film(comb)
    over_the_wires = (
        [each for each in row.letters if abs(each.x - x - comb.slant * (each.y - y)) < 4.5 * abs(pitch)] for row in rows
    )
    return tag_in("?".join(map(_legible, over_the_wires)))


def tag_on_a_bar(comb: Comb, film: LevelFilm, lead: Lead, recogniser: Recogniser) -> Tag | None:
    """The tag, read by itself in the place where its bar spans the wires."""
    x, y, pitch = _on_the_halved_film(comb)
    # Places square to the wires, with columns that run from the thick end.
    along, across = _ALONG * pitch, _ACROSS[:, None] * abs(pitch)
    xs, ys = x + along + comb.slant * across, y + across - comb.slant * along
    for band in _bands_on_a_bar(lead.ink(xs, ys, 2 * lead.faintest)) if len(comb.x) > 2 else ():
        columns, lines = ((2 * each[band] + 0.5).astype(np.float32) for each in (xs, ys))
        letters = _thinned(cv2.remap(film.picture, columns, lines, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
        # An IQI may lie any way up, whatever the rest of the lead does. Most tags stand over the wires, number first.
        is_below = _ACROSS[band.start] > 0
        for lie in sorted(LIES, key=lambda lie: (lie.head_down != is_below, lie.backwards)):
            text = _legible(recogniser.read(lie.turned(letters)))
            if (tag := tag_in(text)) or re.search("JB|DIN", text):
                return tag
    return None


def _on_the_halved_film(comb: Comb) -> tuple[float, float, float]:
    """The middle of a whole set, and its pitch, which is negative if the wires get thinner to the left."""
    pitch = comb.pitch / 2 * np.sign(comb.x[1] - comb.x[0])
    return comb.x[0] / 2 + MOST_WIRES // 2 * pitch, comb.middle / 2, pitch


def _legible(characters: Sequence[Character | Letter]) -> str:
    """Letters only have to be there, but the numbers decide what the wires are called."""
    return "".join(
        "?" if text.isdigit() and sure < _LEGIBLE else text for text, sure, *_ in characters if text not in "-."
    )


def _bands_on_a_bar(ink: Floats) -> list[slice]:
    """The two fullest rows of letters that stand on a bar which spans the wires. They run into it, so it is kept."""
    middle = ink[:, _MIDDLE]
    bars = np.percentile(middle, 25, axis=1) > 0.4
    strokes = np.abs(np.diff(middle, axis=1)).sum(axis=1) * ~bars
    bands = set()
    for edge in np.flatnonzero(np.diff(bars)):
        beside = (np.arange(edge + 1, len(bars)) if bars[edge] else np.arange(edge, -1, -1))[: 2 * _PX_A_PITCH]
        band = beside[: np.argmin(np.r_[strokes[beside[2:]] > 5, False]) + 2]
        if len(band) > 0.7 * _PX_A_PITCH:
            bands.add((band.min(), band.max() + 1))
    fullest = sorted(bands, key=lambda ends: -strokes[slice(*ends)].mean())[:2]
    return [slice(max(top - _BAR_PX, 0), bottom + _BAR_PX) for top, bottom in fullest]


def _thinned(band: Floats) -> Floats:
    """A tag's letters for the recogniser, with its bars dimmed. Small letters bloom until a 6 has no hole."""
    bare, lead = np.percentile(band[_BAR_PX:-_BAR_PX, _MIDDLE], [20, 92]).tolist()
    ink = np.clip((band - bare) / max(lead - bare, 1), 0, 1.3)
    ink = np.clip(2.5 * ink - 1.5 * blur(ink, 1.5), 0, 1) ** 2
    letters = np.maximum(ink - 0.7 * np.percentile(ink[:, _MIDDLE], 15, axis=1, keepdims=True), 0)
    return np.pad(cv2.resize(letters, (_TAG_PX, LINE_PX - 4)), ((2, 2), (0, 0)))
