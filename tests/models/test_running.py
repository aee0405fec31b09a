import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support.model_folders import variant
from weldwatch.config.inspection import InspectionSettings, Runtime
from weldwatch.domain import FilmHints, Kind
from weldwatch.errors import ModelError
from weldwatch.imaging.cells import CELL_CHANNELS
from weldwatch.inspection.inspector import Inspector
from weldwatch.models.manifest import NETWORKS, SHIPPED_MODEL, checksums, read_model, weights_file
from weldwatch.models.runtime import Networks
from weldwatch.models.topology import outliner_wiring
from weldwatch.models.weights import assign
from weldwatch.simulator import simulate_film
from weldwatch.training.feeding import seeded_batch
from weldwatch.training.seams import simulated_example

KINDS = read_model(None).manifest.kinds
CELLS = np.random.default_rng(0).standard_normal((16, 24, CELL_CHANNELS), np.float32) / 2


def test_the_shipped_weights_are_a_whole_resnet50_within_the_size_limits():
    sizes = [weights_file(SHIPPED_MODEL, name).stat().st_size for name in NETWORKS]
    assert max(sizes) < 50e6
    assert sum(sizes) < 80e6
    weights = load_file(weights_file(SHIPPED_MODEL, "classifier"))
    assert sum(array.size for name, array in weights.items() if name.startswith(("hidden/", "labels/"))) == 1_051_140
    assert sum(array.ndim == 4 for array in weights.values()) == 53


def test_the_shipped_model_never_saw_the_test_films():
    training = read_model(None).manifest.training
    assert len(training.films) == 22
    assert not {f"RRT-{film}R" for film in (22, 23, 27, 29, 30, 90, 94)} & {*training.films, *training.validation_films}


def test_each_runtime_answers_as_the_network_did_in_training():
    from weldwatch.models.keras_networks import build

    trained = build(outliner_wiring(len(KINDS)))
    assign(trained, load_file(weights_file(SHIPPED_MODEL, "outliner")))
    expected = trained(CELLS[None])[0]
    for runtime in Runtime.OPENVINO, Runtime.TENSORFLOW:
        answer = Networks(SHIPPED_MODEL, kinds=KINDS, runtime=runtime).outline(CELLS)
        assert np.abs(answer - expected).max() < 1e-3, runtime


def test_mixed_precision_agrees_with_full(monkeypatch):
    full = Networks(SHIPPED_MODEL, kinds=KINDS).outline(CELLS)
    monkeypatch.setattr("weldwatch.models.backend.HAS_GPU", True)
    mixed = Networks(SHIPPED_MODEL, kinds=KINDS, runtime=Runtime.TENSORFLOW).outline(CELLS)
    assert 1e-3 < np.abs(mixed - full).max() < 0.25


@pytest.mark.parametrize("runtime", [Runtime.OPENVINO, Runtime.TENSORFLOW])
def test_weights_of_another_network_or_of_none_are_refused(tmp_path, runtime):
    shutil.copy(weights_file(SHIPPED_MODEL, "locator"), weights_file(tmp_path, "outliner"))
    with pytest.raises(ModelError, match="do not fit"):
        Networks(tmp_path, kinds=KINDS, runtime=runtime).outline(CELLS)
    weights_file(tmp_path, "outliner").write_bytes(b"text")
    with pytest.raises(ModelError, match="not a file of weights"):
        Networks(tmp_path, kinds=KINDS, runtime=runtime).outline(CELLS)


