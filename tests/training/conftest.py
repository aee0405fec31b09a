import numpy as np
import pytest
from safetensors.numpy import save_file

from weldwatch.models import topology
from weldwatch.models.backend import keras
from weldwatch.models.keras_networks import build_classifier
from weldwatch.models.weights import weights_of
from weldwatch.training import classifier, trial_scenes


@pytest.fixture
def imagenet(tmp_path, monkeypatch):
    """Random weights in torchvision's layout, for a ResNet that is shrunk to train quickly."""
    monkeypatch.setattr(topology, "_RESNET_STAGES", ((4, 1),))
    monkeypatch.setattr(trial_scenes, "_SHAPE", (320, 480))
    monkeypatch.setattr(classifier, "BATCH_SIZE", 12)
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
