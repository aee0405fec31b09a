"""How much of a weld its films show: by their belt positions, else by their named intervals, else by their lengths."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import median

from weldwatch.assessment.joint_films import JointFilm, stretches_of
from weldwatch.welds.intervals import Span, interval_in
from weldwatch.welds.weld import Weld

# A circumference comes from a nominal diameter, and a film's length from a scale. Both are this far out.
LENGTH_TOLERANCE = 0.02
_UNITS_MM = (1.0, 10.0, 25.4)
_SHORTEST_INTERVAL_MM = 50
# The last position may be rounded down, by an inch at most.
_ROUNDING_MM = 25.4
# Two elliptical shots measure 2/π of their weld, and no technique less.
_LEAST_MEASURED = 0.6
# How far an interval may be longer than its film measures, or run on past the weld's end.
_OVERRUN = 1.15


class Basis(StrEnum):
    """What tells where on the weld the films lie."""

    BELT = "belt"
    INTERVALS = "intervals"
    LENGTHS = "lengths"
    PERSON = "person"

    @property
    def label(self) -> str:
        return {"belt": "belt positions", "intervals": "named intervals", "lengths": "film lengths"}.get(
            self, "an interpreter's statement"
        )


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """A weld laid out from `start` to `end`. By lengths, positions are millimetres, and the films' order is made up."""

    basis: Basis
    is_ring: bool
    start: float
    end: float
    places: Mapping[int, Span]
    """By film ID."""
    gaps: Sequence[Span] = ()
    is_lettered: bool = False
    is_length_known: bool = True
    is_end_guessed: bool = False
    """Nothing says how far the weld runs on after its last film, so `percent` may be far too high."""

    @property
    def is_whole(self) -> bool:
        return self.is_length_known and not self.gaps

    @property
    def percent(self) -> int | None:
        """It is 100 only for the whole weld."""
        if self.is_whole:
            return 100
        missing = sum(end - start for gap in self.gaps for start, end in self.pieces(gap))
        return min(99, round(100 * (1 - missing / (self.end - self.start)))) if self.is_length_known else None

    def pieces(self, span: Span) -> list[Span]:
        """The span within the weld, cut in two where it crosses the zero mark."""
        start, end = span
        if span.wraps:
            parts = [(start, self.end), (self.start, end)]
        elif self.is_ring:
            around = self.end - self.start
            parts = [(start + turn * around, end + turn * around) for turn in (1, 0, -1)]
        else:
            parts = [(start, end)]
        clipped = (Span(max(low, self.start), min(high, self.end)) for low, high in parts)
        return [each for each in clipped if each.start < each.end]

    def name_of(self, position: float) -> str:
        position = self.start if self.is_ring and position >= self.end else position
        return chr(ord("A") + round(position)) if self.is_lettered else f"{round(position, 1):g}"

    @property
    def shortfall(self) -> str | None:
        """What is missing, in words."""
        if not self.gaps:
            return None
        if self.basis is Basis.LENGTHS:
            return f"its films show {self.gaps[0].start:,.0f} of {self.end:,.0f} mm"
        belt = "belt " if self.basis is Basis.BELT else ""
        return f"no usable film of {belt}{', '.join('-'.join(map(self.name_of, gap)) for gap in self.gaps)}"


def coverage_of(weld: Weld | None, films: Sequence[JointFilm]) -> Coverage:
    """Lays out the films of one weld. One way gives place to the next only if films that it lacks may fill its gaps."""
    usable = [film for film in films if film.is_usable and film.rescan_of is None]
    placed = [each for each in (_by_belt(weld, films), _by_intervals(weld, films)) if each]
    by_lengths = _by_lengths(weld, films, placed)
    for each in placed:
        unplaced = [film for film in usable if film.id not in each.places]
        if each.is_whole:
            return by_lengths if each.basis is Basis.INTERVALS and _are_far_too_short(usable, weld) else each
        if not _may_fill(unplaced, each, weld):
            return by_lengths if unplaced and by_lengths.gaps else each
    return by_lengths


def length_shown_mm(films: Sequence[JointFilm]) -> float | None:
    """What the usable films of the first exposure measure together, or None if one has no scale."""
    lengths = [max(film.length_mm or 0 for film in own) for own in _first_stretches(films)]
    return sum(lengths) if all(lengths) else None


