"""Renders the pages of an evaluation, and draws training curves for them as inline SVG."""

from collections.abc import Sequence
from itertools import groupby

import jinja2
from markupsafe import Markup

from weldwatch.resources import resource_folder
from weldwatch.training.record import CurvePoint

_WIDTH, _HEIGHT = 380, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 372, 26, 178
_SERIES = {"": ("training", "#1f3a5f", "none"), "validation_": ("held out", "#b36b00", "5 3")}


def render_evaluation(template: str, **values: object) -> str:
    loader = jinja2.FileSystemLoader(resource_folder("templates") / "evaluation")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return templates.get_template(template).render(values)


def curve_chart(curve: Sequence[CurvePoint], measure: str) -> Markup:
    """Draws "accuracy" or "loss". Points are evenly spaced, and each stage is named where it ends."""
    series = {prefix: [getattr(point, prefix + measure) for point in curve] for prefix in _SERIES}
    known = [value for values in series.values() for value in values if value is not None]
    if not known:
        return Markup()
    low, span = min(known), max(max(known) - min(known), 0.01)
    xs = [_LEFT + (_RIGHT - _LEFT) * (index + 1) / len(curve) for index in range(len(curve))]
    parts = [_text(_LEFT, 12, measure.capitalize(), "start")]
    for share in 0, 0.5, 1:
        y = _BOTTOM - share * (_BOTTOM - _TOP)
        parts += [_line([(_LEFT, y), (_RIGHT, y)], "#d5dae0"), _text(_LEFT - 5, y + 4, f"{low + share * span:.2f}")]
    for _, stage in groupby(zip(curve, xs, strict=True), key=lambda each: each[0].stage):
        *_, (point, x) = stage
        parts += [_line([(x, _TOP), (x, _BOTTOM)], "#d5dae0"), _text(x, _BOTTOM + 16, f"{point.stage}: {point.step}")]
    for key_x, (prefix, (name, colour, dashes)) in zip((200, 290), _SERIES.items(), strict=True):
        values = zip(xs, series[prefix], strict=True)
        if points := [(x, _BOTTOM - (v - low) / span * (_BOTTOM - _TOP)) for x, v in values if v is not None]:
            parts += [_line(points, colour, dashes), _line([(key_x, 8), (key_x + 22, 8)], colour, dashes)]
            parts.append(_text(key_x + 27, 12, name, "start"))
    svg = Markup('<svg class="chart" viewBox="0 0 {} {}" role="img" aria-label="{} by step" font-size="12">{}</svg>')
    return svg.format(_WIDTH, _HEIGHT, measure, Markup().join(parts))


def _line(points: Sequence[tuple[float, float]], colour: str, dashes: str = "none") -> Markup:
    line = Markup('<polyline points="{}" fill="none" stroke="{}" stroke-width="1.5" stroke-dasharray="{}"/>')
    return line.format(" ".join(f"{x:.1f},{y:.1f}" for x, y in points), colour, dashes)


def _text(x: float, y: float, words: str, anchor: str = "end") -> Markup:
    return Markup('<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="#55616e">{}</text>').format(x, y, anchor, words)
