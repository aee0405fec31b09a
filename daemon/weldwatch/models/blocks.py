"""The convolution that every network here is built from."""

from dataclasses import dataclass
from typing import Any

from keras import layers

Tensor = Any
Network = Any
NORM_SUFFIX = "_norm"
NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Convolutions:
    """With `folded`, batch normalisation is merged into each convolution: faster, and not trainable."""

    folded: bool

    @property
    def initializer(self) -> str:
        # Folded weights are always loaded, and drawing random ones first takes a second.
        return "zeros" if self.folded else "he_normal"

    def __call__(
        self,
        x: Tensor,
        name: str,
        filters: int,
        size: int | tuple[int, int] = 3,
        stride: int = 1,
        *,
        relu: bool = True,
        padding: str = "same",
    ) -> Tensor:
        x = layers.Conv2D(
            filters,
            size,
            stride,
            padding,
            use_bias=self.folded,
            kernel_initializer=self.initializer,
            name=name,
        )(x)
        if not self.folded:
            x = layers.BatchNormalization(momentum=0.95, epsilon=NORM_EPSILON, name=name + NORM_SUFFIX)(x)
        return layers.Activation("relu")(x) if relu else x
