"""What can be tried of the GPU path on a CPU, with a tiny network."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from weldwatch.errors import ModelError
from weldwatch.models import on_tensorflow
from weldwatch.models.backend import keras, tf
from weldwatch.models.batching import Batcher, BatchPlan


@pytest.fixture
def load(monkeypatch):
    """Loads a network that adds 1 and 1/4096, a sum that half precision rounds to 1."""

    def connect(layers, x):
        return layers.add(x, keras.layers.Rescaling(1 / 4096)(x))

    monkeypatch.setattr(on_tensorflow, "assign", lambda *_: None)
    return lambda: on_tensorflow.load(SimpleNamespace(name="sum", input_shape=(1,), connect=connect), {})


@pytest.mark.parametrize(("gpus", "total"), [([], 1 + 1 / 4096), (["a card"], 1)])
def test_a_gpu_gets_mixed_precision_whichever_thread_loads_the_network(load, monkeypatch, gpus, total):
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda _: gpus)
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(load).result()
    assert run(np.ones((1, 1), np.float32)).item() == total


def test_cudnn_out_of_memory_halves_the_batch_and_no_fault_of_the_device_is_the_films(load, monkeypatch):
    def graph(batch):
        if batch.min() < 0:
            raise tf.errors.InternalError(None, None, "CUDA_ERROR_LAUNCH_FAILED")
        if len(batch) > 8:
            raise tf.errors.NotFoundError(None, None, "No algorithm worked!  Error messages:")
        return tf.constant(batch)

    monkeypatch.setattr(tf, "function", lambda *_, **__: graph)
    run = load()
    batcher = Batcher(run, BatchPlan(size=32))
    assert batcher(list(np.arange(40.0))).tolist() == list(range(40))
    assert batcher.size == 8
    for unbatched in (np.ones(9), -np.ones(1)):
        with pytest.raises(ModelError):
            run(unbatched)
