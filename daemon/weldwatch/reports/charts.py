"""Charts as inline SVG.

They are styled by attributes alone: page CSS does not reach them in a PDF, and the web pages' content
security policy allows no inline style. Series differ in lightness and outline, so they survive grey print.
"""

import math
from collections.abc import Sequence

from markupsafe import Markup

from weldwatch.store.figures import DayFigures, KindCount

_WIDTH, _HEIGHT = 380, 200
_INK, _MUTED, _RULE = "#16202b", "#55616e", "#d5dae0"
_SOLID = Markup('fill="#1f3a5f"')
_OUTLINED = Markup('fill="#fbd58a" stroke="#8a5a00" stroke-width="0.8"')
_PALE = Markup('fill="#cfd6de"')


def pareto_chart(kinds: Sequence[KindCount]) -> Markup:
    """One bar a kind, the longest first, with its count and the running share."""
    if not kinds:
        return _empty("No flaws in these days")
    left, span, pitch = 118, 180, 28
    total, longest = sum(k.standing for k in kinds), max(k.standing for k in kinds)
    parts = [_legend((_SOLID, "confirmed", 0), (_OUTLINED, "flagged, not reviewed", 84))]
    parts.append(_text(_WIDTH, 12, "running share", anchor="end"))
    running = 0
    for index, kind in enumerate(kinds):
        top = 28 + index * pitch
        running += kind.standing
        confirmed, unreviewed = (span * count / longest for count in (kind.confirmed, kind.unreviewed))
        parts += [
            _text(left - 8, top + 13, kind.kind.label.capitalize(), anchor="end", fill=_INK),
            _bar(left, top, confirmed, 18, _SOLID),
            _bar(left + confirmed, top, unreviewed, 18, _OUTLINED),
            _text(left + confirmed + unreviewed + 5, top + 13, f"{kind.standing:,}", fill=_INK),
            _text(_WIDTH, top + 13, f"{running / total:.0%}", anchor="end"),
        ]
    words = "; ".join(f"{k.kind.label}: {k.confirmed} confirmed, {k.unreviewed} not reviewed" for k in kinds)
    return _svg(f"Flaws by kind. {words}", parts, height=28 + len(kinds) * pitch)


def trend_chart(days: Sequence[DayFigures]) -> Markup:
    """Films a day, stacked by outcome."""
    busiest = max((day.films for day in days), default=0)
    if not busiest:
        return _empty("No films in these days")
    left, top, bottom = 36, 30, _HEIGHT - 22
    step = _round_step(busiest / 4)
    ceiling = step * math.ceil(busiest / step)
    per_film, pitch = (bottom - top) / ceiling, (_WIDTH - left) / len(days)
    parts = [_legend((_SOLID, "repair ordered", 0), (_OUTLINED, "flagged, undecided", 108), (_PALE, "other", 242))]
    for count in range(0, ceiling + 1, step):
        y = bottom - count * per_film
        parts += [_bar(left, y, _WIDTH - left, 0.6, Markup('fill="{}"').format(_RULE))]
        parts += [_text(left - 5, y + 4, f"{count:,}", anchor="end")]
    for index, day in enumerate(days):
        x, y = left + index * pitch, float(bottom)
        other = day.films - day.rejected - day.flagged
        for count, paint in ((day.rejected, _SOLID), (day.flagged, _OUTLINED), (other, _PALE)):
            y -= count * per_film
            parts.append(_bar(x + pitch * 0.15, y, pitch * 0.7, count * per_film, paint))
        if (len(days) - 1 - index) % 7 == 0:
            parts.append(_bar(x + pitch / 2 - 0.5, bottom, 1, 4, _SOLID))
            centre = min(x + pitch / 2, _WIDTH - 20)
            parts.append(_text(centre, bottom + 16, f"{day.day.day} {day.day:%b}", anchor="middle"))
    films, rejected = sum(day.films for day in days), sum(day.rejected for day in days)
    return _svg(f"Films a day: {films} in {len(days)} days, {rejected} with a repair ordered", parts)


def _round_step(least: float) -> int:
    power = int(10 ** max(0, math.floor(math.log10(least))))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def _empty(words: str) -> Markup:
    return _svg(words, [_text(0, 16, words)], height=28)


def _svg(label: str, parts: Sequence[Markup], height: int = _HEIGHT) -> Markup:
    return Markup(
        '<svg class="chart" viewBox="0 0 {} {}" role="img" aria-label="{}" font-size="12" '
        'font-family="Helvetica, Arial, sans-serif">{}</svg>'
    ).format(_WIDTH, height, label, Markup().join(parts))


def _legend(*entries: tuple[Markup, str, int]) -> Markup:
    return Markup().join(_bar(x + 1, 3, 10, 10, paint) + _text(x + 15, 12, words) for paint, words, x in entries)


def _bar(x: float, y: float, width: float, height: float, paint: Markup) -> Markup:
    if not width or not height:
        return Markup()
    shape = Markup('<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" {}/>')
    return shape.format(x, y, width, height, paint)


def _text(x: float, y: float, words: str, anchor: str = "start", fill: str = _MUTED) -> Markup:
    shape = Markup('<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}">{}</text>')
    return shape.format(x, y, anchor, fill, words)
