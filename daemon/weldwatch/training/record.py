"""What a model's folder remembers of its training: the curves, and which tiles it saw. No result depends on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, TypeAdapter, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from weldwatch.errors import ModelError

_CURVES_FILE, _TILES_FILE = "curves.json", "tiles.safetensors"


class CurvePoint(BaseModel, frozen=True):
    """One point of a training curve.

    Loss and accuracy are means over the batches since the last point, with their augmentation.
    """

    stage: str
    step: int
    loss: float
    accuracy: float | None = None
    validation_loss: float | None = None
    validation_accuracy: float | None = None


CURVE = TypeAdapter(list[CurvePoint])


@dataclass(frozen=True)
class TrainingRecord:
    curves: Sequence[CurvePoint]
    fingerprints: NDArray[np.uint64]

    @classmethod
    def read(cls, folder: Path) -> "TrainingRecord":
        curves, tiles = folder / _CURVES_FILE, folder / _TILES_FILE
        try:
            return cls(
                CURVE.validate_json(curves.read_bytes()) if curves.exists() else [],
                load_file(tiles)["fingerprints"] if tiles.exists() else np.zeros(0, np.uint64),
            )
        except (ValidationError, SafetensorError, KeyError):
            raise ModelError(f"{_CURVES_FILE} or {_TILES_FILE} in {folder} is damaged: copy the model again") from None

    def write(self, folder: Path) -> None:
        (folder / _CURVES_FILE).write_bytes(CURVE.dump_json(list(self.curves), indent=1, exclude_none=True))
        (folder / _TILES_FILE).write_bytes(save({"fingerprints": np.unique(self.fingerprints)}))
