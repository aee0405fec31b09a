import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from weldwatch.errors import ModelError
from weldwatch.models.batching import Batcher, BatchPlan


@pytest.mark.parametrize("fits", [256, 20, 3])
def test_batches_shrink_until_they_fit_and_keep_their_order(fits):
    def run(batch):
        if len(batch) > fits:
            raise MemoryError
        return batch * 2

    batcher = Batcher(run, BatchPlan(size=256, step=8))
    assert batcher(list(np.arange(301.0))).tolist() == (np.arange(301) * 2).tolist()
    assert fits // 2 < batcher.size <= fits


def test_tiles_of_several_films_fill_each_batch_and_every_film_gets_its_own_answers():
    batches, device_is_free = [], threading.Event()

    def run(batch):
        batches.append(batch // 100)
        device_is_free.wait(60)
        return -batch

    batcher = Batcher(run, BatchPlan(size=32, step=32))
    films = [np.arange(20.0) + 100 * film for film in range(5)]
    with ThreadPoolExecutor(5) as pool:
        answers = [pool.submit(batcher, list(films[0]))]
        while not batches:
            device_is_free.wait(0.01)
        answers += [pool.submit(batcher, list(tiles)) for tiles in films[1:]]
        while len(batcher._waiting) < 80:
            device_is_free.wait(0.01)
        device_is_free.set()
    assert [answer.result().tolist() for answer in answers] == [(-tiles).tolist() for tiles in films]
    assert [(len(batch), len(set(batch))) for batch in batches] == [(32, 1), (32, 2), (32, 3), (32, 1)]


def test_a_fault_reaches_the_film_and_does_not_stop_the_next():
    def run(batch):
        if batch.min() < 0:
            raise MemoryError
        return batch

    batcher = Batcher(run, BatchPlan(size=4, threads=2))
    with pytest.raises(ModelError, match="even one tile"):
        batcher([1.0, -1.0])
    assert batcher([1.0, 2.0, 3.0]).tolist() == [1, 2, 3]
