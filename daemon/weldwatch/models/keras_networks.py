"""The networks as Keras models, for training and for TensorFlow."""

from dataclasses import dataclass

from weldwatch.imaging.tiles import TILE_PX
from weldwatch.models.backend import keras, layers
from weldwatch.models.topology import (
    NORM_EPSILON,
    NORM_SUFFIX,
    Network,
    Tensor,
    Wiring,
    classifier_wiring,
)


def build_classifier(px: int = TILE_PX, *, folded: bool = False) -> Network:
    return build(classifier_wiring(px), folded=folded)


def build(wiring: Wiring, *, folded: bool = False) -> Network:
    """Builds a network in Keras.

    With `folded`, batch normalisation is merged into each convolution: faster, and not trainable.
    """
    inputs = keras.Input(wiring.input_shape)
    return keras.Model(inputs, wiring.connect(_Layers(folded), inputs))


@dataclass(frozen=True)
class _Layers:
    folded: bool

    @property
    def _initializer(self) -> str:
        # Folded weights are always loaded, and drawing random ones first takes a second.
        return "zeros" if self.folded else "he_normal"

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
        # oneDNN trains a long kernel fifty times more slowly on a picture that is shorter than it, unless it is padded.
        margin = (size[0] // 2, size[1] // 2) if isinstance(size, tuple) else pad
        x, padding = (x, "same") if margin is None else (layers.ZeroPadding2D(margin)(x), "valid")
        x = layers.Conv2D(
            filters, size, stride, padding, use_bias=self.folded, kernel_initializer=self._initializer, name=name
        )(x)
        if not self.folded:
            x = layers.BatchNormalization(momentum=0.95, epsilon=NORM_EPSILON, name=name + NORM_SUFFIX)(x)
        return layers.ReLU(ceiling)(x) if relu else x

    def add(self, x: Tensor, y: Tensor, *, relu: bool = False) -> Tensor:
        total = layers.Add()([x, y])
        return layers.Activation("relu")(total) if relu else total

    def max_pool(self, x: Tensor) -> Tensor:
        return layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))

    def double(self, x: Tensor) -> Tensor:
        return layers.UpSampling2D()(x)

    def head(self, x: Tensor, hidden: int, labels: int) -> Tensor:
        x = layers.GlobalAveragePooling2D(name="features")(x)
        x = layers.Dense(hidden, "relu", kernel_initializer=self._initializer, name="hidden")(x)
        return layers.Dense(labels, dtype="float32", name="labels")(layers.Dropout(0.5)(x))

    def maps(self, x: Tensor, count: int) -> Tensor:
        start_low = keras.initializers.Constant(-3.0)
        return layers.Conv2D(count, 1, bias_initializer=start_low, dtype="float32", name="maps")(x)
