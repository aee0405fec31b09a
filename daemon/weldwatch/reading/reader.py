"""Reads each film in a picture, and gives what it says in the original's pixels."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from weldwatch.domain import Belt, BeltMark, FilmHints, Iqi, Lettering, Scale, ScaleSource, Wire
from weldwatch.imaging.arrays import Pixels
from weldwatch.machine import usable_cores
from weldwatch.reading.belt import find_belt
from weldwatch.reading.film import FILM_PX, LevelFilm, Located
from weldwatch.reading.iqi import WireSet, wire_sets
from weldwatch.reading.lead import Lead
from weldwatch.reading.lie import Lie
from weldwatch.reading.marks import marks_in
from weldwatch.reading.recogniser import Recogniser
from weldwatch.reading.rows import Row, read_rows
from weldwatch.reading.tags import tag_of
from weldwatch.reading.wires import find_combs

# In heights of a letter.
_LINE_GAP, _WORD_GAP = 3.5, 1.3
_LEGIBLE = 0.7
# A narrower film's letters are specks, and its grain would be enlarged into letters.
_NARROWEST_PX = 50
# Films in one picture lie at one distance. If their scales differ by more, one is misread.
_SAME_SCALE = 1.06


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the films in one picture say. `Page` explains the first three."""

    lettering: tuple[Lettering, ...] = ()
    belts: tuple[Belt, ...] = ()
    iqis: tuple[Iqi, ...] = ()
    scale: Scale | None = None
    unparted: tuple[int, ...] = ()
    """The strips whose lead shows that they are more than one film."""


class Reader:
    """Several threads may read at once."""

    def __init__(self) -> None:
        self._recogniser = Recogniser()

    def warm_up(self) -> None:
        self._recogniser.warm_up()

    def read(self, pixels: Pixels, strips: Sequence[Located], hints: FilmHints) -> Reading:
        """A scale in `hints` can bear out a belt's unit. The reading's own scale never comes from it."""
        films = [self._read_film(LevelFilm.cut(pixels, each), n, hints) for n, each in enumerate(strips, 1)]
        return Reading(
            lettering=tuple(line for film in films for line in film.lettering),
            belts=tuple(belt for film in films for belt in film.belts),
            iqis=tuple(iqi for film in films for iqi in film.iqis),
            scale=_agreed([film.scale for film in films if film.scale]),
            unparted=tuple(strip for film in films for strip in film.unparted),
        )

    def _read_film(self, film: LevelFilm, strip: int, hints: FilmHints) -> Reading:
        if film.view.step * FILM_PX < _NARROWEST_PX:
            return Reading()
        with ThreadPoolExecutor(usable_cores()) as pool:
            combs = pool.submit(find_combs, film)
            halved = film.halved()
            lead, step = Lead(halved), halved.view.step
            rows = read_rows(lead, self._recogniser, pool)
            coming = wire_sets(combs.result(), lambda comb: tag_of(comb, rows, film, lead, self._recogniser), pool)
            numbers = [mark for row in rows for mark in marks_in(row, lead)]
            lettering = tuple(line for row in rows for line in _lettering(row, halved, strip))
            sets = list(coming)
        by_pitch = [(each, each.mm_per_px / film.view.step) for each in sets if each.mm_per_px]
        scales = [Scale(mm_per_px=size, source=ScaleSource.IQI) for each, size in by_pitch if each.gives_a_scale]
        given = hints.scale.mm_per_px if hints.scale else None
        rough = [size * step for size in (*(size for _, size in by_pitch), given) if size]

        belts = []
        if found := find_belt(numbers, rows[0].lie if rows else Lie(), lead, self._recogniser, rough):
            marks = tuple(BeltMark(number=mark.number, at=halved.point((mark.x, mark.y))) for mark in found.marks)
            unit_mm = found.unit_mm or (hints.belt_unit_mm if found.is_in_fives else None)
            if not found.jumps:
                belts.append(Belt(marks=marks, unit_mm=unit_mm, strip=strip))
            if unit_mm := unit_mm or (given and found.nearest_unit_mm(given * step)):
                scales.append(Scale(mm_per_px=unit_mm / (found.px_per_unit * step), source=ScaleSource.BELT))
        return Reading(
            lettering=lettering,
            belts=tuple(belts),
            iqis=tuple(_iqi(each, film, strip) for each in sets),
            scale=_agreed(scales),
            unparted=(strip,) if found and found.jumps else (),
        )


def _agreed(scales: list[Scale]) -> Scale | None:
    """A belt is longer than an IQI and made more exactly, so it comes first."""
    best = [each for each in scales if each.source is ScaleSource.BELT] or scales
    sizes = [each.mm_per_px for each in best]
    if not sizes or max(sizes) > _SAME_SCALE * min(sizes):
        return None
    return Scale(mm_per_px=float(f"{np.mean(sizes):.4g}"), source=best[0].source)


def _lettering(row: Row, film: LevelFilm, strip: int) -> Iterator[Lettering]:
    """The row's lines, but for those in which hardly anything is legible."""
    for line in row.parts(_LINE_GAP * row.height):
        letters = line.letters
        if sum(each.confidence > _LEGIBLE and each.text.isalnum() for each in letters) < 0.5 * len(letters):
            continue
        gaps = [abs(b.x - a.x) for a, b in pairwise(letters)]
        space = max(_WORD_GAP * row.height, 1.7 * float(np.median(gaps or 0)))
        characters = [(letters[0].text, letters[0].confidence)]
        for gap, letter in zip(gaps, letters[1:], strict=True):
            characters += [(" ", 1.0)] * (gap > space) + [(letter.text, letter.confidence)]
        corners = 0.7 * row.height * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        yield Lettering(
            text="".join(text for text, _ in characters),
            confidences=tuple(round(confidence, 3) for _, confidence in characters),
            box=film.box(np.concatenate([corners + np.array([each.x, each.y]) for each in letters])),
            angle_deg=round(float(np.degrees(film.view.angle) + 180 * row.lie.backwards) % 360, 1),
            mirrored=row.lie.backwards != row.lie.head_down,
            strip=strip,
        )


def _iqi(wires: WireSet, film: LevelFilm, strip: int) -> Iqi:
    ends, tag = wires.comb.ends[: wires.seen], wires.tag
    return Iqi(
        wires=tuple(
            Wire(ends=(film.point(top), film.point(bottom)), name=tag.names[index] if tag else None)
            for index, (top, bottom) in enumerate(ends)
        ),
        box=film.box(ends.reshape(-1, 2)),
        tag=tag.text if tag else None,
        strip=strip,
    )
