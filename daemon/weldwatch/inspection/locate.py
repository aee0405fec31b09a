"""Finds each film in a frame, and the bead and the markers on it."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from weldwatch.domain import Polarity
from weldwatch.imaging.arrays import Floats, Mask, Pixels, blur, components, disc, hysteresis, sigmoid, stretch
from weldwatch.imaging.relief import overview
from weldwatch.imaging.view import View, edges_of
from weldwatch.inspection import bands
from weldwatch.inspection.film_ends import columns_on_film
from weldwatch.inspection.pipes import Pipe, pipes_with_a_weld
from weldwatch.inspection.plausibility import shows_a_weld
from weldwatch.inspection.polarity import judge_polarity, log_odds_from_lead, may_be_a_plate
from weldwatch.inspection.strip import Strip
from weldwatch.inspection.tracking import follow_beads
from weldwatch.models.labels import LOCATOR_MAPS
from weldwatch.models.runtime import Networks

_FILM, _LIGHT, _DARK, _MARKER = (LOCATOR_MAPS.index(name) for name in ("film", "light_bead", "dark_bead", "marker"))
_AS_NEGATIVE = [_FILM, _DARK, _LIGHT, _MARKER]
# The side of a square with the first look's area. The later ones are for a narrow bead, or a film that is small.
_FIRST_LOOKS_PX = (222, 444, 888)
_UPRIGHT = 1.25
_CLOSE_BEAD_PX = 30
_CLOSE_LOOK_PX = (256, 1536)
_MARKER_LOOK_PX = 704
_LIGHT_SHARE = 0.9
_LIGHT_BOX, _EVEN_BLACK = 0.8, 0.025
_LEAST_FILM, _MOST_RESTORED = 0.25, 0.8
# Looks are padded to multiples of this, because TensorFlow keeps memory for every shape that it has seen.
_LOOK_STEP_PX = 64
# The locator takes a thin strip for an ordinary photograph, so the metal at its edges is carried on.
_THIN_ROWS, _PADDED_ROWS = 56, 80


class Glance(NamedTuple):
    """A first look at a whole picture."""

    view: View
    films: list[tuple[Mask, Floats]]
    """Each film's outline in `view`, and the chance of a bead on it."""
    pipes: list[Pipe]
    """Their walls are not among the beads."""


class _Find(NamedTuple):
    """A weld as a first look showed it. The arrays are in `view`."""

    view: View
    outline: Mask
    bead: Floats
    angle: float
    is_on_a_pipe: bool = False
    polarity: Polarity = Polarity.AUTO


def glance(pixels: Pixels, networks: Networks, size: int = _FIRST_LOOKS_PX[0]) -> Glance:
    view = View.around(edges_of(pixels.shape), pixels.size**0.5 / size)
    picture = view.sample(pixels)
    # The locator knows a seam best when it runs from left to right.
    axes = (1, 0, 2) if _stands_upright(picture) else (0, 1, 2)
    maps = _chances(*_look(picture.transpose(axes[:2]), None, networks)).transpose(axes)
    film, bead = maps[..., _FILM] > 0.5, np.ascontiguousarray(maps[..., _LIGHT] + maps[..., _DARK])
    pipes = list(pipes_with_a_weld(picture, film | (bead > 0.5), bead))
    for pipe in pipes:
        bead[pipe.surroundings] = 0
    return Glance(view, list(_films_with_a_bead(picture, film, bead)), pipes)


def locate(
    pixels: Pixels,
    networks: Networks,
    polarity: Polarity,
    looks: int = len(_FIRST_LOOKS_PX),
    first: Glance | None = None,
) -> list[Strip]:
    """The films that show a weld, from the top down. Each of up to `looks` looks is closer than the last."""
    for size in _FIRST_LOOKS_PX[:looks]:
        view, films, pipes = first if first and size == _FIRST_LOOKS_PX[0] else glance(pixels, networks, size)
        finds = [_Find(view, each.body, each.weld, each.across, True, each.polarity) for each in pipes]
        finds += [_Find(view, outline, bead, bands.direction(bead)) for outline, bead in films]
        strips: list[Strip] = []
        for find in finds:
            # The first look can see one film as two.
            is_new = not any(_covers(each, view, find.bead > 0) for each in strips)
            if is_new and (strip := _look_closely(pixels, networks, polarity, find)):
                strips.append(strip)
        # A closer look would only enlarge the picture.
        if strips or pipes or view.step < 2:
            return strips
    return []


def _stands_upright(picture: Floats) -> bool:
    """Whether most of its edges run from top to bottom. The root keeps a few strong ones from deciding."""
    down, across = np.sqrt(np.abs(np.gradient(blur(picture, 3.0)))).mean(axis=(1, 2))
    return bool(across > _UPRIGHT * down)


def _covers(strip: Strip, view: View, bead: Mask) -> bool:
    x, y = strip.view.from_source(view.to_source(np.argwhere(bead)[:, ::-1])).round().astype(int).T
    within = (x >= 0) & (x < strip.view.width) & (y >= 0) & (y < strip.view.height)
    return bool(strip.film[y[within], x[within]].sum() > len(x) / 2)


