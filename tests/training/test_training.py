import json
import re
import zipfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

import weldwatch
from weldwatch.cli import build_app, progress
from weldwatch.errors import InputError, ModelError
from weldwatch.imaging.cells import CELL_PARTS, CELL_PX, cell_channels, shrunk
from weldwatch.imaging.departure import Departure
from weldwatch.imaging.relief import local_grain
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.manifest import read_model, weights_file
from weldwatch.models.runtime import Networks
from weldwatch.training import feeding, kept, trial_scenes
from weldwatch.training.calibration import fit_calibration, fit_logistic
from weldwatch.training.frames import locator_example
from weldwatch.training.imagenet import read_imagenet
from weldwatch.training.mining import simulated_tiles
from weldwatch.training.seams import cell_truth
from weldwatch.training.stages import Stage
from weldwatch.training.tile_set import read_tiles


def tile(seed, size=80):
    return cv2.imencode(".png", np.random.default_rng(seed).normal(128, 4, (size, size)).astype(np.uint8))[1].tobytes()


def run(*arguments):
    return CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False).stdout


def test_both_layouts_of_riawelc_are_read_and_copies_count_once(tmp_path):
    for split in ("training", "testing"):
        (tmp_path / split / "Difetto4").mkdir(parents=True)
        (tmp_path / split / "Difetto4" / "RRT-1R_Img1_A80_S1_[1][1].png").write_bytes(tile(1, 227))
    with zipfile.ZipFile(tmp_path / "Difetto1.zip", "w") as bundle:
        bundle.writestr("Difetto1/RRT-2R_Img3_A80_S1_[1][1].png", tile(2))
        bundle.writestr("Difetto1/._RRT-2R_Img3_A80_S1_[1][1].png", b"a Mac's note")
    tiles = read_tiles(tmp_path)
    assert tiles.tiles.shape == (2, 80, 80)
    assert [(film, TILE_LABELS[label]) for film, label in zip(tiles.films, tiles.labels, strict=True)] == [
        ("RRT-2R", "crack"),
        ("RRT-1R", "lack_of_penetration"),
    ]


def test_torchvision_names_and_axes_become_ours(tmp_path):
    kernel = np.arange(24, dtype=np.float32).reshape(4, 3, 1, 2)
    names = "layer1.0.downsample.1.running_var", "layer2.3.bn2.weight", "fc.bias"
    save_file({"layer1.0.downsample.0.weight": kernel} | dict.fromkeys(names, np.ones(4)), tmp_path / "w")
    weights = read_imagenet(tmp_path / "w")
    assert weights.pop("layer1_0_downsample/kernel")[0, 1, 2, 3] == kernel[3, 2, 0, 1]
    assert set(weights) == {"layer1_0_downsample_norm/moving_variance", "layer2_3_conv2_norm/gamma"}


def line_batch(number):
    rng = np.random.default_rng(number)
    return rng.random((4, 3)), rng.random((4, 1))


def train_line(folder, stop_at=None):
    from weldwatch.models.backend import keras
    from weldwatch.training import loop

    def report(_, step, *__):
        steps.append(step)
        if step == stop_at:
            raise KeyboardInterrupt

    steps, line = [], keras.layers.Dense(1, kernel_initializer="ones", dtype="float32")
    network = keras.Sequential([keras.Input((3,)), keras.layers.Identity(), line])
    stage = Stage(name="line", steps=8, learning_rate=0.1, seed=1, folder=folder, report=report)
    loop.fit(network, loop.Lesson(batches=line_batch, loss=keras.losses.mean_squared_error), stage)
    return steps, network.get_weights()[0].ravel().tolist()


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 0), ("mixed_float16", 1e-3)])
def test_an_interrupted_stage_resumes_to_the_same_weights_also_on_another_device(
    tmp_path, monkeypatch, precision, tolerance
):
    from weldwatch.models.backend import keras
    from weldwatch.training import loop

    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    keras.config.set_dtype_policy(precision)
    try:
        with pytest.raises(KeyboardInterrupt):
            train_line(tmp_path / "broken", stop_at=6)
    finally:
        keras.config.set_dtype_policy("float32")
    steps, weights = train_line(tmp_path / "broken")
    assert steps == [5, 6, 7, 8]
    assert weights == pytest.approx(train_line(tmp_path / "whole")[1], abs=tolerance)