def _are_far_too_short(films: Sequence[JointFilm], weld: Weld | None) -> bool:
    """Whether the pictures cannot show the weld, whatever they are called."""
    lengths = [film.length_mm for film in films]
    return bool(weld and all(lengths) and sum(filter(None, lengths)) < _LEAST_MEASURED * (weld.length_mm or 0))


def _may_fill(films: Sequence[JointFilm], laid: Coverage, weld: Weld | None) -> bool:
    """Whether there is a film for each gap, and they are long enough."""
    gaps = laid.gaps
    crosses_zero = laid.is_ring and len(gaps) > 1 and (gaps[0].start, gaps[-1].end) == (laid.start, laid.end)
    missing_mm = ((weld and weld.length_mm) or 0) * (1 - (laid.percent or 0) / 100)
    reach_mm = sum(film.length_mm or math.inf for film in films)
    return len(films) >= len(gaps) - crosses_zero and reach_mm * _OVERRUN >= missing_mm


def _by_belt(weld: Weld | None, films: Sequence[JointFilm]) -> Coverage | None:
    spans = {film.id: film.belt for film in films if film.belt}
    unit_mm = None
    if spans and weld and weld.length_mm and all(span.wraps for span in spans.values()):
        # No span has a known width, but each starts near the belt's end.
        last = max(span.start for span in spans.values())
        unit_mm = max((unit for unit in _UNITS_MM if last * unit <= weld.length_mm * _OVERRUN), default=None)
    return _lay_out(Basis.BELT, weld, spans, films, unit_mm)


def _by_intervals(weld: Weld | None, films: Sequence[JointFilm]) -> Coverage | None:
    named = {film.id: interval for film in films if (interval := interval_in(film.segment))}
    lettered, units = {each.is_lettered for each in named.values()}, {each.unit_mm for each in named.values()} - {None}
    if len(lettered) != 1 or len(units) > 1:
        return None
    # Only the last interval crosses the zero mark. Any other that counts down was written backwards.
    last = max(each.span.start for each in named.values())
    spans = {key: span if span.start == last else Span(*sorted(span)) for key, (span, _, _) in named.items()}
    found = _lay_out(Basis.INTERVALS, weld, spans, films, next(iter(units), None))
    return found and replace(found, is_lettered=lettered.pop())


def _lay_out(
    basis: Basis, weld: Weld | None, spans: Mapping[int, Span], films: Sequence[JointFilm], unit_mm: float | None
) -> Coverage | None:
    if not spans:
        return None
    length_mm = weld.length_mm if weld else None
    wraps = [span for span in spans.values() if span.wraps]
    is_ring = bool(wraps) or not length_mm or bool(weld and weld.diameter)
    unit_mm = unit_mm or _unit_mm([(spans[film.id], film.length_mm) for film in films if film.id in spans])
    lowest, highest = min(map(min, spans.values())), max(map(max, spans.values()))
    whole = length_mm / unit_mm if length_mm and unit_mm else 0

    if whole and highest <= whole * _OVERRUN and all(span.start < whole for span in wraps):
        start, end = 0.0, whole
        if basis is Basis.BELT and unit_mm:
            spans = _without_false_wraps(spans, films, whole, unit_mm)
    elif not is_ring:
        start, end = lowest, max(highest, lowest + whole)
    else:
        # How far it is from the last number back to the first is not known, so that takes one film's share.
        step = median([span.end - span.start for span in spans.values() if not span.wraps] or [1])
        start, end = 0 if unit_mm else lowest, highest + step
        whole = 0
    laid = Coverage(
        basis=basis, is_ring=is_ring, start=start, end=end, places=spans, is_end_guessed=not (whole or wraps)
    )
    gaps = _gaps(laid, (spans[film.id] for film in _one_scan_of_each(film for film in films if film.id in spans)))
    slack = min(whole * LENGTH_TOLERANCE, _ROUNDING_MM / (unit_mm or 1))
    if gaps and gaps[-1].end == end and end - gaps[-1].start <= slack:
        gaps.pop()
    # Marks that only count the films do not say where a straight weld ends.
    return replace(laid, gaps=gaps) if gaps or is_ring or whole else None


