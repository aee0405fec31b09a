"""What can be tried of the GPU path on a CPU, with a tiny network."""

import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from weldwatch.cli import build_app
from weldwatch.errors import ModelError
from weldwatch.evaluation import gpu_check
from weldwatch.models import on_openvino
from weldwatch.models.batching import Batcher, BatchPlan


@pytest.fixture
def load(monkeypatch):
    """Loads a network that adds 1 and 1/4096, a sum that half precision rounds to 1."""
    from weldwatch.models import on_keras
    from weldwatch.models.backend import keras

    def connect(layers, x):
        return layers.add(x, keras.layers.Rescaling(1 / 4096)(x))

    monkeypatch.setattr(on_keras, "assign", lambda *_: None)
    return lambda: on_keras.load(SimpleNamespace(name="sum", input_shape=(1,), connect=connect), {})


@pytest.mark.parametrize(("has_gpu", "total"), [(False, 1 + 1 / 4096), (True, 1)])
def test_a_gpu_gets_mixed_precision_whichever_thread_loads_the_network(load, monkeypatch, has_gpu, total):
    from weldwatch.models import backend

    monkeypatch.setattr(backend, "HAS_GPU", has_gpu)
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(load).result()
    assert run(np.ones((1, 1), np.float32)).item() == total


def test_cudnn_out_of_memory_halves_the_batch_and_no_fault_of_the_device_is_the_films(load, monkeypatch):
    import tensorflow as tf

    from weldwatch.models.backend import keras

    def predict(_, batch):
        if batch.min() < 0:
            raise tf.errors.InternalError(None, None, "CUDA_ERROR_LAUNCH_FAILED")
        if len(batch) > 8:
            raise tf.errors.NotFoundError(None, None, "No algorithm worked!  Error messages:")
        return tf.constant(batch)

    monkeypatch.setattr(keras.Model, "predict_on_batch", predict)
    run = load()
    batcher = Batcher(run, BatchPlan(size=32))
    assert batcher(list(np.arange(40.0))).tolist() == list(range(40))
    assert batcher.size == 8
    for unbatched in (np.ones(9), -np.ones(1)):
        with pytest.raises(ModelError):
            run(unbatched)


@pytest.fixture(scope="module")
def compiled():
    return {}


@pytest.mark.parametrize("is_faulty", [False, True])
def test_the_check_of_a_gpu_passes_one_that_agrees_with_the_cpu_and_no_other(monkeypatch, compiled, is_faulty):
    """A CPU in full precision stands in for the card. The faulty one sees no flaw."""
    from weldwatch.models import backend, on_keras

    def load(wiring, weights):
        if wiring.name not in compiled:
            compiled[wiring.name] = on_openvino.load(wiring, weights, {}, 1)
        return lambda batch: compiled[wiring.name](batch) - 30 * (is_faulty and wiring.name == "outliner")

    monkeypatch.setattr(backend, "HAS_GPU", True)
    monkeypatch.setattr(on_keras, "load", load)
    monkeypatch.setattr("weldwatch.models.runtime.BatchPlan", lambda **_: BatchPlan(size=8))
    for name, value in {"FILMS": 1, "BATCH_SIZES": (1, 2), "_REPEATS": 1}.items():
        monkeypatch.setattr(gpu_check, name, value)
    result = CliRunner().invoke(build_app("models"), ["models", "check-gpu", "--json"], catch_exceptions=False)
    check = json.loads(result.stdout)
    assert (result.exit_code, list(check["tiles_a_second"])) == (int(is_faulty), ["1", "2"])
    assert ("film 1: crack" in " ".join(check["differences"])) is is_faulty
    assert check["sure_flaws"] >= 2