def _look(picture: Floats, within: Mask | None, networks: Networks) -> tuple[Floats, Floats]:
    """The logits from the picture and those from its negative, both in the picture's own terms."""
    more = (_PADDED_ROWS - len(picture)) // 2 if len(picture) < _THIN_ROWS else 0
    rows, own = ((more, more), (0, 0)), slice(more, more + len(picture))
    channels = overview(np.pad(picture, rows, "edge"), None if within is None else np.pad(within, rows))
    return _logits(channels, networks)[own], _logits(-channels, networks)[own, :, _AS_NEGATIVE]


def _chances(as_it_is: Floats, negative: Floats, share: float = 0.5) -> Floats:
    """With even shares, a picture and its negative get the same maps with the beads swapped."""
    return sigmoid(share * as_it_is + (1 - share) * negative)


def _logits(channels: Floats, networks: Networks) -> Floats:
    height, width, _ = channels.shape
    rows, columns = -height % _LOOK_STEP_PX, -width % _LOOK_STEP_PX
    top, left = rows // 2, columns // 2
    logits = networks.locate(np.pad(channels, ((top, rows - top), (left, columns - left), (0, 0))))
    return cv2.resize(logits, None, fx=2, fy=2)[top : top + height, left : left + width]


def _markers(pixels: Pixels, view: View, core: Mask, networks: Networks) -> tuple[Mask, float]:
    """The markers, and what they say of the polarity. Letters are finer than a bead, so they get a closer look."""
    closer = View.around(view.corners, max(view.step * view.width / _MARKER_LOOK_PX, view.step / 2), view.angle)
    closer = closer if closer.step < view.step else view
    picture, within = closer.sample(pixels), closer.carry(core.astype(np.uint8), view) > 0
    as_it_is, negative = _look(picture, within, networks)
    chance = _chances(as_it_is[..., _MARKER], negative[..., _MARKER])
    markers = hysteresis(view.carry(chance, closer), 0.3, 0.7).astype(np.uint8)
    return cv2.morphologyEx(markers, cv2.MORPH_CLOSE, disc(2)) > 0, log_odds_from_lead(picture, chance * within)


def _is_a_speck(bead: Mask) -> bool:
    """On a film with no weld, an IQI wire can pass for a bead. Even a small pipe's is longer or wider."""
    extent, film = float(np.hypot(*np.ptp(np.argwhere(bead), axis=0))), int(max(bead.shape))
    return extent < 0.12 * film and bands.band_width(bead) < 0.013 * film


def _films_with_a_bead(picture: Floats, on_film: Mask, bead: Floats) -> Iterator[tuple[Mask, Floats]]:
    bead *= hysteresis(bead, 0.25, 0.5)
    lit = picture > picture.min() + _LIGHT_BOX * np.ptp(picture)
    for film in _with_a_bead(on_film | (bead > 0), bead):
        # The light between two films can pass for a burnt-out part of one.
        parts = _with_a_bead(film & (~lit | (bead > 0.5)), bead * (bead > 0.85))
        for each in parts if _lie_side_by_side(parts, bead * film) else [film]:
            # Films are convex, so a burnt-out or glaring part of one is not lost.
            yield bands.hull(each), bead * each


def _with_a_bead(films: Mask, bead: Floats) -> list[Mask]:
    count, labels = components(films)
    return [labels == label for label in np.flatnonzero(np.bincount(labels[films & (bead > 0)], minlength=count) >= 60)]


def _lie_side_by_side(parts: list[Mask], bead: Floats) -> bool:
    """Whether there are several, each beside the others and none further along the seam."""
    if len(parts) < 2:
        return False
    angle = bands.direction(bead)
    along = [np.argwhere(part) @ (np.sin(angle), np.cos(angle)) for part in parts]
    return bool(min(map(np.max, along)) - max(map(np.min, along)) > 0.5 * max(map(np.ptp, along)))