def _one_scan_of_each(films: Iterable[JointFilm]) -> Iterable[JointFilm]:
    """The usable films. Scans of one film show one stretch, whatever they are called, so the first stands for all."""
    ordered = sorted((film for film in films if film.is_usable), key=lambda film: (bool(film.rescan_of), film.id))
    return {film.rescan_of or film.id: film for film in reversed(ordered)}.values()


def _without_false_wraps(
    spans: Mapping[int, Span], films: Sequence[JointFilm], whole: float, unit_mm: float
) -> dict[int, Span]:
    """A misread number can look like the belt's end, and one film would then cover the rest of the pipe."""
    checked = dict(spans)
    for film in films:
        span, reach = spans.get(film.id), (film.length_mm or 0) / unit_mm
        if span and span.wraps and reach and whole - span.start > reach * _OVERRUN:
            checked[film.id] = Span(span.start, span.start + reach)
    return checked


def _unit_mm(spans: Sequence[tuple[Span, float | None]]) -> float | None:
    """The unit of the positions. None where they only count the films.

    It is the largest with which each span fits on its film. With no scale, it is the smallest that makes sense, so
    that a wrong guess shows a gap and never hides one.
    """
    widths = [(span.end - span.start, length_mm) for span, length_mm in spans if not span.wraps]
    widest = max((width for width, _ in widths), default=0)
    if widest <= 2:
        return None
    if ratios := [length_mm / width for width, length_mm in widths if length_mm and width]:
        fitting = [unit for unit in _UNITS_MM if unit <= median(ratios) * _OVERRUN]
        if fitting:
            return fitting[-1]
    return next(unit for unit in _UNITS_MM if widest * unit >= _SHORTEST_INTERVAL_MM)


def _gaps(laid: Coverage, spans: Iterable[Span]) -> list[Span]:
    gaps, reached = [], laid.start
    for start, end in sorted(piece for span in spans for piece in laid.pieces(span)):
        if start > reached + 1e-6:
            gaps.append(Span(reached, start))
        reached = max(reached, end)
    return [*gaps, Span(reached, laid.end)] if reached < laid.end - 1e-6 else gaps


def _by_lengths(weld: Weld | None, films: Sequence[JointFilm], placed: Sequence[Coverage]) -> Coverage:
    length_mm = weld.length_mm if weld else None
    stretches = _first_stretches(films)
    lengths = [max(film.length_mm or 0 for film in own) for own in stretches]
    is_measured = all(lengths)
    if length_mm:
        lengths = _without_overlaps(stretches, lengths, length_mm, placed)
    is_enough = bool(length_mm) and sum(lengths) >= (length_mm or 0) * (1 - LENGTH_TOLERANCE)
    is_known = bool(length_mm) and (is_measured or is_enough)
    lengths = [each or max(lengths) or 1 for each in lengths]
    places, reached = dict[int, Span](), 0.0
    for own, each in zip(stretches, lengths, strict=True):
        places |= dict.fromkeys((film.id for film in own), Span(reached, reached + each))
        reached += each
    end = length_mm if length_mm and is_known and not is_enough else reached or 1
    return Coverage(
        basis=Basis.LENGTHS,
        is_ring=bool(weld and weld.diameter),
        start=0,
        end=end,
        places=places,
        gaps=[Span(reached, end)] if is_known and not is_enough else [],
        is_length_known=is_known,
    )


def _without_overlaps(
    stretches: Sequence[Sequence[JointFilm]], lengths: list[float], length_mm: float, placed: Sequence[Coverage]
) -> list[float]:
    """Films that have positions add up to no more than the share of the weld that those give."""
    for each in placed[:1]:
        has_place = [any(film.id in each.places for film in own) for own in stretches]
        total = sum(length for length, is_placed in zip(lengths, has_place, strict=True) if is_placed)
        shrink = min(1, length_mm * (each.percent or 0) / 100 / total) if total else 1
        return [length * (shrink if is_placed else 1) for length, is_placed in zip(lengths, has_place, strict=True)]
    return lengths


def _first_stretches(films: Sequence[JointFilm]) -> list[list[JointFilm]]:
    """A repair's film repeats a stretch, so it adds no length."""
    first = min((film.stage for film in films), default=None)
    return stretches_of(film for film in films if film.stage == first)
