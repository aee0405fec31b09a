"""Draws plain flaws into a real film, so that a miss can be counted. Train on none of these shapes."""

import cv2
import numpy as np

FINE = ("crack_along", "crack_across", "lack_of_penetration", "pore")
GROSS = ("burn_through", "open_groove", "tungsten", "missing_weld")
FINE_DEPTH, LEAST_LEVELS = 0.22, 12


def plant(film, label, kinds, rng):
    """Returns the film with one flaw of each kind on its seam, and each flaw's (kind, box)."""
    picture, planted = film.astype("f4"), []
    seam = np.array(label["seam"], float)
    for kind, x in zip(rng.permutation(kinds), places(label, len(kinds), rng), strict=True):
        top, bottom = (np.interp(x, seam[:, 0], seam[:, side]) for side in (1, 2))
        mask = np.zeros(film.shape, "u1")
        softness_mm, depth = _draw(mask, kind, np.array([x, (top + bottom) / 2]), bottom - top, label["mm_per_px"], rng)
        soft = cv2.GaussianBlur(mask.astype("f4") / 255, (0, 0), softness_mm / label["mm_per_px"])
        box = cv2.boundingRect(mask)
        grey = float(np.median(film[mask > 0]))
        # A share of the light that the weld lets through, and never lost in a dark film's few grey levels.
        picture -= soft / soft.max() * np.sign(depth) * max(abs(depth) * grey, LEAST_LEVELS)
        planted.append((str(kind), box))
    return picture.clip(0, 255).round().astype("u1"), planted


def places(label, count, rng):
    """Spread along the labelled stretch of seam, clear of the IQI's wires where there is room."""
    margin = 16 / label["mm_per_px"]
    along = np.arange(label["seam"][0][0] - margin, label["seam"][-1][0] + margin)
    for iqi in label["iqis"]:
        along = along[(along < min(iqi["wires_x"]) - margin) | (along > max(iqi["wires_x"]) + margin)]
    return [float(np.quantile(along, (k + rng.uniform(0.4, 0.6)) / count, method="nearest")) for k in range(count)]


def _draw(mask, kind, centre, bead_px, mm_per_px, rng):
    """Draws the outline. Returns its edge's softness in mm, and its depth (negative is bright)."""

    def px(low, high):
        return rng.uniform(low, high) / mm_per_px

    def line(points, width_px):
        cv2.polylines(mask, [np.int32(points * 16)], False, 255, max(round(width_px), 1), cv2.LINE_AA, 4)

    def blob(length_px, width_px):
        cv2.ellipse(mask, (tuple(centre), (length_px, width_px), rng.uniform(-8, 8)), 255, -1, cv2.LINE_AA)

    def course(length_px, wander_mm, across=False):
        steps = max(int(length_px * mm_per_px), 2)
        drift = np.cumsum(rng.normal(0, wander_mm / mm_per_px, steps))
        points = np.column_stack([np.linspace(-length_px / 2, length_px / 2, steps), drift - drift.mean()])
        return centre + (points[:, ::-1] if across else points)

    match kind:
        case "crack_along":
            line(course(px(12, 25), 0.25), px(0.15, 0.3))
            return 0.12, FINE_DEPTH
        case "crack_across":
            line(course(0.7 * bead_px, 0.25, across=True), px(0.15, 0.3))
            return 0.12, FINE_DEPTH
        case "lack_of_penetration":
            line(course(px(15, 28), 0.01), px(0.5, 1))
            return 0.15, FINE_DEPTH
        case "pore":
            blob(*[px(1.8, 3)] * 2)
            return 0.3, FINE_DEPTH
        case "burn_through":
            blob(px(6, 12), px(4, 7))
            return 0.5, 0.55
        case "open_groove":
            line(course(px(18, 26), 0.05), px(3, 5))
            return 0.3, 0.55
        case "tungsten":
            blob(px(1.5, 3.5), px(1.2, 2))
            return 0.12, -0.6
        case "missing_weld":
            blob(px(16, 24), 0.9 * bead_px)
            return 1.0, 0.6
