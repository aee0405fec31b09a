"""Finds each film in a frame, and the bead and the markers on it."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from weldwatch.domain import Polarity
from weldwatch.imaging.arrays import Floats, Mask, Pixels, blur, components, disc, hysteresis, stretch
from weldwatch.imaging.view import View, edges_of
from weldwatch.inspection import bands
from weldwatch.inspection.film_ends import columns_on_film
from weldwatch.inspection.looking import DARK, FILM, LIGHT, MARKER, Look, look
from weldwatch.inspection.pipes import Pipe, pipes_with_a_weld
from weldwatch.inspection.plausibility import shows_a_weld
from weldwatch.inspection.polarity import judge_polarity, log_odds_from_lead, may_be_a_plate
from weldwatch.inspection.strip import Strip
from weldwatch.inspection.tracking import follow_beads
from weldwatch.models.runtime import Networks

# The side of a square with the first look's area. The later ones are for a narrow bead.
_FIRST_LOOKS_PX = (222, 444, 888)
_UPRIGHT = 1.25
_CLOSE_BEAD_PX = 30
_CLOSE_LOOK_PX = (256, 1536)
_FINER_LOOK_PX, _FINER_BEAD_PX = 704, 50
_LIGHT_BOX, _EVEN_BLACK = 0.8, 0.025
_SURELY_FILM = 0.9
# Shares of the range of levels, and of the area.
_EDGE, _SMALL_FILM = 0.08, 0.15


class Glance(NamedTuple):
    """A first look at a whole picture."""

    view: View
    films: list[tuple[Mask, Floats]]
    """Each film's outline in `view`, and the chance of a bead on it."""
    pipes: list[Pipe]
    """Their walls are not among the beads."""
    shows_film: bool
    """Whether any part looks like a radiograph."""


class _Find(NamedTuple):
    """A weld as a first look showed it. The arrays are in `view`."""

    view: View
    outline: Mask
    bead: Floats
    angle: float
    is_on_a_pipe: bool = False
    polarity: Polarity = Polarity.AUTO


def glance(pixels: Pixels, networks: Networks, size: int = _FIRST_LOOKS_PX[0], part: Floats | None = None) -> Glance:
    """Looks at the whole picture, or at what lies between the corners of a `part`."""
    corners = edges_of(pixels.shape) if part is None else part
    view = View.around(corners, float(np.ptp(corners, axis=0).prod()) ** 0.5 / size)
    picture = view.sample(pixels)
    # The locator knows a seam best when it runs from left to right.
    axes = (1, 0) if _stands_upright(picture) else (0, 1)
    seen = look(picture.transpose(axes), None, networks)
    on_film, light, dark = (np.ascontiguousarray(seen.chance(name).transpose(axes)) for name in (FILM, LIGHT, DARK))
    film, bead = on_film > 0.5, _on_a_radiograph(light + dark, on_film)
    pipes = list(pipes_with_a_weld(picture, film | (bead > 0.5), bead))
    for pipe in pipes:
        bead[pipe.surroundings] = 0
    return Glance(view, list(_films_with_a_bead(picture, film, bead)), pipes, bool(on_film.max() > _SURELY_FILM))


def locate(
    pixels: Pixels,
    networks: Networks,
    polarity: Polarity,
    looks: int = len(_FIRST_LOOKS_PX),
    first: Glance | None = None,
) -> list[Strip]:
    """The films that show a weld, from the top down. Each of up to `looks` looks is closer than the last."""
    for (view, films, pipes, _), too_wide in _glances(pixels, networks, looks, first or glance(pixels, networks)):
        finds = [_Find(view, each.body, each.weld, each.across, True, each.polarity) for each in pipes]
        finds += [_Find(view, outline, bead, bands.direction(bead)) for outline, bead in films]
        strips: list[Strip] = []
        for find in (find for find in finds if bands.band_width(find.bead > 0.4) < too_wide):
            # The first look can see one film as two.
            is_new = not any(_covers(each, view, find.bead > 0) for each in strips)
            if is_new and (strip := _look_closely(pixels, networks, polarity, find)):
                strips.append(strip)
        # The glance may have seen only part of it.
        strips = [strip for strip in strips if strip.bead_width_px < 2 * too_wide * view.step]
        if strips or pipes:
            return strips
    return []


def _glances(pixels: Pixels, networks: Networks, looks: int, seen: Glance) -> Iterator[tuple[Glance, float]]:
    """The first look and the closer ones, each with the width from which a bead was already plain to an earlier one."""
    yield seen, np.inf
    if (part := _around_a_small_film(pixels, seen.view)) is not None:
        yield glance(pixels, networks, part=part), np.inf
    for size in _FIRST_LOOKS_PX[1:looks]:
        # A closer look would only enlarge the picture. From close by, even a flower looks like a weld.
        if seen.view.step < 2 or not seen.shows_film:
            return
        seen = glance(pixels, networks, size)
        yield seen, _CLOSE_BEAD_PX


