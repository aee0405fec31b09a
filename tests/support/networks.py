"""Compiles each shipped network once a process. Other weights, and all that runs on Keras, load as they always do."""

from functools import cache

import pytest

from weldwatch.models.manifest import SHIPPED_MODEL, weights_file
from weldwatch.models.runtime import Networks
from weldwatch.reading import recogniser


@pytest.fixture(autouse=True, scope="session")
def _shipped_networks_are_compiled_once():
    def load_once(networks, wiring):
        file = weights_file(networks._folder, wiring.name).resolve()
        if networks.on_keras or file.parent != SHIPPED_MODEL.resolve():
            return load(networks, wiring)
        outputs = (networks.is_format_1, len(networks.kinds)) if wiring.name == "outliner" else None
        key = file, wiring.name, wiring.input_shape, outputs, str(networks._ranges.get(wiring.name)), networks.threads
        if key not in compiled:
            compiled[key] = load(networks, wiring)
        return compiled[key]

    load, compiled = Networks._load, {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Networks, "_load", load_once)
        patch.setattr(recogniser, "_load", cache(recogniser._load))
        yield
