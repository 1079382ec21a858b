"""A model, loaded on a device."""

import ctypes
import threading
from functools import cache, cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from ..errors import InputError
from ..support.extras import has_extra, require_extra
from .boxes import suppress
from .spec import GraphName, ModelSpec, content_hash, load_spec, model_folder
from .windows import WindowPairs

DEVICES = "auto, cpu, cuda, cuda:N or torch"

_loading = threading.Lock()
_detectors: dict[tuple[str, str], "Detector"] = {}


class Runtime(Protocol):
    name: str

    def __call__(self, inputs: list[np.ndarray]) -> np.ndarray:
        """`WindowPairs.inputs_for` to float32 outputs, one for each window. One call at a time."""


class Detector:
    """Safe to share between threads. `id` names the model and its content; `backend` the runtime and precision."""

    def __init__(self, folder: Path, spec: ModelSpec, digest: str, runtime: Runtime) -> None:
        self.spec = spec
        self.id = f"{spec.name}-{digest}"
        self.backend = runtime.name
        self._folder = folder
        self._runtime = runtime
        self._running = threading.Lock()

    def detect(self, pairs: WindowPairs, min_score: float) -> list[np.ndarray]:
        """One float32 (n, 6) array a window, best first: x1, y1, x2, y2 in window pixels, score, index of the label."""
        if not len(pairs):
            return []
        inputs = pairs.inputs_for(self.spec)
        with self._running:
            predictions = self._runtime(inputs)
        predictions[..., :4] += self.spec.box_offset_px
        return suppress(predictions, min_score)

    def enhance(self, pairs: WindowPairs) -> tuple[np.ndarray, np.ndarray]:
        """RefDiffNet's enhanced colour, uint8 (N, S, S, C), and its gate, float32 (N, S, S) in [0, 1]. On the CPU."""
        inputs = pairs.inputs_for(self.spec)
        with self._running:
            maps = self._enhancer(inputs)
        return np.rint(255 * maps[..., :-1]).astype(np.uint8), maps[..., -1]

    @cached_property
    def _enhancer(self) -> Runtime:
        return _on_cpu(self._folder, self.spec, "enhance")


def load_detector(model: str | Path, device: str = "auto") -> Detector:
    """Load a shipped model or a model folder, once for each process. Raises InputError for a bad model or device.

    `cpu` is OpenVINO, `cuda` is torch in half precision, and `torch` is the float32 reference on the CPU.
    """
    folder, spec = model_folder(model), load_spec(model)
    digest = content_hash(folder, spec)
    with _loading:
        if device == "auto":
            device = "cuda" if cuda_is_usable() else "cpu"
        if (digest, device) not in _detectors:
            _detectors[digest, device] = Detector(folder, spec, digest, _start_runtime(folder, spec, device))
        return _detectors[digest, device]


@cache
def cuda_is_usable() -> bool:
    """Asks the driver first, because importing torch takes seconds and hundreds of megabytes."""
    try:
        if not has_extra("gpu") or ctypes.CDLL("libcuda.so.1").cuInit(0) != 0:
            return False
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def _start_runtime(folder: Path, spec: ModelSpec, device: str) -> Runtime:
    kind, _, index = device.partition(":")
    if device == "cpu":
        return _on_cpu(folder, spec, "detect")
    if device == "torch":
        require_extra("train", "device torch")
        from .runtimes.eager import EagerRuntime

        return EagerRuntime(folder, spec)
    if device == "cuda" or (kind == "cuda" and index.isdecimal()):
        require_extra("gpu", f"device {device}")
        if not cuda_is_usable():
            raise InputError(f"device {device}: torch finds no CUDA GPU here. Use auto or cpu")
        from .runtimes.cuda import CudaRuntime

        return CudaRuntime(folder, spec, int(index or 0))
    raise InputError(f"device {device!r} is unknown. Use {DEVICES}")


def _on_cpu(folder: Path, spec: ModelSpec, graph: GraphName) -> Runtime:
    from .graphs import read_graph
    from .runtimes.cpu import CpuRuntime

    return CpuRuntime(read_graph(folder, spec, graph), exact=graph == "enhance")  # bfloat16 would band a picture
