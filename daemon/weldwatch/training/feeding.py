"""Makes batches ahead of the steps that take them: on every core for a GPU, which would otherwise wait."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from weldwatch.imaging.arrays import Floats
from weldwatch.machine import usable_cores

Batch = tuple[Floats, Floats]
Batches = Callable[[int], Batch]
"""Makes the batch of a number, the same every time. It can be pickled, and its module does not import Keras."""

_batches: Batches


def seeded_batch(example: Callable[[Generator], Batch], size: int, seed: int, number: int) -> Batch:
    rng = np.random.default_rng([seed, number])
    inputs, targets = zip(*(example(rng) for _ in range(size)), strict=True)
    return np.stack(inputs), np.stack(targets)


@contextmanager
def made_ahead(batches: Batches, *, on_every_core: bool) -> Iterator[Batches]:
    """The same batches, with those that follow the last one asked for already in the making."""
    workers = max(usable_cores(most=None) - 1, 1) if on_every_core else 1
    coming: dict[int, Future[Batch | Path]] = {}
    pool: Executor = ThreadPoolExecutor(1)
    if on_every_core:
        pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (batches,))

    def batch(number: int) -> Batch:
        for ahead in range(number, number + 2 * workers):
            if ahead not in coming:
                coming[ahead] = pool.submit(_to_file, folder, ahead) if on_every_core else pool.submit(batches, ahead)
        made = coming.pop(number).result()
        return _from_file(made) if isinstance(made, Path) else made

    with TemporaryDirectory() as folder:
        try:
            yield batch
        finally:
            pool.shutdown(cancel_futures=True)


def _start_worker(batches: Batches) -> None:
    global _batches
    _batches = batches
    cv2.setNumThreads(0)
    threadpool_limits(1)
    # The process that drives the GPU comes first.
    os.nice(10)


def _to_file(folder: str, number: int) -> Path:
    """A pipe would take longer over a batch than the GPU does."""
    path = Path(folder, str(number))
    with path.open("wb") as file:
        for array in _batches(number):
            np.save(file, array)
    return path


def _from_file(path: Path) -> Batch:
    with path.open("rb") as file:
        path.unlink()
        return np.load(file), np.load(file)
