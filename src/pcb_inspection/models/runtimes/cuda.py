"""Torch on a CUDA GPU: half precision, pinned transfers, and one CUDA graph for each batch size."""

from pathlib import Path

import numpy as np
import torch

from ...errors import InputError
from ..networks.network import Predictor
from ..spec import ModelSpec
from ..weights import load_network
from ..windows import WindowPairs

MAX_BATCH_PIXELS = 64 * 128 * 128
BATCH_SIZES = (1, 4, 16, 64)
WARM_UP_RUNS = 2


class CudaRuntime:
    """All graphs are recorded at the start, so no board waits for one. A batch is padded to the next size."""

    name = "cuda-float16"

    def __init__(self, folder: Path, spec: ModelSpec, index: int) -> None:
        if index >= torch.cuda.device_count():
            raise InputError(f"device cuda:{index}: there are only {torch.cuda.device_count()} GPUs")
        self._device = torch.device("cuda", index)
        self._predictor = Predictor(load_network(folder, spec).fuse()).to(self._device)
        self._predictor.network.to(dtype=torch.float16, memory_format=torch.channels_last)
        sizes = [size for size in BATCH_SIZES if size == 1 or size * spec.window_px**2 <= MAX_BATCH_PIXELS]
        blank = np.zeros((sizes[-1], spec.window_px, spec.window_px, 3), np.uint8)
        self._pinned = [torch.tensor(array).pin_memory() for array in WindowPairs(blank, blank).inputs_for(spec)]
        self._inputs = [pinned.to(self._device) for pinned in self._pinned]
        with torch.cuda.device(self._device), torch.no_grad():
            self._queue = torch.cuda.Stream(priority=-1)  # from another pool than the streams that recording borrows
            self._graphs = {size: self._record(size) for size in sizes}
        self._pinned_output = self._graphs[sizes[-1]][1].cpu().pin_memory()

    def __call__(self, inputs: list[np.ndarray]) -> np.ndarray:
        total, largest = len(inputs[0]), len(self._pinned_output)
        predictions = np.empty((total, *self._pinned_output.shape[1:]), np.float32)
        with torch.cuda.device(self._device), torch.cuda.stream(self._queue):
            for start in range(0, total, largest):
                count = min(largest, total - start)
                for array, pinned, on_device in zip(inputs, self._pinned, self._inputs, strict=True):
                    pinned[:count].copy_(torch.from_numpy(array[start : start + count]))
                    on_device[:count].copy_(pinned[:count], non_blocking=True)
                graph, output = self._graphs[min(size for size in self._graphs if size >= count)]
                graph.replay()
                self._pinned_output[:count].copy_(output[:count], non_blocking=True)
                self._queue.synchronize()
                predictions[start : start + count] = self._pinned_output.numpy()[:count]
        return predictions

    def _record(self, size: int) -> tuple[torch.cuda.CUDAGraph, torch.Tensor]:
        inputs = [windows[:size] for windows in self._inputs]
        torch.cuda.synchronize()
        with torch.cuda.stream(self._queue):
            for _ in range(WARM_UP_RUNS):
                self._predictor(*inputs)
                torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self._queue, capture_error_mode="thread_local"):
            output = self._predictor(*inputs)
        return graph, output
