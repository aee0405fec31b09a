"""How the three networks are wired, for any runtime that can supply the layers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from weldwatch.imaging.arrays import Floats
from weldwatch.imaging.cells import CELL_CHANNELS, CELL_PX
from weldwatch.imaging.relief import OVERVIEW_CHANNELS
from weldwatch.models.labels import LOCATOR_MAPS, TILE_LABELS

Tensor = Any
Network = Any
Run = Callable[[Floats], Floats]
"""A batch to its logits."""
Ranges = dict[str, tuple[float, float]]
"""The least and the greatest value that goes into each convolution."""
NORM_SUFFIX = "_norm"
NORM_EPSILON = 1e-5

_RESNET_STAGES = ((64, 3), (128, 4), (256, 6), (512, 3))
_OUTLINER_WIDTHS = (64, 96, 128, 192)
# With every value under a low ceiling, 8 bits are fine enough for the faintest line.
_CEILING = 6.0


class Layers(Protocol):
    """The layers that a runtime must supply. A `name` is that of the layer's weights."""

    def conv(
        self,
        x: Tensor,
        name: str,
        filters: int,
        size: int | tuple[int, int] = 3,
        stride: int = 1,
        *,
        relu: bool = True,
        ceiling: float | None = None,
        pad: int | None = None,
    ) -> Tensor:
        """A convolution with batch normalisation.

        `pad` is on every side; None keeps the size, padding the far sides first.
        """

    def add(self, x: Tensor, y: Tensor, *, relu: bool = False) -> Tensor: ...

    def max_pool(self, x: Tensor) -> Tensor:
        """The greatest of 3x3 pixels, at half the size."""

    def double(self, x: Tensor) -> Tensor: ...

    def head(self, x: Tensor, hidden: int, labels: int) -> Tensor:
        """Pooling as "features", a layer "hidden", dropout, and logits as "labels"."""

    def maps(self, x: Tensor, count: int) -> Tensor:
        """Logits for each pixel, as "maps"."""


@dataclass(frozen=True)
class Wiring:
    name: str
    input_shape: tuple[int | None, int | None, int]
    connect: Callable[[Layers, Tensor], Tensor]


def classifier_wiring(px: int) -> Wiring:
    return Wiring("classifier", (px, px, 3), _resnet50)


def _resnet50(layers: Layers, tiles: Tensor) -> Tensor:
    """ResNet50 (v1.5, with the stride in the 3x3 convolution) under the head of Palma-Ramírez et al."""
    x = layers.max_pool(layers.conv(tiles, "conv1", 64, 7, 2, pad=3))
    for stage, (filters, blocks) in enumerate(_RESNET_STAGES, start=1):
        for block in range(blocks):
            stride = 2 if stage > 1 and block == 0 else 1
            x = _bottleneck(layers, x, f"layer{stage}_{block}", filters, stride, project=block == 0)
    return layers.head(x, 512, len(TILE_LABELS))


def outliner_wiring(kinds: int) -> Wiring:
    return Wiring("outliner", (None, None, CELL_CHANNELS), partial(_outliner, outputs=CELL_PX**2 + kinds))


def _outliner(layers: Layers, x: Tensor, outputs: int) -> Tensor:
    """Outlines and names flaws of every size. Each answer rests on about 50 mm of seam and the whole bead."""
    conv, skips = partial(layers.conv, ceiling=_CEILING), []
    for level, width in enumerate(_OUTLINER_WIDTHS):
        x = conv(x, f"down{level}_a", width, *((4, 2) if level else (3, 1)))
        x = conv(x, f"down{level}_b", width)
        if level:
            # Long kernels let a faint line be judged by how it goes on.
            x = layers.add(x, conv(conv(x, f"along{level}", width, (1, 9)), f"across{level}", width, (5, 1)))
        skips.append(x)
    for level, width in reversed(list(enumerate(_OUTLINER_WIDTHS[:-1]))):
        x = conv(layers.add(layers.double(conv(x, f"up{level}_a", width, 1)), skips[level]), f"up{level}_b", width)
    return layers.maps(x, outputs)


def format_1_outliner_wiring(kinds: int) -> Wiring:
    """It takes four channels of every pixel, and answers for cells of 2x2."""
    return Wiring("outliner", (None, None, 4), partial(_unet, widths=(32, 48, 64, 80), outputs=4 + kinds))


def _locator_wiring(widths: Sequence[int], ceiling: float | None = None) -> Wiring:
    """It finds film, bead and markers."""
    connect = partial(_unet, widths=widths, outputs=len(LOCATOR_MAPS), ceiling=ceiling)
    return Wiring("locator", (None, None, OVERVIEW_CHANNELS), connect)


def _bottleneck(layers: Layers, x: Tensor, name: str, filters: int, stride: int, *, project: bool) -> Tensor:
    shortcut = layers.conv(x, f"{name}_downsample", 4 * filters, 1, stride, relu=False) if project else x
    x = layers.conv(x, f"{name}_conv1", filters, 1)
    # ImageNet weights expect even padding under a stride.
    x = layers.conv(x, f"{name}_conv2", filters, 3, stride, pad=1 if stride > 1 else None)
    return layers.add(layers.conv(x, f"{name}_conv3", 4 * filters, 1, relu=False), shortcut, relu=True)


def _unet(layers: Layers, x: Tensor, widths: Sequence[int], outputs: int, ceiling: float | None = None) -> Tensor:
    """Every level halves the picture, the first included: full resolution would cost four times as much."""
    conv, skips = partial(layers.conv, ceiling=ceiling), []
    for level, width in enumerate(widths):
        x = conv(x, f"down{level}_a", width, 4 if level == 0 else 3, 2)
        x = conv(x, f"down{level}_b", width)
        skips.append(x)
    # Long kernels let a faint line be judged by how it goes on.
    along = conv(x, "context_along", widths[-1], (1, 9))
    x = layers.add(x, conv(along, "context_across", widths[-1], (7, 1)))
    for level in reversed(range(len(widths) - 1)):
        x = layers.double(conv(x, f"up{level}_a", widths[level], 1))
        x = conv(layers.add(x, skips[level]), f"up{level}_b", widths[level])
    return layers.maps(x, outputs)


LOCATOR = _locator_wiring((16, 32, 64, 96, 128), _CEILING)
FORMAT_1_LOCATOR = _locator_wiring((16, 16, 32, 48, 64))
