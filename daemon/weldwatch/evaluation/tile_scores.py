"""A classifier's answers on labelled tiles, and the usual measures of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weldwatch.models.labels import TILE_LABELS


@dataclass(frozen=True)
class Confusion:
    counts: NDArray[np.int64]
    """True labels down, answers across, in the order of TILE_LABELS."""

    @classmethod
    def of(cls, labels: NDArray[np.int64], answers: NDArray[np.int64]) -> "Confusion":
        counts = np.zeros((len(TILE_LABELS),) * 2, np.int64)
        np.add.at(counts, (labels, answers), 1)
        return cls(counts)

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(self.counts + other.counts)

    @property
    def tiles(self) -> int:
        return int(self.counts.sum())

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.tiles)

    @property
    def normalised(self) -> list[list[float | None]]:
        """Each row as shares of its true class."""
        return [[_share(count, sum(row)) for count in row] for row in self.counts.tolist()]

    @property
    def by_class(self) -> dict[str, dict[str, float | None]]:
        """A measure with nothing to divide by is None. `mean` is the plain mean over the classes that have it."""
        right, called, true = self.counts.diagonal(), self.counts.sum(axis=0), self.counts.sum(axis=1)
        rows = {
            label: {
                "precision": _share(hits, calls),
                "recall": _share(hits, cases),
                "f1": _share(2 * hits, calls + cases),
            }
            for label, hits, calls, cases in zip(TILE_LABELS, right, called, true, strict=True)
        }
        known = {name: [v for row in rows.values() if (v := row[name]) is not None] for name in rows[TILE_LABELS[0]]}
        return rows | {"mean": {name: _share(sum(values), len(values)) for name, values in known.items()}}

    def as_json(self) -> dict[str, Any]:
        return {
            "tiles": self.tiles,
            "accuracy": round(self.accuracy, 4),
            "labels": TILE_LABELS,
            "by_class": self.by_class,
            "confusion": self.counts.tolist(),
            "normalised_confusion": self.normalised,
        }


def _share(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole else None
