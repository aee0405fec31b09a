"""The real examples that a recipe learns from, and those that it is only measured on."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from weldwatch.errors import InputError
from weldwatch.models.labels import TILE_LABELS
from weldwatch.training.lab_examples import LabExamples
from weldwatch.training.mixing import NO_TILES, joined
from weldwatch.training.tile_set import TileSet, kept_out_films, read_tiles


@dataclass(frozen=True)
class Examples:
    training: TileSet = NO_TILES
    validation: TileSet = NO_TILES
    """Of the films that the user named."""
    lab: LabExamples = field(default_factory=LabExamples)

    @classmethod
    def read(cls, folder: Path | None, validation_films: tuple[str, ...]) -> "Examples":
        usable = read_tiles(folder).without(kept_out_films(folder)) if folder else NO_TILES
        if missing := sorted(set(validation_films) - set(usable.film_names())):
            raise InputError(f"there are no training tiles of the film {missing[0]!r} to validate on")
        return cls(usable.without(validation_films), usable.only(validation_films))

    def with_reviews(self, lab: LabExamples) -> "Examples":
        return Examples(joined(self.training, lab.training), self.validation, lab)

    @property
    def are_all_reviews(self) -> bool:
        return bool(self.lab.films) and len(self.training) == len(self.lab.training)

    @property
    def absent_classes(self) -> list[str]:
        return [label for index, label in enumerate(TILE_LABELS) if index not in self.training.labels]


def described(tiles: TileSet) -> str:
    counts = Counter(tiles.labels.tolist())
    classes = ", ".join(f"{label} {counts[index]:,}" for index, label in enumerate(TILE_LABELS))
    return f"{len(tiles):,} ({classes}); their films: {len(tiles.film_names()):,}"
