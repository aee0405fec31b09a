"""A classifier's answers on labelled tiles, and the usual measures of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weldwatch.models.labels import TILE_LABELS

_CLASSES = range(len(TILE_LABELS))
_MEASURES = ("precision", "recall", "f1")


@dataclass(frozen=True)
class TileScores:
    """scikit-learn takes a second to import, so only the measures that need it do."""

    labels: NDArray[np.int64]
    answers: NDArray[np.int64]
    """Both are positions in TILE_LABELS."""

    def __add__(self, other: "TileScores") -> "TileScores":
        return TileScores(np.append(self.labels, other.labels), np.append(self.answers, other.answers))

    @property
    def tiles(self) -> int:
        return len(self.labels)

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.labels == self.answers))

    @property
    def counts(self) -> NDArray[np.int64]:
        """The confusion matrix: true labels down, answers across."""
        from sklearn.metrics import confusion_matrix

        return np.asarray(confusion_matrix(self.labels, self.answers, labels=_CLASSES))

    @property
    def normalised(self) -> list[list[float | None]]:
        """Each row as shares of its true class."""
        return [[round(count / sum(row), 4) if any(row) else None for count in row] for row in self.counts.tolist()]

    @property
    def by_class(self) -> dict[str, dict[str, float | None]]:
        """Precision, recall and F1, or None with nothing to divide by. `mean` is over the classes that have them."""
        from sklearn.metrics import precision_recall_fscore_support

        *columns, _ = precision_recall_fscore_support(self.labels, self.answers, labels=_CLASSES, zero_division=np.nan)
        rows = [*np.transpose(columns), np.nanmean(columns, axis=1)]
        return {
            label: dict(zip(_MEASURES, (None if np.isnan(x) else round(float(x), 4) for x in row), strict=True))
            for label, row in zip((*TILE_LABELS, "mean"), rows, strict=True)
        }

    def as_json(self) -> dict[str, Any]:
        return {
            "tiles": self.tiles,
            "accuracy": round(self.accuracy, 4),
            "labels": TILE_LABELS,
            "by_class": self.by_class,
            "confusion": self.counts.tolist(),
            "normalised_confusion": self.normalised,
        }