def test_every_core_makes_the_batches_that_one_would(monkeypatch):
    monkeypatch.setattr(feeding, "usable_cores", lambda most: 2)
    batches = partial(feeding.seeded_batch, locator_example, 1, 7)
    with feeding.made_ahead(batches, on_every_core=True) as made:
        for number in 3, 4, 0:
            assert all(map(np.array_equal, made(number), batches(number)))


def test_training_that_breaks_down_is_an_error(tmp_path, monkeypatch):
    from weldwatch.models.backend import keras

    monkeypatch.setattr(keras.losses, "mean_squared_error", lambda _, answer: answer * np.nan)
    with pytest.raises(ModelError, match="training the line broke down by step 1"):
        train_line(tmp_path)


@pytest.mark.parametrize("axis", [1, 2])
def test_mirrored_cells_are_the_cells_of_the_mirrored_seam(axis):
    from weldwatch.training.looks import mirrored

    rng = np.random.default_rng(0)
    picture, flaws = rng.normal(120, 4, (96, 192)).astype("f"), rng.integers(0, 2, (96, 192), np.uint8)

    def example(picture, flaws):
        departure = Departure.of(shrunk(picture), np.abs(np.mgrid[:24, :48][0] - 11.5) < 6, [np.full(48, 11.5)], 12)
        return cell_channels(picture, local_grain(picture), departure)[None], cell_truth(flaws, np.uint8([0, 3]))[None]

    parts = zip(example(picture, flaws), (CELL_PARTS, [CELL_PX]), strict=True)
    cells, truth = (np.asarray(mirrored(each, squares, [axis])) for each, squares in parts)
    true_cells, true_truth = example(*(np.flip(each, axis - 1).copy() for each in (picture, flaws)))
    assert np.array_equal(truth, true_truth)
    assert cells[..., :24] == pytest.approx(true_cells[..., :24], abs=0.01)


def test_each_look_is_laid_back_where_it_came_from():
    from weldwatch.training.looks import aligned, each_look

    cells = np.random.default_rng(0).normal(size=(2, 16, 24, 32)).astype("f")
    own = np.r_[:16, 24:32]
    assert np.array_equal(aligned(np.asarray(each_look(cells))[..., own]), [cells[..., own]] * 4)


def test_steadying_minds_looks_that_disagree_more_than_an_error_of_that_size_in_all():
    from weldwatch.training.outliner import steadying_loss

    target = np.tile(np.float32([*[0.5] * 16, 0, 32]), (4, 8, 8, 1))
    apart, alike = (
        np.ones((4, 16, 16, 27), "f") * np.float32(signs)[:, None, None, None] for signs in ([1, -1] * 2, [1])
    )
    assert float(steadying_loss(target, apart)) > float(steadying_loss(target, alike)) + 10


def test_steadying_makes_a_strided_network_answer_a_mirror_image_alike(tmp_path, monkeypatch):
    from weldwatch.models.backend import keras, layers
    from weldwatch.training import outliner
    from weldwatch.training.looks import aligned, each_look, mirrored
    from weldwatch.training.stages import Stage

    def example(rng):
        return rng.normal(size=(8, 8, 32)).astype("f2"), cell_truth(np.zeros((32, 32), "u1"), np.uint8([0]))

    def sway():
        cells = example(np.random.default_rng(1))[0][None]
        back = mirrored(network(mirrored(cells, CELL_PARTS, [2])), [CELL_PX], [2])
        return np.std((network(cells) - back)[..., :16])

    monkeypatch.setattr(outliner, "simulated_example", example)
    keras.utils.set_random_seed(0)
    inputs = keras.Input((None, None, 32))
    network = keras.Model(inputs, layers.UpSampling2D()(layers.Conv2D(27, 2, 2)(inputs)))
    cells = example(np.random.default_rng(2))[0][None]
    network.compile(loss=outliner._loss)
    before, mean = sway(), np.mean(aligned(network(each_look(cells))), axis=0)
    stage = Stage(name="steadying", steps=30, learning_rate=0.01, seed=0, folder=tmp_path, report=lambda *_: None)
    outliner.steady(network, stage)
    assert sway() < 0.6 * before
    # The truth alone holds no flaw, and would teach it nothing of the mean.
    assert np.corrcoef(np.ravel(network(cells)[..., :16]), mean[..., :16].ravel())[0, 1] > 0.4


