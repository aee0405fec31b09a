"""Whole recipes, on a ResNet of the same build with one narrow block a stage."""

import json
import shutil

import cv2
import numpy as np
import pytest
from safetensors.numpy import load_file
from typer.testing import CliRunner

from weldwatch.cli import build_app
from weldwatch.errors import InputError, ModelError
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.manifest import SHIPPED_MODEL, read_model, weights_file
from weldwatch.models.weights import weights_of
from weldwatch.training import mining
from weldwatch.training.imagenet import read_imagenet
from weldwatch.training.mixing import plant_mixture
from weldwatch.training.paper.images import Images
from weldwatch.training.paper.plan import Plan
from weldwatch.training.record import TrainingRecord
from weldwatch.training.splits import random_folds
from weldwatch.training.tile_set import TileSet, read_tiles

SHORT = "--steps=mining=3", "--steps=mixed=2"


def run(*arguments):
    return CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)


def interrupt(*_):
    raise OSError


def noise_tiles(count, labels=range(4)):
    pixels = np.random.default_rng(0).normal(128, 9, (count, 80, 80)).astype(np.uint8)
    return TileSet(pixels, np.resize(list(labels), count), np.full(count, "film"))


def write_tiles(folder, classes, films, count):
    rng = np.random.default_rng(0)
    for index, name in enumerate(classes):
        (folder / name).mkdir(parents=True)
        for number in range(count):
            pixels = rng.normal(40 + 50 * index, 9, (227, 227)).astype(np.uint8)
            cv2.imwrite(str(folder / name / f"{films[number % len(films)]}_Img1_{number}.png"), pixels)
    return folder


def test_the_default_plan_is_the_papers():
    from weldwatch.models.keras_networks import build_classifier
    from weldwatch.training.paper import frozen

    plan = Plan()
    assert (plan.tile_px, plan.images, 4 * plan.test_tiles_a_class, plan.steps_an_epoch) == (224, 8000, 400, 200)
    assert plan.departures() == []
    assert frozen.new_head(build_classifier(32, folded=True)).count_params() == 1_051_140


def test_no_copy_of_a_validation_tile_is_trained_on():
    folds = random_folds(noise_tiles(48), 0, 10, 2)
    images = Images.of(folds, 4, 0)
    for fold in folds:
        training = images.training(fold)
        assert len(training) == 5 * len(fold.training)
        assert set(images.tiles.where(training % 40).fingerprints()) == set(fold.training.fingerprints())
        assert np.array_equal([images[number] for number in images.validation(fold)], fold.validation.tiles)
    assert len({images[number].tobytes() for number in range(len(images))}) == 200
    assert np.array_equal(images[77], images[77])


def test_the_papers_recipe_resumes_and_leaves_a_model_that_scores_what_it_reported(tmp_path, imagenet, monkeypatch):
    from weldwatch.training.paper import frozen
    from weldwatch.training.paper import recipe as paper

    tiles, out = tmp_path / "RIAWELC", tmp_path / "paper"
    write_tiles(tiles / "training", ("Difetto1", "Difetto2", "Difetto4", "NoDifetto"), "AB", 6)
    command = "train", tiles, "--recipe=paper", "--out", out, "--imagenet", imagenet, "--tile-px=32"
    command += "--tiles-a-class=5", "--copies=1", "--epochs=2", "--fine-tune-folds=1", "--fine-tune-steps=3"
    tuned = []

    def fine_tune(network, *rest, real=paper.fine_tune):
        before, curve = weights_of(network), real(network, *rest)
        tuned.extend(name for name, array in weights_of(network).items() if (array != before[name]).any())
        return curve

    monkeypatch.setattr(paper, "fine_tune", interrupt)
    with pytest.raises(OSError):  # noqa: PT011
        run(*command)
    with pytest.raises(ModelError):
        read_model(out)
    monkeypatch.setattr(paper, "fine_tune", fine_tune)
    monkeypatch.setattr(paper, "train_head", interrupt)
    monkeypatch.setattr(frozen, "build_classifier", interrupt)
    text = run(*command).stdout

    assert {"conv1/kernel", "conv1_norm/gamma", "conv1_norm/moving_mean", "labels/kernel"} <= set(tuned)
    assert "share films: 4 of the 4 test tiles" in text
    assert "steps of fine-tuning: 3, not 10,000" in text
    results, manifest = json.loads((out / "paper.json").read_text()), read_model(out).manifest
    assert [each["stage"] for each in results["scores"]] == ["frozen"] * 5 + ["fine-tuned"]
    assert (manifest.tile_px, manifest.tile_std) == (32, pytest.approx(56, abs=1))
    assert not list(out.glob("checkpoints-*"))
    kept = next(
        s for s in results["scores"] if (s["fold"], s["stage"]) == (results["kept_fold"], results["kept_stage"])
    )
    assert kept["validation_accuracy"] == max(s["validation_accuracy"] for s in results["scores"] if s["fold"] == "0")
    test = random_folds(read_tiles(tiles), 0, 5, 1)[0].test
    for number, tile in enumerate(test.tiles):
        cv2.imwrite(str(tmp_path / f"{number}.png"), tile)
    lines = run("classify", *sorted(tmp_path.glob("*.png")), "--model", out, "--json").stdout.splitlines()
    assert (
        np.mean([TILE_LABELS.index(json.loads(line)["label"]) for line in lines] == test.labels)
        == kept["test_accuracy"]
    )
    record = TrainingRecord.read(out)
    assert (len(record.fingerprints), record.curves[0].validation_loss is not None) == (16, True)
    with pytest.raises(InputError, match="cannot go on from it"):
        run("train", tiles, "--start-from", out, "--out", tmp_path / "next")


