"""The geometry of band-shaped masks: beads and films."""

import cv2
import numpy as np

from weldwatch.imaging.arrays import Floats, Mask, blur

_SQUARE_ENOUGH = np.radians(1.5)


def hull_points(mask: Mask) -> Floats:
    rims = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.convexHull(np.concatenate(rims)).reshape(-1, 2)


def hull(mask: Mask) -> Mask:
    filled = np.zeros(mask.shape, np.uint8)
    cv2.fillConvexPoly(filled, hull_points(mask), (1,))
    return filled > 0


def depth(mask: Mask) -> Floats:
    """Each pixel's distance to the outside of the mask, or to the edge of the picture."""
    return cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]


def distance_to(mask: Mask) -> Floats:
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3)


def runs(line: Mask) -> list[list[int]]:
    """The start and stop of each stretch that is inside."""
    padded = np.concatenate([[False], line, [False]])
    stretches: list[list[int]] = np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist()
    return stretches


def band_width(band: Mask) -> float:
    """The width of a band, which is four times its mean distance to its edge."""
    return max(4 * float(depth(band).sum()) / max(int(band.sum()), 1) - 2, 1)


def direction(band: Floats) -> float:
    """The way most of its edges run, in radians. That also holds for an ellipse or two parallel seams."""
    angle = along_edges(*np.gradient(blur(band, 2.0)))
    square = round(angle / (np.pi / 2)) * np.pi / 2
    return square if abs(angle - square) < _SQUARE_ENOUGH else angle


def along_edges(dy: Floats, dx: Floats) -> float:
    """The direction in which a picture with these gradients changes least, in radians."""
    return 0.5 * float(np.arctan2(-2 * (dx * dy).sum(), (dy**2 - dx**2).sum()))


def mirror_outside(picture: Floats, film: Mask) -> None:
    """Fills what lies off a convex film with the film's own mirror image along the seam, so that no edge shows."""
    rows = np.flatnonzero(film.any(axis=1))
    if not rows.size:
        return
    body, inside = picture[rows[0] : rows[-1] + 1], film[rows[0] : rows[-1] + 1]
    lengths = np.count_nonzero(inside, axis=1)[:, None].clip(1)
    for lines, own in (body, inside), (body[:, ::-1], inside[:, ::-1]):
        edges = own.argmax(axis=1)[:, None]
        columns = np.arange(edges.max())
        sources = np.where(columns < edges, edges + (edges - 1 - columns) % lengths, columns)
        lines[:, : len(columns)] = np.take_along_axis(lines, sources, axis=1)
    picture[: rows[0]], picture[rows[-1] + 1 :] = picture[rows[0]], picture[rows[-1]]


def film_width(picture: Floats, film: Mask, in_frame: Mask) -> float | None:
    """The film's width between the steepest changes near its long edges, to a fraction of a pixel."""
    columns = np.flatnonzero(film.any(axis=0))[::4]
    edges = np.array([film[:, columns].argmax(axis=0), len(film) - 1 - film[::-1, columns].argmax(axis=0)])
    near = edges[..., None] + np.arange(-4, 5)
    # Rows past the picture count as out of the frame.
    framed = np.pad(in_frame, ((4, 4), (0, 0)))
    seen = framed[near[0, :, 0] + 4, columns] & framed[near[1, :, -1] + 4, columns]
    if np.count_nonzero(seen) < len(columns) / 2:
        return None
    slope = np.abs(np.gradient(picture, axis=0))[near[:, seen], columns[seen, None]]
    top, bottom = np.average(near[:, seen], axis=2, weights=slope**3 + 1e-9)
    # Under perspective, or when the seam crosses the film at a slant, one width is no scale.
    low, middle, high = np.percentile(bottom - top, [25, 50, 75])
    return float(middle) if high - low < 0.05 * middle else None