def test_a_cpu_needs_no_tensorflow_and_openvino_reports_to_nobody():
    code = """
import sys
from weldwatch.models.manifest import read_model
from weldwatch.models.runtime import Networks, Runtime
Networks.of(read_model(None), runtime=Runtime.OPENVINO).warm_up()
print([name for name in ("openvino", "openvino_telemetry", "tensorflow") if sys.modules.get(name)])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['openvino']\n"


@pytest.mark.parametrize("value", [np.nan, 3e38])
def test_weights_that_give_no_numbers_are_an_error_and_not_a_sound_weld(tmp_path, value):
    weights = load_file(weights_file(SHIPPED_MODEL, "outliner"))
    weights["maps/kernel"] = np.full(weights["maps/kernel"].shape, value, np.float32)
    save_file(weights, weights_file(tmp_path, "outliner"))
    with pytest.raises(ModelError, match="not numbers"):
        Networks(tmp_path, kinds=KINDS).outline(CELLS)


def test_a_changed_weights_file_is_refused_and_a_changed_threshold_shows_in_the_stamp(tmp_path):
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    assert read_model(folder).stamp == read_model(None).stamp
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["thresholds"]["crack"] = 0.99
    (folder / "manifest.json").write_text(json.dumps(manifest))
    assert read_model(folder).stamp.sha256 != read_model(None).stamp.sha256
    with weights_file(folder, "outliner").open("ab") as file:
        file.write(b"\0")
    with pytest.raises(ModelError, match=r"outliner.* wrong checksum"):
        read_model(folder)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("classes", ["no_defect", "pore", "lack_of_penetration", "crack"]),
        ("tile_mm_per_px", 0.1),
        ("outline_mm_per_px", 0.04),
        ("normalisation", "grain-asinh-2"),
    ],
)
def test_a_model_that_expects_other_inputs_or_classes_is_refused(tmp_path, field, value):
    for network in NETWORKS:
        weights_file(tmp_path, network).symlink_to(weights_file(SHIPPED_MODEL, network))
    manifest = json.loads((SHIPPED_MODEL / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {field: value}))
    with pytest.raises(ModelError, match=f"has {field} .* this version needs"):
        read_model(tmp_path)


def test_a_model_lists_its_own_kinds_in_the_order_of_its_outputs(tmp_path):
    """With the outliner's last layer and the manifest's list both turned round, every answer is the same."""
    folder = variant(tmp_path / "turned")
    manifest, file = json.loads((folder / "manifest.json").read_text()), weights_file(folder, "outliner")
    weights = load_file(file)
    for name in "maps/kernel", "maps/bias":
        weights[name] = np.concatenate([weights[name][..., :16], weights[name][..., :15:-1]], axis=-1)
    file.unlink()
    save_file(weights, file)
    manifest["kinds"].reverse()
    (folder / "manifest.json").write_text(json.dumps(manifest | {"sha256": checksums(folder)}))
    cv2.imwrite(str(tmp_path / "film.bmp"), simulate_film(2, [Kind.CRACK, Kind.PORE], 60).pixels)
    turned, shipped = (
        Inspector(InspectionSettings(model=each)).inspect(tmp_path / "film.bmp", FilmHints())[0].indications
        for each in (folder, None)
    )
    assert [(each.kind, each.box) for each in turned] == [(each.kind, each.box) for each in shipped]
    assert {Kind.CRACK, Kind.PORE} <= {each.kind for each in turned}


def test_require_gpu_refuses_the_cpu():
    from weldwatch.models.backend import HAS_GPU

    if HAS_GPU:
        pytest.skip("needs a machine with no GPU")
    assert Networks(SHIPPED_MODEL).device == "CPU (OpenVINO)"
    with pytest.raises(ModelError, match="finds no GPU"):
        Networks(SHIPPED_MODEL, require_gpu=True)
    with pytest.raises(ModelError, match="remove one"):
        Networks(SHIPPED_MODEL, runtime=Runtime.OPENVINO, require_gpu=True)


def test_resnet50_in_8_bits_on_openvino_agrees_with_tensorflow():
    film = simulate_film(7, [Kind.CRACK, Kind.PORE, Kind.LACK_OF_PENETRATION, Kind.PORE], 60)
    centres = [(x + w // 2 + shift, y + h // 2) for x, y, w, h in (f.box for f in film.flaws) for shift in (-20, 0, 20)]
    centres += [(x, y) for x in range(200, 1400, 300) for y in (450, 700, 950)]
    tiles = [film.pixels[y - 40 : y + 40, x - 40 : x + 40].astype(np.float32) for x, y in centres]
    model = read_model(None)
    quick, exact = (Networks.of(model, runtime=each).classify(tiles) for each in (Runtime.OPENVINO, Runtime.TENSORFLOW))
    assert len(set(exact.argmax(axis=1))) >= 3
    gaps = np.abs(quick - exact).max(axis=1)
    assert 1e-4 < gaps.mean() < 0.025
    assert gaps.max() < 0.15


def test_the_outliner_in_8_bits_agrees_with_full_precision():
    cells, truth = seeded_batch(simulated_example, 3, 0, 0)
    quick, exact = Networks.of(read_model(None)), Networks(SHIPPED_MODEL, kinds=KINDS)
    found = [np.stack([each.outline(one.astype("f"))[..., :16] > 0 for one in cells]) for each in (quick, exact)]
    assert (found[1] & truth[..., :16]).sum() > 0.6 * truth[..., :16].sum() > 0
    assert 0 < (found[0] != found[1]).sum() < 0.06 * found[1].sum()
