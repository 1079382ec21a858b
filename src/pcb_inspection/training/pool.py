"""A store of recent windows on the training device, which worker processes keep refreshing.

A GPU takes windows faster than a CPU makes them. It never waits: it draws a window again, augmented afresh.
"""

import mmap
import multiprocessing
import signal
from collections.abc import Sequence
from multiprocessing.connection import Connection, wait
from typing import cast

import cv2
import numpy as np
import torch

from ..models import ModelSpec
from .windows import WindowSource, draw_arrays

CPU_POOL_BYTES = 2**28
GPU_POOL_SHARE = 0.15  # of the free memory
CHUNK_PIXELS = 32 * 128 * 128


class WindowPool:
    """Use as a context manager. With no workers, `draw` makes its own fresh windows."""

    def __init__(
        self, source: WindowSource, spec: ModelSpec, device: torch.device, workers: int, seed: Sequence[int]
    ) -> None:
        self._source, self._spec = source, spec
        self._rng = np.random.default_rng(seed)
        self._chunk = max(CHUNK_PIXELS // spec.window_px**2, 1)
        first = draw_arrays(source, spec, self._chunk, self._rng)
        self._slots: dict[Connection, list[np.ndarray]] = {}
        self._workers = []
        threads = cv2.getNumThreads()
        cv2.setNumThreads(0)  # a thread pool does not survive a fork
        for rng in self._rng.spawn(workers):
            ours, theirs = multiprocessing.Pipe()
            self._slots[ours] = slot = [_shared_like(array) for array in first]
            worker = multiprocessing.get_context("fork").Process(target=self._work, args=(theirs, slot, rng))
            worker.start()
            theirs.close()
            self._workers.append(worker)
        cv2.setNumThreads(threads)

        room = torch.cuda.mem_get_info(device)[0] * GPU_POOL_SHARE if device.type == "cuda" else CPU_POOL_BYTES
        self._capacity = max(int(room // sum(array.nbytes for array in first)), 1) * self._chunk
        self._store = [torch.tensor(a[:1], device=device).new_empty(self._capacity, *a.shape[1:]) for a in first]
        self._owed = 0
        self.windows_made = 0
        self._admit(first)

    def __enter__(self) -> "WindowPool":
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.kill()
            worker.join()
        for connection in self._slots:
            connection.close()

    def draw(self, count: int) -> list[torch.Tensor]:
        """`count` windows, as from `draw_arrays`. Takes in up to as many new ones, if they are ready."""
        self._owed = min(self._owed + count, count + self._chunk)
        while self._owed >= self._chunk and self._refresh(block=self.windows_made < 4 * count):
            self._owed -= self._chunk
        chosen = torch.randint(min(self.windows_made, self._capacity), (count,), device=self._store[0].device)
        return [column[chosen] for column in self._store]

    def _refresh(self, block: bool) -> bool:
        if not self._slots:
            self._admit(draw_arrays(self._source, self._spec, self._chunk, self._rng))
            return True
        ready = wait(list(self._slots), None if block else 0)
        if not ready:
            return False
        connection = cast(Connection, ready[0])
        try:
            connection.recv_bytes()
        except (EOFError, ConnectionError) as error:
            raise RuntimeError("a worker that makes training windows has died") from error
        self._admit(self._slots[connection])
        connection.send_bytes(b"")
        return True

    def _admit(self, chunk: list[np.ndarray]) -> None:
        start = self.windows_made % self._capacity
        for column, array in zip(self._store, chunk, strict=True):
            column[start : start + self._chunk].copy_(torch.from_numpy(array))
        self.windows_made += self._chunk

    def _work(self, connection: Connection, slot: list[np.ndarray], rng: np.random.Generator) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for inherited in self._slots:
            inherited.close()  # so that the trainer's death, however sudden, ends the pipe and this process
        while True:
            for shared, array in zip(slot, draw_arrays(self._source, self._spec, self._chunk, rng), strict=True):
                shared[:] = array
            try:
                connection.send_bytes(b"")
                connection.recv_bytes()
            except (EOFError, ConnectionError):
                return


def _shared_like(array: np.ndarray) -> np.ndarray:
    """Anonymous shared memory, which a container's small /dev/shm does not limit."""
    return np.frombuffer(mmap.mmap(-1, array.nbytes), array.dtype).reshape(array.shape)
