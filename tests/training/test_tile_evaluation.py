import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from weldwatch.cli import build_app
from weldwatch.errors import InputError
from weldwatch.evaluation import tile_pages
from weldwatch.evaluation.tile_evaluation import TileEvaluation, degrade
from weldwatch.evaluation.tile_scores import TileScores
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.manifest import SHIPPED_MODEL
from weldwatch.models.runtime import Networks
from weldwatch.training.record import CurvePoint, TrainingRecord
from weldwatch.training.splits import Fold, film_folds, random_folds
from weldwatch.training.tile_set import TileSet


def tiles_of(count, films, side=4):
    rng = np.random.default_rng(count)
    pixels = rng.normal(128, 20, (count, side, side)).astype(np.uint8)
    return TileSet(pixels, np.arange(count) % 4, rng.choice(list(films), count))


def test_the_measures_on_a_known_matrix():
    confusion = TileScores(np.array([0, 0, 0, 0, 1, 1, 2, 2]), np.array([0, 0, 0, 2, 1, 1, 0, 0]))
    assert confusion.accuracy == 5 / 8
    assert confusion.by_class["crack"] == {"precision": 0.6, "recall": 0.75, "f1": 0.6667}
    assert confusion.by_class["no_defect"] == dict.fromkeys(("precision", "recall", "f1"))
    assert confusion.by_class["mean"]["recall"] == pytest.approx((0.75 + 1 + 0) / 3, abs=1e-4)
    assert confusion.normalised[0] == [0.75, 0, 0.25, 0]


@pytest.mark.parametrize("listed", [{}, dict(zip("ABCDEFG", "0011234", strict=True))])
def test_film_folds_test_every_tile_once_and_share_no_film(listed):
    tiles = tiles_of(300, "ABCDEFG")
    folds = film_folds(tiles, listed)
    assert sorted(np.concatenate([fold.test.fingerprints() for fold in folds])) == sorted(tiles.fingerprints())
    assert len(folds) == 5
    for fold in folds:
        assert len(fold.training) + len(fold.test) == 300
        assert not set(fold.training.film_names()) & set(fold.test.film_names())
    assert not listed or folds[0].test.film_names() == ["A", "B"]


def test_random_folds_are_the_papers():
    folds = random_folds(tiles_of(2400, "AB"), 0)
    for fold in folds:
        parts = fold.training, fold.validation, fold.test
        assert [np.bincount(part.labels).tolist() for part in parts] == [[320] * 4, [80] * 4, [100] * 4]
        assert len(set(np.concatenate([part.fingerprints() for part in parts]))) == 2000
    assert len(set(np.concatenate([fold.validation.fingerprints() for fold in folds]))) == 1600
    with pytest.raises(InputError, match="needs 500 tiles a class"):
        random_folds(tiles_of(1999, "AB"), 0)


def test_degrading_halves_the_contrast_and_doubles_the_noise_power():
    rng = np.random.default_rng(0)
    tile = (rng.normal(100, 8, (80, 80)) + 60 * (np.arange(80) // 20 % 2)).astype(np.uint8)
    poor = np.stack([degrade(rng, tile) for _ in range(20)])
    assert poor[:, :, 24:36].mean() - poor[:, :, 44:56].mean() == pytest.approx(30, abs=2)
    assert np.diff(poor[:, :, 4:16], axis=1).std() / np.diff(
        tile[:, 4:16].astype(float), axis=0
    ).std() == pytest.approx(2**0.5 / 2, rel=0.12)


def test_shared_films_and_copies_are_named_and_the_curves_are_drawn():
    training, other = tiles_of(8, "A", 80), tiles_of(4, "B", 80)
    test = TileSet(np.concatenate([training.tiles[:1], other.tiles]), np.arange(5) % 4, np.array(list("BAABB")))
    curves = [CurvePoint(stage="<s>", step=n, loss=1 / n, accuracy=0.5, validation_loss=0.7) for n in (1, 2)]
    trained = Networks(SHIPPED_MODEL), TrainingRecord(curves, training.fingerprints())
    evaluation = TileEvaluation.of_recipe([Fold(name="0", training=training, test=test)], lambda _: trained, print)
    films, copies = evaluation.warnings
    assert films.startswith("2 of the 5 test tiles come from a film that also")
    assert copies.startswith("1 of the 5 test tiles are copies")
    text, page = tile_pages.as_text(evaluation), tile_pages.as_html(evaluation)
    assert all(films in each and "precision" in each for each in (text, page))
    assert (page.count("<svg"), "&lt;s&gt;: 2" in page) == (2, True)


def test_cross_validation_trains_a_fold_once_and_tests_it_on_its_own_films(tmp_path, imagenet):
    tiles = tiles_of(8, "A", 80)
    for index, (tile, label) in enumerate(zip(tiles.tiles, tiles.labels, strict=True)):
        (tmp_path / "tiles" / TILE_LABELS[label]).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(tmp_path / "tiles" / TILE_LABELS[label] / f"{'AB'[index // 4]}_Img{index}.png"), tile)
    command = ["evaluate", tmp_path / "tiles", "--cross-validate", tmp_path / "work", "--fold", 1, "--steps", 1]
    command += ["--imagenet", imagenet, "--degraded", "--json", "--html", tmp_path / "page.html"]

    def run():
        return json.loads(CliRunner().invoke(build_app(), list(map(str, command)), catch_exceptions=False).stdout)

    result = run()
    assert (result["films"], result["tiles"], result["warnings"]) == (["A"], 4, [])
    assert [point["step"] for point in result["trials"][0]["curves"]] == [1]
    (weights,) = (tmp_path / "work").glob("*/classifier.safetensors")
    written = weights.stat().st_mtime_ns
    assert (run(), weights.stat().st_mtime_ns) == (result, written)
    assert "Training of fold 1" in (tmp_path / "page.html").read_text()