def test_maps_are_mirrored_with_their_pictures_and_labels_are_not():
    from weldwatch.training import loop

    pictures, labels = np.arange(8.0).reshape(2, 2, 2, 1), np.eye(2, 4)
    seen = set()
    for seed in range(12):
        turned, maps = map(np.asarray, loop.mirrored_at_random(pictures, -pictures, np.random.default_rng(seed)))
        assert np.array_equal(turned, -maps)
        assert np.array_equal(loop.mirrored_at_random(pictures, labels, np.random.default_rng(seed))[1], labels)
        seen.add(turned[0, 0, 0, 0])
    assert seen == {0, 1, 2, 3}


@pytest.mark.parametrize("job", ["mining", "calibration"])
def test_interrupted_scenes_resume_to_the_same_result(tmp_path, monkeypatch, job):
    monkeypatch.setattr(kept, "_STEPS_A_PART", 1)
    monkeypatch.setattr(trial_scenes, "_SHAPE", (320, 480))
    model, steps = read_model(None), []
    networks = Networks.of(model)

    def work(folder, stop_at=None):
        def report(_, step, *__):
            steps.append(step)
            if step == stop_at:
                raise KeyboardInterrupt

        stage = Stage(name=job, steps=3, learning_rate=0, seed=1, folder=folder, report=report)
        if job == "mining":
            return simulated_tiles(networks, stage).tiles.tobytes()
        return fit_calibration(networks, model.manifest.thresholds, stage)

    with pytest.raises(KeyboardInterrupt):
        work(tmp_path / "broken", stop_at=3)
    assert work(tmp_path / "broken") == work(tmp_path / "whole")
    assert steps == [1, 2, 3, 3, 1, 2, 3]


def test_a_log_gets_a_line_at_a_stages_start_and_end_and_after_a_silence(capsys, monkeypatch):
    with progress.stage_progress() as report:
        for done in 1, 2, 501:
            report("fold 0", done, 501, None)
        monkeypatch.setattr(progress, "_LONGEST_SILENCE_S", -1)
        report("fold 0", 3, 501, 0.5)
    assert capsys.readouterr().err.splitlines() == ["fold 0 1/501", "fold 0 501/501", "fold 0 3/501 loss 0.500"]


def test_only_the_backend_imports_keras_since_it_keeps_it_quiet():
    direct = re.compile(r"^(import|from) (keras|tensorflow)\b|^ +(import|from) keras\b", re.MULTILINE)
    sources = Path(weldwatch.__file__).parent.rglob("*.py")
    assert [source.name for source in sources if direct.search(source.read_text())] == ["backend.py"]


def test_a_logistic_fit_recovers_its_weights():
    rng = np.random.default_rng(0)
    examples = [({"x": x}, rng.random() < 1 / (1 + np.exp(1 - 2 * x))) for x in rng.normal(size=4000)]
    assert fit_logistic(examples, ["x"]) == pytest.approx({"constant": -1, "x": 2}, abs=0.15)


def test_train_makes_a_model_without_the_kept_out_films_and_evaluate_uses_only_those(
    small_model, tmp_path, monkeypatch
):
    from weldwatch.training import outliner

    monkeypatch.setattr(outliner, "BATCH_SIZE", 2)
    tiles, out = tmp_path / "tiles", tmp_path / "plant-1"
    for index, label in enumerate(TILE_LABELS):
        (tiles / label).mkdir(parents=True)
        for number, film in enumerate(("A", "held", "kept")):
            (tiles / label / f"{film}_Img1.png").write_bytes(tile(10 * index + number))
    (tiles / "films.csv").write_text("film,fold,kept_out_of_shipped_model\nA,0,no\nkept,1,yes\n")
    steps = "locator=0", "outliner=1", "classifier=1", "mining=3", "mixed=1", "calibration=2", "shapes=0"
    command = "train", tiles, "--recipe=full", "--out", out, "--start-from", small_model.folder, "--validate", "held"
    run(*command, *(f"--steps={each}" for each in steps))

    training = read_model(out).manifest.training
    assert set(training.films) - set(read_model(None).manifest.training.films) == {"A"}
    assert training.validation_accuracy == 0.25
    for network, changed in {"locator": False, "outliner": True, "classifier": True}.items():
        before, after = (load_file(weights_file(folder, network)) for folder in (small_model.folder, out))
        assert any((before[name] != after[name]).any() for name in before) is changed
    result = json.loads(run("evaluate", tiles, "--model", out, "--json"))
    assert (result["films"], result["tiles_of_training_films_left_out"], result["accuracy"]) == (["kept"], 8, 0.25)
    with pytest.raises(InputError, match="already holds a model"):
        run(*command)
