"""Draws a joint as a ring or a strip, with its films, gaps, flaws and repairs.

The SVG carries its own colours, since neither the pages' policy nor WeasyPrint lets a style reach it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup

from weldwatch.assessment.coverage import Basis, Coverage
from weldwatch.assessment.joint_films import causes_among
from weldwatch.assessment.verdict import films_of_present_weld
from weldwatch.reports.joints.content import ExaminedFilm, ExaminedJoint
from weldwatch.welds.intervals import Span

_INK, _MUTED, _METAL, _RED = "#18232e", "#566574", "#d9e0e6", "#b3261e"
# Each differs in its dashes too, for a printer without colour.
_STROKES = {
    "accepted": ("#1c7a45", "none"),
    "to be read": ("#2f6fb3", "7 2"),
    "rejected": (_RED, "2 2"),
    "repaired": ("#8795a3", "2 2"),
    "not usable": ("#c98a00", "1 4"),
}
_FLAW_COLOURS = {"flaw to repair": (_RED, _RED), "repaired flaw": (_METAL, _MUTED), "flaw": ("#fff", _INK)}
_WELD, _FILMS, _LANE = 0, 13, 8
_MOST_LANES = 3


@dataclass(frozen=True)
class _Canvas:
    coverage: Coverage

    @property
    def size(self) -> tuple[int, int]:
        return (380, 250) if self.coverage.is_ring else (380, 150)

    def at(self, position: float, out: float) -> tuple[float, float]:
        """`out` is the distance from the weld: outwards from a ring, upwards from a strip."""
        share = (position - self.coverage.start) / (self.coverage.end - self.coverage.start)
        if not self.coverage.is_ring:
            return 20 + 340 * share, 72 - out
        angle = 2 * math.pi * share
        return 132 + (64 + out) * math.sin(angle), 125 - (64 + out) * math.cos(angle)

    def band(self, span: Span, out: float, colour: str, width: float, dashes: str = "none", title: str = "") -> Markup:
        paths = []
        for start, end in self.coverage.pieces(span):
            steps = math.ceil(72 * (end - start) / (self.coverage.end - self.coverage.start))
            points = (self.at(start + (end - start) * step / steps, out) for step in range(steps + 1))
            paths.append("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points))
        return _PATH.format("".join(paths), colour, width, dashes, title)

    def label(self, position: float, out: float, text: str) -> Markup:
        x, y = self.at(position, out)
        return _text(x, y + 4, text, anchor="middle")


_PATH = Markup('<path d="{}" fill="none" stroke="{}" stroke-width="{}" stroke-dasharray="{}"><title>{}</title></path>')
_NOTE = Markup('<p class="note muted">{}</p>')
_DOT = Markup(
    '<circle cx="{:.1f}" cy="{:.1f}" r="4" fill="{}" stroke="{}" stroke-width="1.5"><title>{}</title></circle>'
)


def draw_joint(joint: ExaminedJoint) -> Markup:
    """Empty for a joint with no film."""
    coverage = joint.assessment.coverage
    if not joint.films:
        return Markup()
    canvas, placed = _Canvas(coverage), _places(joint)
    gaps = () if joint.assessment.statement else coverage.gaps
    parts = [canvas.band(Span(coverage.start, coverage.end), _WELD, _METAL, 10)]
    parts += [canvas.band(gap, _WELD, _INK, 10, "1.5 3", "No usable film") for gap in gaps]
    lanes: list[list[Span]] = []
    for film, span in placed:
        # A little short, so that two films that abut do not look like one.
        inset = (coverage.end - coverage.start) / 250
        shown = Span(span.start + inset, span.end - inset) if span.wraps or span.end - span.start > 4 * inset else span
        (colour, dashes), out = _STROKES[_state(film)], _FILMS + _LANE * _lane_for(span, lanes)
        parts.append(canvas.band(shown, out, colour, 6, dashes, f"{film.row.relative_path}: {_state(film)}"))
    parts += _marks(canvas, placed, _FILMS + _LANE * len(lanes) + 8)
    # By lengths the films' order is made up, so a dot would send the welder to the wrong place.
    dots = [] if coverage.basis is Basis.LENGTHS else list(_flaws(canvas, placed))
    keys = [(name, *stroke) for name, stroke in _STROKES.items() if any(_state(film) == name for film, _ in placed)]
    names = [name for name in _FLAW_COLOURS if any(name == each for each, _ in dots)]
    parts += [*(dot for _, dot in dots), *_legend(canvas, keys + [("gap", _INK, "1.5 3")] * bool(gaps), names)]
    if coverage.is_ring:
        percent = joint.assessment.covered_percent
        parts.append(_text(132, 126, "?" if percent is None else f"{percent}%", anchor="middle", size=20, colour=_INK))
        parts.append(_text(132, 142, "covered", anchor="middle"))
    drawing = Markup(
        '<svg class="joint" viewBox="0 0 {} {}" role="img" aria-label="{}" font-family="sans-serif">{}</svg>'
    ).format(*canvas.size, f"Coverage of {joint.label}: {joint.coverage_in_words}", Markup().join(parts))
    if coverage.basis is Basis.LENGTHS:
        return drawing + _NOTE.format("This adds up the films’ lengths. It does not show where on the weld they lie.")
    if coverage.basis is Basis.INTERVALS and dots:
        return drawing + _NOTE.format("With no belt, a flaw is drawn at its film’s middle.")
    return drawing


def _places(joint: ExaminedJoint) -> list[tuple[ExaminedFilm, Span]]:
    """A film with no place of its own is drawn over the one that it most likely repeats."""
    places = joint.assessment.coverage.places
    present = {film.id for film in films_of_present_weld(joint.history.record.films)}
    films = [film for film in joint.films if film.row.id in present]
    placed = []
    for film in films:
        same_segment = (each for each in films if film.row.segment and each.row.segment == film.row.segment)
        rejected = (each for each in films if film.row.is_repair and each.facts.standing.is_rejected)
        if span := next(filter(None, (places.get(each.row.id) for each in (film, *same_segment, *rejected))), None):
            placed.append((film, span))
    return placed


def _state(film: ExaminedFilm) -> str:
    if film.facts.standing.is_rejected:
        return "rejected" if film.is_open else "repaired"
    return "accepted" if film.facts.is_accepted else "to be read" if film.facts.is_usable else "not usable"


def _lane_for(span: Span, lanes: list[list[Span]]) -> int:
    """The first lane in which it covers no other film."""
    free = next((number for number, lane in enumerate(lanes) if not any(map(span.meets, lane))), len(lanes))
    if free == len(lanes) < _MOST_LANES:
        lanes.append([])
    free = min(free, _MOST_LANES - 1)
    lanes[free].append(span)
    return free


def _middle(coverage: Coverage, span: Span) -> float:
    return span.start + (span.end - span.start + (coverage.end - coverage.start) * span.wraps) / 2


def _marks(canvas: _Canvas, placed: list[tuple[ExaminedFilm, Span]], out: float) -> Iterator[Markup]:
    """The positions where films start and gaps begin. By lengths there are none, so the films are named."""
    coverage = canvas.coverage
    whole = coverage.end - coverage.start
    if coverage.basis is Basis.LENGTHS:
        named = [(_middle(coverage, span), (film.row.segment or "")[:6]) for film, span in placed]
    else:
        spans = [*coverage.gaps, *(span for _, span in placed)]
        positions = [coverage.start, *(span.start for span in spans), *([coverage.end] * (not coverage.is_ring))]
        rounded = (round(each) if whole > 20 else each for each in positions if each >= coverage.start)
        named = [(each, coverage.name_of(each)) for each in rounded]
    taken: list[tuple[float, float]] = []
    for position, name in named:
        point = canvas.at(position, out)
        if name and all(math.dist(point, other) > 22 for other in taken):
            taken.append(point)
            yield canvas.label(position, out + 3 * coverage.is_ring, name)


def _flaws(canvas: _Canvas, placed: list[tuple[ExaminedFilm, Span]]) -> Iterator[tuple[str, Markup]]:
    """Without a belt, nothing says which way round a film lies, so its flaws are drawn at its middle."""
    coverage = canvas.coverage
    for film, span in placed:
        causes = causes_among(film.flaws) if film.facts.standing.is_rejected else ()
        for flaw in film.flaws:
            name = "flaw" if flaw not in causes else "flaw to repair" if film.is_open else "repaired flaw"
            place = span
            if coverage.basis is Basis.BELT and flaw.belt_from is not None and flaw.belt_to is not None:
                place = Span(flaw.belt_from, flaw.belt_to + 1e-9)
            x, y = canvas.at(_middle(coverage, place), _WELD)
            yield name, _DOT.format(x, y, *_FLAW_COLOURS[name], flaw.label)


def _legend(canvas: _Canvas, keys: list[tuple[str, str, str]], flaws: list[str]) -> Iterator[Markup]:
    count = len(keys) + len(flaws)
    if canvas.coverage.is_ring:
        places = [(272, 125 + 20 * (row - (count - 1) / 2)) for row in range(count)]
    else:
        places = [(20 + 116 * (place % 3), 102 + 18 * (place // 3)) for place in range(count)]
    for (name, colour, dashes), (x, y) in zip(keys, places, strict=False):
        yield _PATH.format(f"M{x} {y}h16", colour, 6, dashes, name) + _text(x + 21, y + 4, name)
    for name, (x, y) in zip(flaws, places[len(keys) :], strict=True):
        yield _DOT.format(x + 8, y, *_FLAW_COLOURS[name], name) + _text(x + 21, y + 4, name)


def _text(x: float, y: float, text: str, *, anchor: str = "start", size: int = 12, colour: str = _MUTED) -> Markup:
    element = Markup('<text x="{:.1f}" y="{:.1f}" text-anchor="{}" font-size="{}" fill="{}">{}</text>')
    return element.format(x, y, anchor, size, colour, text)
