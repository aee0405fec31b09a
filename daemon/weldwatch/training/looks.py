"""Shows the outliner one seam in several ways: mirrored, and shifted against its strides."""

from collections.abc import Sequence

import numpy as np

from weldwatch.imaging.cells import CELL_PARTS, CELL_PX
from weldwatch.models.backend import ops
from weldwatch.models.labels import UNET_STEP
from weldwatch.models.topology import Tensor

# The axes that are mirrored, and the shift in rows and columns of cells.
LOOKS = (((), (0, 0)), ((2,), (3, 5)), ((1, 2), (6, 2)), ((1,), (5, 7)))
_STRIDE = UNET_STEP // CELL_PX


def mirrored(cells: Tensor, squares: Sequence[int], axes: Sequence[int]) -> Tensor:
    """Mirrors a batch of cells, and the pixels within each. `squares` gives the sides of its first parts."""
    sizes = np.square([*squares, *[1] * (cells.shape[-1] - sum(np.square(squares)))])
    parts = np.split(np.arange(cells.shape[-1]), np.cumsum(sizes)[:-1])
    for axis in axes:
        order = np.concatenate([np.flip(part.reshape(round(len(part) ** 0.5), -1), axis - 1).ravel() for part in parts])
        cells = ops.take(ops.flip(cells, axis), order, axis=-1)
    return cells


def each_look(inputs: Tensor) -> Tensor:
    """A batch in every way, one after the other, as one larger batch."""
    looks = []
    for axes, (top, left) in LOOKS:
        margins = (0, 0), (top, _STRIDE - top), (left, _STRIDE - left), (0, 0)
        looks.append(ops.pad(mirrored(inputs, CELL_PARTS, axes), margins, "symmetric"))
    return ops.concatenate(looks)


def aligned(logits: Tensor) -> Tensor:
    """The answers to `each_look`, turned and shifted back, with a first axis for the look."""
    answers = []
    for each, (axes, (top, left)) in zip(ops.split(logits, len(LOOKS)), LOOKS, strict=True):
        answers.append(mirrored(each[:, top : top - _STRIDE, left : left - _STRIDE], [CELL_PX], axes))
    return ops.stack(answers)