def test_a_simulated_model_owes_nothing_to_the_shipped_classifier_and_can_be_adapted(tmp_path, imagenet, monkeypatch):
    from weldwatch.training import job

    first, second, shipped = tmp_path / "first", tmp_path / "second", read_model(None).manifest
    command = "train", "--recipe=simulated", "--out", first, "--imagenet", imagenet, *SHORT, "--steps=calibration=2"
    with monkeypatch.context() as patch:
        patch.setattr(job, "fit_calibration", interrupt)
        with pytest.raises(OSError):  # noqa: PT011
            run(*command)
    with monkeypatch.context() as patch:
        patch.setattr(mining, "trial_scenes", interrupt)
        assert "mixed 2/2" not in run(*command).stderr
    assert [point.step for point in TrainingRecord.read(first).curves] == [1, 2]
    manifest = read_model(first).manifest
    assert (manifest.training.films, manifest.training.start) == ((), "small.safetensors")
    assert (manifest.training.steps["classifier"], manifest.training.steps["mixed"]) == (0, 2)
    assert manifest.calibration != shipped.calibration
    assert manifest.sha256["outliner"] == shipped.sha256["outliner"]
    kernel = load_file(weights_file(first, "classifier"))["conv1/kernel"]
    assert kernel == pytest.approx(read_imagenet(imagenet)["conv1/kernel"], abs=0.01)

    tiles = write_tiles(tmp_path / "tiles", ["no_defect"], ["ours", "other"], 4)
    said = run(
        "train", tiles, "--start-from", first, "--out", second, "--validate=other", *SHORT, "--steps=calibration=0"
    )
    assert "Recipe: adapt" in said.stderr
    assert "Only simulated tiles stand for crack, pore, lack_of_penetration" in said.stderr
    adapted, record = read_model(second).manifest, TrainingRecord.read(second)
    assert (adapted.training.films, adapted.training.steps["mixed"]) == (("ours",), 4)
    assert [name for name, digest in adapted.sha256.items() if digest != manifest.sha256[name]] == ["classifier"]
    assert set(record.fingerprints) == set(read_tiles(tiles).only(["ours"]).fingerprints())
    assert record.curves[-1].validation_accuracy == adapted.training.validation_accuracy


def test_a_plant_that_gives_only_sound_tiles_has_flaws_laid_over_them():
    own, simulated = noise_tiles(10, [3]), noise_tiles(40)
    simulated.tiles[simulated.labels == 0, 38:42] -= 40
    (_, own_share), (overlaid, _), *_ = sources = plant_mixture(own, simulated, 0)
    assert (sum(share for _, share in sources), own_share) == pytest.approx((1, 1 / 12))
    dips = overlaid.tiles[:, :30].mean(axis=(1, 2)) - overlaid.tiles[:, 38:42].mean(axis=(1, 2))
    assert np.array_equal(dips > 30, overlaid.labels == 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "say what to train on"),
        ("--recipe paper", "needs a folder of tiles"),
        ("TILES --copies 1", "--copies needs --recipe paper"),
        ("TILES --recipe paper", "needs 500 tiles a class"),
        ("TILES --recipe full --start-from shipped", "needs training tiles of the class pore"),
        ("TILES --recipe simulated", "RRT-09R in .* is a film of RIAWELC"),
        ("--recipe simulated --steps calibration=0", "cannot do without the stage calibration"),
        ("TILES --steps polishing=1", "no stage 'polishing'"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(tmp_path, arguments, message):
    tiles = write_tiles(tmp_path / "tiles", ["crack"], ["RRT-09R"], 1)
    with pytest.raises(InputError, match=message):
        run("train", *(tiles if each == "TILES" else each for each in arguments.split()), "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_file_without_the_backbone_is_not_taken_for_imagenet_weights(tmp_path, imagenet):
    from weldwatch.training import classifier

    shutil.copy(weights_file(SHIPPED_MODEL, "locator"), imagenet)
    with pytest.raises(ModelError, match="conv1/kernel"):
        classifier.classifier_with(read_imagenet(imagenet))