def _around_a_small_film(pixels: Pixels, whole: View) -> Floats | None:
    """The corners around all of a picture's edges, if the rest is bare. So much backdrop would set a look's levels."""
    picture = cv2.medianBlur(whole.sample(pixels, quick=True), 3)
    is_edge = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, disc(1)) > _EDGE * np.ptp(picture)
    x, y, width, height = cv2.boundingRect(is_edge.view(np.uint8))
    if not 0 < width * height < _SMALL_FILM * picture.size:
        return None
    margin, frame = max(width, height) // 8, edges_of(pixels.shape)
    corners = whole.window(x - margin, y - margin, width + 2 * margin, height + 2 * margin).corners
    return corners.clip(frame.min(axis=0), frame.max(axis=0))


def _on_a_radiograph(bead: Floats, film: Floats) -> Floats:
    """The chance of each bead that surely lies on a film. The locator traces bands in ordinary photographs too."""
    labels = components(hysteresis(bead, 0.25, 0.5))[1]
    is_on_film = np.bincount(labels.ravel(), film.ravel()) > _SURELY_FILM * np.bincount(labels.ravel())
    kept: Floats = bead * (is_on_film[labels] & (labels > 0))
    return kept


def _stands_upright(picture: Floats) -> bool:
    """Whether most of its edges run from top to bottom. The root keeps a few strong ones from deciding."""
    down, across = np.sqrt(np.abs(np.gradient(blur(picture, 3.0)))).mean(axis=(1, 2))
    return bool(across > _UPRIGHT * down)


def _covers(strip: Strip, view: View, bead: Mask) -> bool:
    x, y = strip.view.from_source(view.to_source(np.argwhere(bead)[:, ::-1])).round().astype(int).T
    within = (x >= 0) & (x < strip.view.width) & (y >= 0) & (y < strip.view.height)
    return bool(strip.film[y[within], x[within]].sum() > len(x) / 2)


def _is_a_speck(bead: Mask) -> bool:
    """On a film with no weld, an IQI wire can pass for a bead. Even a small pipe's is longer or wider."""
    extent, film = float(np.hypot(*np.ptp(np.argwhere(bead), axis=0))), int(max(bead.shape))
    return extent < 0.12 * film and bands.band_width(bead) < 0.013 * film


def _films_with_a_bead(picture: Floats, on_film: Mask, bead: Floats) -> Iterator[tuple[Mask, Floats]]:
    # Taking a pipe's surroundings out can leave a faint remnant.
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
    coarse = look(picture, core, networks)
    fine, lead = _finer_look(pixels, view, core, rough, networks) or (coarse, _lead_in(picture, coarse, core))
    # Each scale errs in its own way.
    seen = Look(*np.mean([coarse, fine], axis=0))
    # A neighbouring film can reach into the margin. It has its own turn.
    own = in_frame & (cv2.dilate(expected.astype(np.uint8), disc(4)) > 0)
    either = (np.maximum(seen.bead(is_light=True), seen.bead(is_light=False)) > 0.5) & own
    if not either.any() or _is_a_speck(either):
        return None

    polarity = find.polarity if polarity is Polarity.AUTO else polarity
    is_light, is_sure = polarity is Polarity.WELD_LIGHT, True
    if polarity is Polarity.AUTO:
        is_light, is_sure = judge_polarity(seen.chance(LIGHT) * own, seen.chance(DARK) * own, lead)
    chance = as_seen = seen.bead(is_light) * own
    low, high = np.percentile(picture[core], [0.5, 99.5]).tolist()
    black, white = (low, high) if is_light else (high, low)
    levels = stretch(picture, low, high) if is_light else 255 - stretch(picture, low, high)
    if find.is_on_a_pipe:
        # The locator would run the two sides of a narrow ellipse together, and may take the walls for beads.
        chance = blur(rough_bead, find.view.step / view.step) * expected
    if not (chance > 0.5).any():
        return None
    film = _carried_to(bands.hull((own & (seen.chance(FILM, is_light) > 0.5)) | (chance > 0.5)), spanned) & in_frame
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
        markers=_markers(fine) & film,
        black=black,
        white=white,
        polarity_is_sure=is_sure,
        bead_width_px=tracks[0].usual_width * view.step,
        film_width_px=width * view.step if width and not find.is_on_a_pipe else None,
        is_on_a_pipe=find.is_on_a_pipe,
    )
    return strip if shows_a_weld(strip, as_seen, lead, pixels.shape) else None


def _markers(seen: Look) -> Mask:
    return cv2.morphologyEx(hysteresis(seen.chance(MARKER), 0.5, 0.8).astype(np.uint8), cv2.MORPH_CLOSE, disc(2)) > 0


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


def _finer_look(pixels: Pixels, view: View, core: Mask, bead: Mask, networks: Networks) -> tuple[Look, float] | None:
    """A look on the scale of lettering, redrawn in the view, and its `_lead_in`. None if the view is as fine."""
    shrink = max(view.width / _FINER_LOOK_PX, bands.band_width(bead) / _FINER_BEAD_PX, 0.5)
    if shrink >= 1:
        return None
    finer = View.around(view.corners, shrink * view.step, view.angle)
    picture, within = finer.sample(pixels), finer.carry(core.astype(np.uint8), view) > 0
    bands.mirror_outside(picture, _in_frame(finer, pixels.shape))
    seen = look(picture, within, networks)
    return Look(*(view.carry(each, finer) for each in seen)), _lead_in(picture, seen, within)


def _lead_in(picture: Floats, seen: Look, within: Mask) -> float:
    """What the markers say of the polarity."""
    return log_odds_from_lead(picture, seen.chance(MARKER) * within)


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
