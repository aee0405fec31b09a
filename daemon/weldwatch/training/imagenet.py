"""ImageNet weights for the classifier's backbone."""

import re
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file

from weldwatch.errors import ModelError
from weldwatch.models.topology import NORM_SUFFIX
from weldwatch.models.weights import Weights

IMAGENET_MODEL = "timm/resnet50.tv_in1k"
_NORM_PARTS = {
    "weight": "gamma",
    "bias": "beta",
    "running_mean": "moving_mean",
    "running_var": "moving_variance",
}


def download_imagenet() -> Path:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise ModelError("training needs the `train` extra, or ImageNet weights given with --imagenet") from None
    try:
        return Path(hf_hub_download(IMAGENET_MODEL, "model.safetensors"))
    except OSError as error:
        raise ModelError(f"cannot download {IMAGENET_MODEL}: give its model.safetensors with --imagenet") from error


def read_imagenet(path: Path) -> Weights:
    """Renames and transposes torchvision's ResNet50, and leaves out its 1,000-class head."""
    try:
        stored = load_file(path)
    except (SafetensorError, TypeError):
        raise ModelError(f"{path} is not a safetensors file of ResNet50's weights") from None
    weights: Weights = {}
    for name, array in stored.items():
        module, _, part = name.rpartition(".")
        layer = re.sub(r"bn(\d)$", r"conv\1", re.sub(r"downsample\.\d$", "downsample", module)).replace(".", "_")
        if array.ndim == 4:
            weights[f"{layer}/kernel"] = array.transpose(2, 3, 1, 0)
        elif module != "fc" and part in _NORM_PARTS:
            weights[f"{layer}{NORM_SUFFIX}/{_NORM_PARTS[part]}"] = array
    return weights
