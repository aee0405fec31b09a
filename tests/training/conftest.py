"""Tests import Keras only when they run, since every worker collects every test, and only one needs it."""

import gc
import importlib
import json
import pkgutil
from functools import partialmethod

import numpy as np
import pytest
from safetensors.numpy import save_file

from support.model_folders import variant
from weldwatch import training
from weldwatch.models import topology
from weldwatch.models.manifest import MANIFEST_FILE, checksums, read_model, weights_file
from weldwatch.models.weights import save_weights, weights_of
from weldwatch.training import ranges, seams, trial_scenes


@pytest.fixture(autouse=True, scope="session")
def _training_is_imported():
    """Before any test, or a module could import a value that a test has patched, and keep it."""
    for module in pkgutil.walk_packages(training.__path__, f"{training.__name__}."):
        importlib.import_module(module.name)
    gc.freeze()


@pytest.fixture
def imagenet(tmp_path, monkeypatch):
    """Random weights in torchvision's layout, for a ResNet that is shrunk to train quickly."""
    from weldwatch.models.backend import keras
    from weldwatch.models.keras_networks import build_classifier
    from weldwatch.training import classifier

    monkeypatch.setattr(topology, "_RESNET_STAGES", ((4, 1),))
    monkeypatch.setattr(trial_scenes, "_SHAPE", (320, 480))
    monkeypatch.setattr(classifier, "BATCH_SIZE", 12)
    monkeypatch.setattr(seams, "SHAPE", (160, 256))
    monkeypatch.setattr(ranges, "EXAMPLES", 1)
    # Tracing a graph takes far longer than the few steps that follow. The loop's own tests do trace one.
    monkeypatch.setattr(keras.Model, "compile", partialmethod(keras.Model.compile, run_eagerly=True))
    keras.utils.set_random_seed(0)
    parts = {"gamma": "weight", "beta": "bias", "moving_mean": "running_mean", "moving_variance": "running_var"}
    stored = {}
    for name, array in weights_of(build_classifier()).items():
        layer, part = name.split("/")
        if array.ndim == 4:
            stored[f"{layer}.weight"] = np.ascontiguousarray(array.transpose(3, 2, 0, 1))
        elif part in parts:
            norm = layer.removesuffix("_norm").replace("conv", "bn").replace("downsample", "downsample.1")
            stored[f"{norm}.{parts[part]}"] = array
    save_file(stored, tmp_path / "small.safetensors")
    return tmp_path / "small.safetensors"


@pytest.fixture
def small_model(imagenet, tmp_path):
    """The shipped model, with the shrunken ResNet as its classifier."""
    from weldwatch.models.keras_networks import build_classifier

    folder = variant(tmp_path / "old")
    manifest = json.loads((folder / MANIFEST_FILE).read_text())
    weights_file(folder, "classifier").unlink()
    save_weights(weights_of(build_classifier()), weights_file(folder, "classifier"))
    del manifest["ranges"]["classifier"]
    (folder / MANIFEST_FILE).write_text(json.dumps(manifest | {"sha256": checksums(folder)}))
    return read_model(folder)
