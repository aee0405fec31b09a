"""Two small U-Nets: the locator finds film, bead and markers, and the outliner outlines flaws."""

from collections.abc import Sequence

import keras
from keras import layers

from weldwatch.imaging.relief import OVERVIEW_CHANNELS, RELIEF_CHANNELS
from weldwatch.models.blocks import Convolutions, Network
from weldwatch.models.labels import BLOCK_PIXELS, LOCATOR_MAPS, OUTLINE_KINDS


def build_locator(*, folded: bool = False) -> Network:
    return _unet(Convolutions(folded), OVERVIEW_CHANNELS, (16, 16, 32, 48, 64), len(LOCATOR_MAPS))


def build_outliner(*, folded: bool = False) -> Network:
    return _unet(Convolutions(folded), RELIEF_CHANNELS, (32, 48, 64, 80), BLOCK_PIXELS + len(OUTLINE_KINDS))


def _unet(conv: Convolutions, channels: int, widths: Sequence[int], outputs: int) -> Network:
    """Every level halves the picture, the first included: full resolution would cost four times as much."""
    picture = keras.Input((None, None, channels))
    x, skips = picture, []
    for level, width in enumerate(widths):
        x = conv(x, f"down{level}_a", width, 4 if level == 0 else 3, 2)
        x = conv(x, f"down{level}_b", width)
        skips.append(x)
    # Long kernels let a faint line be judged by how it goes on.
    far = conv(conv(x, "context_along", widths[-1], (1, 9)), "context_across", widths[-1], (7, 1))
    x = layers.Add()([x, far])
    for level in reversed(range(len(widths) - 1)):
        x = layers.UpSampling2D()(conv(x, f"up{level}_a", widths[level], 1))
        x = conv(layers.Add()([x, skips[level]]), f"up{level}_b", widths[level])
    start_low = keras.initializers.Constant(-3.0)
    return keras.Model(picture, layers.Conv2D(outputs, 1, bias_initializer=start_low, dtype="float32", name="maps")(x))
