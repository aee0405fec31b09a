"""Fills batches with the inputs of every thread that is waiting, so that several films share one."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from weldwatch.errors import ModelError
from weldwatch.imaging.arrays import Floats
from weldwatch.models.topology import Run

_Job = tuple[Floats, Future[Floats]]


@dataclass(frozen=True, kw_only=True)
class BatchPlan:
    size: int
    threads: int = 1
    """Batches that run at once."""
    step: int = 1
    """Batches are padded to a multiple of this, for a runtime that keeps memory for every shape."""
    linger_s: float = 0.0
    """How long a batch that is not full waits for more."""


class Batcher:
    """Runs inputs in batches, and halves the batch for good when memory runs out."""

    def __init__(self, run: Run, plan: BatchPlan) -> None:
        self._run, self._plan = run, plan
        self.size = plan.size
        self._waiting: deque[_Job] = deque()
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(plan.threads, "batches")

    def __call__(self, inputs: Sequence[Floats]) -> Floats:
        jobs: list[_Job] = [(each, Future()) for each in inputs]
        with self._lock:
            self._waiting.extend(jobs)
        for _ in range(min(self._plan.threads, -(-len(jobs) // self.size))):
            self._threads.submit(self._drain)
        return np.array([answer.result() for _, answer in jobs])

    def _drain(self) -> None:
        while jobs := self._take():
            try:
                self._answer(jobs)
            except BaseException as error:
                for _, answer in jobs:
                    if not answer.done():
                        answer.set_exception(error)

    def _take(self) -> list[_Job]:
        if self._plan.linger_s and 0 < len(self._waiting) < self.size:
            time.sleep(self._plan.linger_s)
        with self._lock:
            return [self._waiting.popleft() for _ in range(min(self.size, len(self._waiting)))]

    def _answer(self, jobs: list[_Job]) -> None:
        while jobs:
            batch = [each for each, _ in jobs[: self.size]]
            padding = [batch[-1]] * (-len(batch) % min(self._plan.step, self.size))
            try:
                outputs = self._run(np.stack(batch + padding))
            except MemoryError:
                if self.size == 1:
                    raise ModelError("the device has too little free memory for even one tile") from None
                self.size //= 2
                continue
            for (_, answer), output in zip(jobs, outputs[: len(batch)], strict=False):
                answer.set_result(output)
            jobs = jobs[len(batch) :]
