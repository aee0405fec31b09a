"""Checks and compiles the shipped weights once a process. Others, and all that runs on Keras, load as usual."""

from functools import cache

import pytest

from weldwatch.models import manifest
from weldwatch.models.manifest import NETWORKS, SHIPPED_MODEL, checksums, weights_file
from weldwatch.models.runtime import Networks
from weldwatch.reading import recogniser


def _is_shipped(folder, network):
    """Also through a link."""
    return weights_file(folder, network).resolve() == weights_file(SHIPPED_MODEL, network).resolve()


@pytest.fixture(autouse=True, scope="session")
def _shipped_weights_are_hashed_once():
    def hash_once(folder):
        return dict(shipped()) if all(_is_shipped(folder, each) for each in NETWORKS) else checksums(folder)

    shipped = cache(lambda: checksums(SHIPPED_MODEL))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(manifest, "checksums", hash_once)
        yield


@pytest.fixture(autouse=True, scope="session")
def _shipped_networks_are_compiled_once():
    def load_once(networks, wiring):
        if networks.on_keras or not _is_shipped(networks._folder, wiring.name):
            return load(networks, wiring)
        outputs = (networks.is_format_1, len(networks.kinds)) if wiring.name == "outliner" else None
        key = wiring.name, wiring.input_shape, outputs, str(networks._ranges.get(wiring.name)), networks.threads
        if key not in compiled:
            compiled[key] = load(networks, wiring)
        return compiled[key]

    load, compiled = Networks._load, {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Networks, "_load", load_once)
        patch.setattr(recogniser, "_load", cache(recogniser._load))
        yield
