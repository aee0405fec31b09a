"""The eight shape features of Carvalho et al., for a mask whose x axis runs along the seam."""

from collections.abc import Sequence
from dataclasses import astuple

import cv2
import numpy as np

from weldwatch.domain import SHAPE_FEATURES, Shape
from weldwatch.imaging.arrays import Floats, Mask

# The variance of one pixel's own area. With it, a line one pixel wide has a width.
_PIXEL_VARIANCE = 1 / 12
_UNBOUNDED = np.isin(SHAPE_FEATURES, ("aspect_ratio", "box_ratio", "radius_ratio", "roundness"))


def mask_of(points: Floats) -> Mask:
    """Pixels given as (x, y), in the smallest box that holds them."""
    x, y = (points - points.min(axis=0)).T
    mask = np.zeros((y.max() + 1, x.max() + 1), bool)
    mask[y, x] = True
    return mask


def shape_at(points: Floats, picture: Floats) -> Shape:
    return shape_of(mask_of(points), picture[points[:, 1], points[:, 0]])


def feature_rows(shapes: Sequence[Shape]) -> Floats:
    """A row for each shape, in the order of SHAPE_FEATURES."""
    return np.array([astuple(shape) for shape in shapes], float).reshape(-1, len(SHAPE_FEATURES))


def network_inputs(features: Floats) -> Floats:
    """Features as a network takes them: the four that run into the hundreds become logarithms."""
    return np.where(_UNBOUNDED, np.log(np.maximum(features, 1e-3)), features)


def shape_of(mask: Mask, levels: Floats) -> Shape:
    """Measures a mask's shape.

    `levels` are the grey levels inside the mask, from 0 to 255. The outline is that of its largest piece.
    """
    points = np.argwhere(mask)[:, ::-1].astype(float)
    centred = points - points.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred / len(points) + _PIXEL_VARIANCE * np.eye(2))
    width, height = np.ptp(points, axis=0) + 1

    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=len)
    rim = contour[:, 0].astype(float)
    radii = np.hypot(*(rim - rim.mean(axis=0)).T) + 0.5
    # A contour runs through the centres of the rim's pixels, in steps. Smoothing the steps and
    # moving it out by half a pixel gives the true perimeter and area.
    smooth = cv2.approxPolyDP(contour, 0.9, True)
    inner = cv2.arcLength(smooth, True)
    perimeter, area = inner + np.pi, cv2.contourArea(smooth) + inner / 2 + np.pi / 4
    return Shape(
        aspect_ratio=round(float(np.sqrt(variances[1] / variances[0])), 3),
        area_over_box=round(len(points) / float(width * height), 3),
        box_ratio=round(float(width / height), 3),
        angle_deg=round(float(np.degrees(np.arctan2(abs(directions[1, 1]), abs(directions[0, 1])))), 1),
        radius_ratio=round(float(radii.max() / radii.min()), 3),
        roundness=round(float(perimeter**2 / (4 * np.pi * area)), 3),
        fractal_dimension=round(_fractal_dimension(rim), 3),
        mean_density=round(float(np.clip(levels.mean(), 0, 255)), 1),
    )


def _fractal_dimension(rim: Floats) -> float:
    """From how the outline's length grows as the stride that measures it shrinks."""
    strides = [stride for stride in (3, 6, 12, 24) if 8 * stride <= len(rim)]
    if len(strides) < 2:
        return 1.0
    lengths = [np.hypot(*(rim - np.roll(rim, stride, axis=0)).T).sum() / stride for stride in strides]
    return float(np.clip(1 - np.polyfit(np.log(strides), np.log(lengths), 1)[0], 1, 2))
