"""Float32 torch on the CPU: the reference that the fast runtimes are held to."""

from pathlib import Path

import numpy as np
import torch

from ..networks.network import Predictor
from ..spec import ModelSpec
from ..weights import load_network

BATCH_WINDOWS = 16


class EagerRuntime:
    name = "torch-float32"

    def __init__(self, folder: Path, spec: ModelSpec) -> None:
        self._predictor = Predictor(load_network(folder, spec))

    @torch.inference_mode()
    def __call__(self, inputs: list[np.ndarray]) -> np.ndarray:
        return torch.cat([self._predictor(*batch) for batch in _batches(inputs)]).numpy()


def _batches(inputs: list[np.ndarray]) -> list[list[torch.Tensor]]:
    starts = range(0, len(inputs[0]), BATCH_WINDOWS)
    return [[torch.tensor(array[start : start + BATCH_WINDOWS]) for array in inputs] for start in starts]
