"""The published recipe's numbers, and how a run falls short of them."""

from dataclasses import dataclass

from weldwatch.models.labels import TILE_LABELS
from weldwatch.training.splits import FOLDS, PAPER_TEST_TILES_A_CLASS, PAPER_TILES_A_CLASS

BATCH_SIZE = 32
HEAD_RATE, FINE_TUNING_RATE = 0.01, 0.0001


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The sizes and lengths of the paper's recipe. The defaults are the paper's."""

    tile_px: int = 224
    tiles_a_class: int = PAPER_TILES_A_CLASS
    copies: int = 4
    """Augmented copies of each tile."""
    epochs: int = 50
    fine_tune_folds: int = FOLDS
    """The first so many."""
    fine_tune_steps: int | None = None
    """None: as many epochs as the head. The paper gives no other length."""

    @property
    def test_tiles_a_class(self) -> int:
        return self.tiles_a_class * PAPER_TEST_TILES_A_CLASS // PAPER_TILES_A_CLASS

    @property
    def images(self) -> int:
        return len(TILE_LABELS) * self.tiles_a_class * (1 + self.copies)

    @property
    def steps_an_epoch(self) -> int:
        return max(self.images * (FOLDS - 1) // FOLDS // BATCH_SIZE, 1)

    @property
    def fine_tuning_length(self) -> int:
        return self.fine_tune_steps or self.epochs * self.steps_an_epoch

    def departures(self) -> list[str]:
        paper = Plan()
        figures = {
            "tile size in px": (self.tile_px, paper.tile_px),
            "tiles a class": (self.tiles_a_class, paper.tiles_a_class),
            "augmented copies of each tile": (self.copies, paper.copies),
            "images in all": (self.images, paper.images),
            "epochs of the head": (self.epochs, paper.epochs),
            "folds fine-tuned": (self.fine_tune_folds, paper.fine_tune_folds),
        }
        if self.fine_tune_folds:
            figures["steps of fine-tuning"] = self.fine_tuning_length, paper.fine_tuning_length
        return [f"{name}: {ours:,}, not {theirs:,}" for name, (ours, theirs) in figures.items() if ours != theirs]
