"""ResNet50 (v1.5, with the stride in the 3x3 convolution) under the head of Palma-Ramírez et al."""

import keras
from keras import layers

from weldwatch.imaging.tiles import TILE_PX
from weldwatch.models.blocks import Convolutions, Network, Tensor
from weldwatch.models.labels import TILE_LABELS

_STAGES = ((64, 3), (128, 4), (256, 6), (512, 3))


def build_classifier(px: int = TILE_PX, *, folded: bool = False) -> Network:
    """Normalised tiles to one logit a label."""
    conv = Convolutions(folded)
    tiles = keras.Input((px, px, 3))
    # Padding is explicit because "same" pads unevenly under a stride, which ImageNet weights do not expect.
    x = conv(layers.ZeroPadding2D(3)(tiles), "conv1", 64, 7, 2, padding="valid")
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))
    for stage, (filters, blocks) in enumerate(_STAGES, start=1):
        for block in range(blocks):
            stride = 2 if stage > 1 and block == 0 else 1
            x = _bottleneck(conv, x, f"layer{stage}_{block}", filters, stride, project=block == 0)
    x = layers.GlobalAveragePooling2D(name="features")(x)
    x = layers.Dense(512, "relu", kernel_initializer=conv.initializer, name="hidden")(x)
    x = layers.Dropout(0.5)(x)
    return keras.Model(tiles, layers.Dense(len(TILE_LABELS), dtype="float32", name="labels")(x))


def _bottleneck(conv: Convolutions, x: Tensor, name: str, filters: int, stride: int, *, project: bool) -> Tensor:
    shortcut = conv(x, f"{name}_downsample", 4 * filters, 1, stride, relu=False) if project else x
    x = conv(x, f"{name}_conv1", filters, 1)
    if stride == 1:
        x = conv(x, f"{name}_conv2", filters)
    else:
        x = conv(layers.ZeroPadding2D(1)(x), f"{name}_conv2", filters, 3, stride, padding="valid")
    x = conv(x, f"{name}_conv3", 4 * filters, 1, relu=False)
    return layers.Activation("relu")(layers.Add()([x, shortcut]))