def _look_closely(pixels: Pixels, networks: Networks, polarity: Polarity, find: _Find) -> Strip | None:
    view = _close_view(pixels.shape, find)
    picture, in_frame = view.sample(pixels), _in_frame(view, pixels.shape)
    expected = (view.carry(find.outline.astype(np.float32), find.view) > 0.5) & in_frame
    if np.count_nonzero(bands.depth(expected) > 2) < 100:
        return None
    # The corners of a turned view lie outside the frame, where the frame's edge would draw streaks.
    bands.mirror_outside(picture, in_frame)
    rough_bead = view.carry(find.bead, find.view)
    rough = rough_bead * expected > 0.4
    if find.is_on_a_pipe:
        spanned = np.asarray(expected[rough.any(axis=1)].any(axis=0))
    else:
        spanned = columns_on_film(picture, expected, rough)
    expected = _carried_to(expected, spanned) & in_frame
    core = bands.depth(expected) > 2
    if not core.any():
        return None
    logits = _look(picture, core, networks)
    # A neighbouring film can reach into the margin. It has its own turn.
    own = (in_frame & (cv2.dilate(expected.astype(np.uint8), disc(4)) > 0))[..., None]
    either = (np.maximum(*logits)[..., [_LIGHT, _DARK]].max(axis=2) > 0) & own[..., 0]
    if not either.any() or _is_a_speck(either):
        return None
    markers, lead = _markers(pixels, view, core, networks)

    polarity = find.polarity if polarity is Polarity.AUTO else polarity
    is_light, is_sure = polarity is Polarity.WELD_LIGHT, True
    if polarity is Polarity.AUTO:
        maps = _chances(*logits) * own
        is_light, is_sure = judge_polarity(maps[..., _LIGHT], maps[..., _DARK], lead)
    # The locator knows a weld best when it is shown light.
    maps = _chances(*logits, _LIGHT_SHARE if is_light else 1 - _LIGHT_SHARE) * own
    as_seen = maps[..., _LIGHT if is_light else _DARK]
    # Where fog makes the locator doubt that this is a film at all, it doubts the bead as much.
    chance = np.maximum(as_seen, np.minimum(as_seen / np.maximum(maps[..., _FILM], _LEAST_FILM), _MOST_RESTORED))
    low, high = np.percentile(picture[core], [0.5, 99.5]).tolist()
    black, white = (low, high) if is_light else (high, low)
    levels = stretch(picture, low, high) if is_light else 255 - stretch(picture, low, high)
    if find.is_on_a_pipe:
        # The locator would run the two sides of a narrow ellipse together, and still takes the walls for beads.
        chance = blur(rough_bead, find.view.step / view.step) * expected
    if not (chance > 0.5).any():
        return None
    film = _carried_to(bands.hull((maps[..., _FILM] > 0.5) | (chance > 0.5)), spanned) & in_frame
    bead, tracks = follow_beads(chance, film, levels)
    if not tracks or _is_a_speck(bead):
        return None
    if polarity is Polarity.AUTO and not is_light and may_be_a_plate(tracks[0], in_frame):
        return None
    # A dark film and the black mask around it can look like one film.
    width = bands.film_width(picture, film, in_frame)
    if not width and (width := bands.film_width(picture, unmasked := _without_mask(picture, film), in_frame)):
        film = film & (unmasked | bead).any(axis=1, keepdims=True)
    strip = Strip(
        view=view,
        picture=levels,
        film=film,
        bead=bead,
        tracks=tracks,
        markers=markers & film,
        black=black,
        white=white,
        polarity_is_sure=is_sure,
        bead_width_px=tracks[0].usual_width * view.step,
        film_width_px=width * view.step if width and not find.is_on_a_pipe else None,
        is_on_a_pipe=find.is_on_a_pipe,
    )
    return strip if shows_a_weld(strip, as_seen, lead, pixels.shape) else None


def _without_mask(picture: Floats, film: Mask) -> Mask:
    """The film, less the even black that reaches in from the picture's top or bottom."""
    black, white = np.percentile(picture, [2, 99])
    labels = components(picture < black + _EVEN_BLACK * (white - black))[1]
    rest = film & ~np.isin(labels, np.setdiff1d(labels[[0, -1]], [0]))
    return bands.hull(rest) if rest.any() else film


def _carried_to(film: Mask, spanned: Mask) -> Mask:
    """The film over just those columns. Its ends are often traced with corners cut, so they are squared off."""
    first, *_, last = np.flatnonzero(film.any(axis=0)).repeat(2).tolist()
    corner, carried = (last - first) // 8 + 1, film.copy()
    carried[:, : first + corner] |= film[:, first + corner - 1, None]
    carried[:, last + 1 - corner :] |= film[:, last + 1 - corner, None]
    return carried & spanned


def _close_view(shape: tuple[int, ...], find: _Find) -> View:
    """The film along its seam, with a margin that shows its edges where the frame has room for one."""
    points = find.view.to_source(bands.hull_points(find.outline))
    extent = View.around(points, 1, find.angle)
    length = max(extent.width, extent.height)
    margin = 0.04 * length * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    points = np.clip(points[:, None] + margin, -0.5, np.array(shape[::-1]) - 0.5).reshape(-1, 2)
    step = bands.band_width(find.bead > 0.4) * find.view.step / _CLOSE_BEAD_PX
    step = max(float(np.clip(step, length / _CLOSE_LOOK_PX[1], length / _CLOSE_LOOK_PX[0])), 1)
    view = View.around(points, step, find.angle)
    # The film may go on along the seam, by up to as much again.
    left, right = np.percentile(view.from_source(edges_of(shape))[:, 0], [0, 100]).round().astype(int).tolist()
    left, right = max(min(left, 0), -view.width), min(max(right, view.width), 2 * view.width)
    return view.window(left, 0, right - left, view.height)


def _in_frame(view: View, shape: tuple[int, ...]) -> Mask:
    x, y = np.moveaxis(view.places + 0.5, 2, 0)
    inside: Mask = (x > 0) & (x < shape[1]) & (y > 0) & (y < shape[0])
    return inside
