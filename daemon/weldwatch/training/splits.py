"""Ways to divide labelled tiles into training and test tiles."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from weldwatch.errors import InputError
from weldwatch.models.labels import TILE_LABELS
from weldwatch.training.tile_set import TileSet

FOLDS = 5
PAPER_TILES_A_CLASS, PAPER_TEST_TILES_A_CLASS = 400, 100


@dataclass(frozen=True, kw_only=True)
class Fold:
    name: str
    training: TileSet
    validation: TileSet | None = None
    test: TileSet


def film_folds(tiles: TileSet, listed: Mapping[str, str]) -> list[Fold]:
    """Splits tiles into folds by film.

    No film is on both sides. `listed` gives each film's fold; without it, folds get about as many tiles each.
    """
    films = tiles.film_names()
    fold_of = listed or (_balanced(tiles) if len(films) > 1 else dict.fromkeys(films, "0"))
    if missing := [film for film in films if not fold_of.get(film)]:
        raise InputError(f"films.csv gives no fold for the film {missing[0]!r}")
    names = sorted({fold_of[film] for film in films})
    if len(names) < 2:
        raise InputError("splitting by film needs tiles of at least two films, in different folds")
    members = {name: [film for film in films if fold_of[film] == name] for name in names}
    return [Fold(name=name, training=tiles.without(own), test=tiles.only(own)) for name, own in members.items()]


def random_folds(
    tiles: TileSet, seed: int, a_class: int = PAPER_TILES_A_CLASS, test_a_class: int = PAPER_TEST_TILES_A_CLASS
) -> list[Fold]:
    """The protocol of Palma-Ramírez et al.: stratified folds of random tiles, and further tiles as the one test set."""
    rng, wanted = np.random.default_rng(seed), a_class + test_a_class
    drawn = [rng.permutation(np.flatnonzero(tiles.labels == label))[:wanted] for label in range(len(TILE_LABELS))]
    for label, positions in zip(TILE_LABELS, drawn, strict=True):
        if len(positions) < wanted:
            raise InputError(f"the random-tile protocol needs {wanted} tiles a class, and {label} has {len(positions)}")
    pool, test = np.split(np.stack(drawn), [a_class], axis=1)
    fold_of, test_tiles = np.arange(a_class) % FOLDS, tiles.where(test.ravel())
    return [
        Fold(
            name=str(number),
            training=tiles.where(pool[:, fold_of != number].ravel()),
            validation=tiles.where(pool[:, fold_of == number].ravel()),
            test=test_tiles,
        )
        for number in range(FOLDS)
    ]


def _balanced(tiles: TileSet) -> dict[str, str]:
    """Gives each film a fold, so that the folds hold about as many tiles each."""
    from sklearn.model_selection import GroupKFold

    splits = GroupKFold(min(FOLDS, len(tiles.film_names()))).split(tiles.films, groups=tiles.films)
    return {str(film): str(number) for number, (_, test) in enumerate(splits) for film in set(tiles.films[test])}
