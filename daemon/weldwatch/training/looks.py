"""Shows the outliner one seam in several ways: mirrored, and shifted against its strides."""

from collections.abc import Callable, Sequence

import numpy as np

from weldwatch.imaging.cells import CELL_PARTS, CELL_PX
from weldwatch.models.backend import ops
from weldwatch.models.labels import UNET_STEP
from weldwatch.models.topology import Tensor

# The axes that are mirrored, and the shift in rows and columns of cells.
_LOOKS = (((), (0, 0)), ((2,), (3, 5)), ((1, 2), (6, 2)), ((1,), (5, 7)))
_STRIDE = UNET_STEP // CELL_PX


def mirrored(cells: Tensor, squares: Sequence[int], axes: Sequence[int]) -> Tensor:
    """Mirrors a batch of cells, and the pixels within each. `squares` gives the sides of its first parts."""
    sizes = np.square([*squares, *[1] * (cells.shape[-1] - sum(np.square(squares)))])
    parts = np.split(np.arange(cells.shape[-1]), np.cumsum(sizes)[:-1])
    for axis in axes:
        order = np.concatenate([np.flip(part.reshape(round(len(part) ** 0.5), -1), axis - 1).ravel() for part in parts])
        cells = ops.take(ops.flip(cells, axis), order, axis=-1)
    return cells


def mean_logits(outliner: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
    """The mean of its answers over four looks, which chance sways far less than it does one."""
    total, (_, height, width, _) = 0, inputs.shape
    for axes, (top, left) in _LOOKS:
        margins = (0, 0), (top, -top % _STRIDE), (left, -left % _STRIDE), (0, 0)
        logits = outliner(ops.pad(mirrored(inputs, CELL_PARTS, axes), margins, "symmetric"))
        total += mirrored(logits[:, top : top + height, left : left + width], [CELL_PX], axes)
    return total / len(_LOOKS)
