"""Makes IQIs of combs of wires: reads the tag, names the wires that are seen, and takes a scale from the pitch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats
from weldwatch.reading.lead import LIES, Lead, Line
from weldwatch.reading.recogniser import LINE_PX, Recogniser
from weldwatch.reading.rows import Row, read_line
from weldwatch.reading.wires import MOST_WIRES, Comb

PITCH_MM = 4.9
"""Nominally 5. This is what it measures against the number belts on real films."""
_SEEN_STRENGTH = 4.5
_ISO_TAG = re.compile(r"(?<!\d)(1|6|10|13)(FE|AL|CU|TI|NI)(EN|JB|DIN|ISO|12|16|19)?")
_ASTM_TAG = re.compile(r"(?<!\d)(0?[1-5])(A0?6|B11|C16|D21)(?!\d)")
_SURE = 0.8
_PX_A_PITCH = 16


@dataclass(frozen=True)
class Tag:
    text: str
    names: tuple[str, ...]
    """Of the set's wires, the thickest first."""

    @property
    def has_usual_pitch(self) -> bool:
        return self.names[0] in ("W6", "W10", "W13")


@dataclass(frozen=True)
class WireSet:
    comb: Comb
    tag: Tag | None

    @property
    def seen(self) -> int:
        """How many wires show, up to the first that does not."""
        plain = int(np.cumprod(self.comb.strengths >= _SEEN_STRENGTH).sum())
        return min(plain, len(self.tag.names)) if self.tag else plain

    @property
    def gives_a_scale(self) -> bool:
        """Whether it is of the make that has 5 mm from one wire's axis to the next.

        Others leave 5 mm or more between the wires, so their pitch shrinks as the wires get thinner.
        """
        gaps = np.abs(np.diff(self.comb.x))
        if len(gaps) < 3 + (self.tag is None) or (self.tag and not self.tag.has_usual_pitch):
            return False
        shrinking = -np.polyfit(np.arange(len(gaps)), gaps, 1)[0]
        return bool(np.ptp(gaps[:4]) < 0.075 * gaps.mean() and shrinking < 0.008 * gaps.mean())


def wire_sets(combs: list[Comb], rows: list[Row], lead: Lead, recogniser: Recogniser) -> list[WireSet]:
    """The combs that are IQIs. Two lines may be scratches, so they count only under a tag."""
    sets = (WireSet(comb, _tag_of(comb, rows, lead, recogniser)) for comb in combs)
    return [each for each in sets if each.seen >= (2 if each.tag else 3)]


def _tag_of(comb: Comb, rows: list[Row], lead: Lead, recogniser: Recogniser) -> Tag | None:
    # The lead is found on the halved film.
    pitch = comb.pitch / 2 * np.sign(comb.x[1] - comb.x[0])
    x, y = comb.x[0] / 2 + MOST_WIRES // 2 * pitch, comb.middle / 2
    for row in rows:
        above = [each for each in row.letters if abs(each.x - x - comb.slant * (each.y - y)) < 4.5 * abs(pitch)]
        if tag := _tag_in(Row(above, row.height, row.lie)):
            return tag
    # An IQI may lie any way up, whatever the rest of the lead does. Its number is nearly always at the thick end.
    for line in _framed_lines(lead, x, y, pitch, comb.slant) if len(comb.x) > 2 else ():
        for lie in sorted(LIES, key=lambda each: each.backwards):
            if tag := _tag_in(read_line(line, lie, recogniser)):
                return tag
    return None


def _framed_lines(lead: Lead, x: float, y: float, pitch: float, slant: float) -> Iterator[Line]:
    """The tag, if there is one: letters on a bar of lead that spans the wires. Columns run from the thick end."""
    along = np.arange(-4.5, 4.5, 1 / _PX_A_PITCH) * pitch
    across = np.arange(-9, 9, 1 / _PX_A_PITCH)[:, None] * abs(pitch)
    ink = lead.ink(x + along + slant * across, y + across - slant * along, lead.faintest)
    middle = ink[:, 2 * _PX_A_PITCH : -2 * _PX_A_PITCH]
    bars = np.percentile(middle, 15, axis=1) > 0.4
    strokes = np.abs(np.diff(middle, axis=1)).sum(axis=1) * ~bars
    best, rows = 0.0, slice(0)
    for edge in np.flatnonzero(np.diff(bars)):
        way = 1 if bars[edge] else -1
        beside = np.arange(edge + (way > 0), len(bars) if way > 0 else -1, way)[: 2 * _PX_A_PITCH]
        written = beside[: np.argmin(np.r_[(~bars & (strokes > 5))[beside[2:]], False]) + 2]
        if len(written) > 0.7 * _PX_A_PITCH and (score := float(strokes[written].mean())) > best:
            best, rows = score, slice(written.min(), written.max() + 1)
    if best:
        picture: Floats = np.pad(cv2.resize(ink[rows], (128, LINE_PX - 10)), ((5, 5), (0, 0)))
        yield Line(picture, np.arange(128.0), np.zeros(128), LINE_PX - 10)


def _tag_in(row: Row) -> Tag | None:
    letters = [letter for letter in row.letters if letter.text not in "-."]
    text = "".join(letter.text for letter in letters)
    found = _ISO_TAG.search(text) or _ASTM_TAG.search(text)
    # The letters only have to be there, but the numbers decide what the wires are called.
    if not found or any(each.text.isdigit() and each.confidence < _SURE for each in letters[slice(*found.span())]):
        return None
    if found.re is _ASTM_TAG:
        thickest = int(found[2][1:])
        return Tag(f"{found[1]} {found[2][0]} {thickest}", tuple(str(thickest - n) for n in range(6)))
    thickest = int(found[1])
    if found[3] and found[3].isdigit() and int(found[3]) != thickest + MOST_WIRES - 1:
        return None
    return Tag(" ".join(filter(None, found.groups())), tuple(f"W{thickest + n}" for n in range(MOST_WIRES)))
