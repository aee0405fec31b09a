"""A network with one hidden layer, small enough to be kept in a manifest and to run in NumPy."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat, model_validator

from weldwatch.domain import Kind
from weldwatch.imaging.arrays import Floats, softmax


class Perceptron(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    kinds: tuple[Kind, ...]
    mean: tuple[float, ...]
    spread: tuple[PositiveFloat, ...]
    """With `mean`, it standardises each input."""
    hidden: tuple[tuple[float, ...], ...]
    """A row for each tanh unit: its weights, then its bias."""
    output: tuple[tuple[float, ...], ...]
    """Likewise for each of `kinds`."""

    @model_validator(mode="after")
    def _sizes_fit(self) -> Self:
        sizes = len(self.spread), {len(row) - 1 for row in self.hidden}, [len(row) - 1 for row in self.output]
        if not self.kinds or sizes != (len(self.mean), {len(self.mean)}, [len(self.hidden)] * len(self.kinds)):
            raise ValueError("the sizes of its layers do not fit together")
        return self

    def chances(self, inputs: Floats) -> Floats:
        """The chance of each of `kinds`, for each row of inputs."""
        units = np.tanh(with_bias((inputs - self.mean) / self.spread) @ np.transpose(self.hidden))
        return softmax(with_bias(units) @ np.transpose(self.output))


def with_bias(rows: Floats) -> Floats:
    return np.column_stack([rows, np.ones(len(rows))])
