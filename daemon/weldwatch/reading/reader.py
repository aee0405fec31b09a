"""Reads each film in a picture, and gives what it says in the original's pixels."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise, permutations

import numpy as np

from weldwatch.domain import Belt, BeltMark, FilmHints, Iqi, Lettering, Scale, ScaleSource, Wire
from weldwatch.imaging.arrays import Pixels
from weldwatch.machine import usable_cores
from weldwatch.reading.belt import find_belt
from weldwatch.reading.film import FILM_PX, LevelFilm, Located
from weldwatch.reading.iqi import WireSet, likely_combs
from weldwatch.reading.lead import Lead
from weldwatch.reading.lie import Lie
from weldwatch.reading.marks import marks_in
from weldwatch.reading.recogniser import Recogniser
from weldwatch.reading.rows import SURE, Row, read_rows
from weldwatch.reading.tags import tag_in_rows, tag_on_a_bar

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
        films = []
        with ThreadPoolExecutor(usable_cores()) as pool:
            for number, strip in enumerate(strips, 1):
                film = self._read_film(LevelFilm.cut(pixels, strip), number, hints, pool)
                if strip.is_on_a_pipe:
                    turned = LevelFilm.along_a_pipe(pixels, strip, is_alone=len(strips) == 1)
                    film = _both_ways(film, self._read_film(turned, number, hints, pool))
                films.append(film)
        return Reading(
            lettering=tuple(line for film in films for line in film.lettering),
            belts=tuple(belt for film in films for belt in film.belts),
            iqis=tuple(iqi for film in films for iqi in film.iqis),
            scale=_agreed([film.scale for film in films if film.scale]),
            unparted=tuple(strip for film in films for strip in film.unparted),
        )

    def _read_film(self, film: LevelFilm, strip: int, hints: FilmHints, pool: Executor) -> Reading:
        if film.view.step * FILM_PX < _NARROWEST_PX:
            return Reading()
        halved = film.halved()
        coming = pool.submit(Lead, halved)
        # Left until the rows are read, a tag that must be tried four ways would keep one core waiting.
        tagged = pool.submit(
            lambda: [(each, tag_on_a_bar(each, film, coming.result(), self._recogniser)) for each in likely_combs(film)]
        )
        lead, step = coming.result(), halved.view.step
        rows = read_rows(lead, self._recogniser, pool)
        numbers = [mark for row in rows for mark in marks_in(row, lead)]
        lettering = tuple(line for row in rows for line in _lettering(row, halved, strip))
        sets = [WireSet(comb, tag_in_rows(comb, rows) or tag) for comb, tag in tagged.result()]
        sets = [each for each in sets if each.is_an_iqi]
        by_pitch = [(each, each.mm_per_px / film.view.step) for each in sets if each.mm_per_px]
        scales = [Scale(mm_per_px=size, source=ScaleSource.IQI) for each, size in by_pitch if each.gives_a_scale]
        given = hints.scale.mm_per_px if hints.scale else None
        rough = [size * step for size in (*(size for _, size in by_pitch), given) if size]

        belts = []
        if found := find_belt(numbers, rows[0].lie if rows else Lie(), lead, self._recogniser, rough, pool):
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


def _both_ways(along_weld: Reading, along_pipe: Reading) -> Reading:
    """What a small pipe's film says. Lead that is read from the side gives scraps, which are left out."""
    ways = permutations((along_pipe.lettering, along_weld.lettering))
    lines = (line for own, others in ways for line in own if not _is_a_scrap(line, others))
    # Numbers along the pipe are no belt, since they say nothing of a place on the weld.
    by_wires = along_pipe.scale if along_pipe.scale and along_pipe.scale.source is ScaleSource.IQI else None
    iqis = along_weld.iqis + along_pipe.iqis
    return replace(along_weld, lettering=tuple(lines), iqis=iqis, scale=along_weld.scale or by_wires)


def _is_a_scrap(line: Lettering, others: Sequence[Lettering]) -> bool:
    """Whether it is short and unsure, or lies within a line that was read better the other way."""
    better = (other.box for other in others if sum(other.confidences) > sum(line.confidences))
    is_within = any((2 * np.abs(np.subtract(line.box.centre, box.centre)) < box[2:]).all() for box in better)
    return is_within or (len(line.text) <= 2 and min(line.confidences) < SURE)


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
