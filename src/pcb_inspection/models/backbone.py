"""The first two stages of an ImageNet ResNet-18, which describe each place of an image. Needs no torch."""

import logging
import os
import threading
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ..errors import InputError

HUB_NAME = "timm/resnet18.a1_in1k"
HUB_REVISION = "491b427b45c94c7fb0e78b5474cc919aff584bbf"
WEIGHTS_FILE = "model.safetensors"
FOLDER_VARIABLE = "PCB_INSPECTION_BACKBONE"
CELL_PX = 8
CHANNELS = 128

_IMAGENET_MEAN_BGR = np.array([0.406, 0.456, 0.485], np.float32) * 255
_IMAGENET_STD_BGR = np.array([0.225, 0.224, 0.229], np.float32) * 255
# Each convolution by its name in the checkpoint: its batch norm, its kernel's shape and its stride.
_LAYERS = {
    "conv1": ("bn1", (64, 3, 7, 7), 2),
    "layer1.0.conv1": ("layer1.0.bn1", (64, 64, 3, 3), 1),
    "layer1.0.conv2": ("layer1.0.bn2", (64, 64, 3, 3), 1),
    "layer1.1.conv1": ("layer1.1.bn1", (64, 64, 3, 3), 1),
    "layer1.1.conv2": ("layer1.1.bn2", (64, 64, 3, 3), 1),
    "layer2.0.conv1": ("layer2.0.bn1", (128, 64, 3, 3), 2),
    "layer2.0.conv2": ("layer2.0.bn2", (128, 128, 3, 3), 1),
    "layer2.0.downsample.0": ("layer2.0.downsample.1", (128, 64, 1, 1), 2),
    "layer2.1.conv1": ("layer2.1.bn1", (128, 128, 3, 3), 1),
    "layer2.1.conv2": ("layer2.1.bn2", (128, 128, 3, 3), 1),
}

log = logging.getLogger(__name__)


class Backbone:
    """`weights` holds a `NAME.kernel` and a `NAME.bias` for each convolution, with its batch norm folded in.

    Raises InputError where one is missing, misshapen or not finite.
    """

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights: dict[str, np.ndarray] = {}
        for layer, (_, kernel_shape, _) in _LAYERS.items():
            for name, shape in ((f"{layer}.kernel", kernel_shape), (f"{layer}.bias", kernel_shape[:1])):
                if name not in weights or weights[name].shape != shape or not np.isfinite(weights[name]).all():
                    raise InputError(f"the backbone's {name} is missing or damaged")
                self.weights[name] = weights[name]
        self._request_for = lru_cache(maxsize=1)(lambda shape, weights=self.weights: _compile(weights, shape))
        self._running = threading.Lock()

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """BGR uint8 (H, W, 3), both sides multiples of 8, to float32 (H/8, W/8, 128)."""
        # The network centres its cells on every eighth pixel. The border moves them to the middle of each 8×8 block.
        padded = cv2.copyMakeBorder(image, *[CELL_PX // 2] * 4, cv2.BORDER_REFLECT)[None]
        with self._running:
            return self._request_for(padded.shape).infer([padded])[0][0, 1:, 1:]


def load_backbone(folder: str | Path | None = None) -> Backbone:
    """From `folder`, else from $PCB_INSPECTION_BACKBONE, else from Hugging Face, which is asked only the first time.

    Raises InputError, with the fix, where the weights cannot be had.
    """
    folder = folder or os.environ.get(FOLDER_VARIABLE)
    path = Path(folder).expanduser() / WEIGHTS_FILE if folder else _from_hub()
    if not path.is_file():
        raise InputError(f"the backbone folder {folder} holds no {WEIGHTS_FILE}")
    try:
        return Backbone(_fold_batch_norms(load_file(path)))
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} does not hold the weights of a ResNet-18 such as {HUB_NAME}: {error}") from error


def _from_hub() -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read on import
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(HUB_NAME, WEIGHTS_FILE, revision=HUB_REVISION)
    if isinstance(cached, str):
        return Path(cached)
    log.warning("Downloading %s (47 MB) from Hugging Face. Teaching needs it once; inspection never does.", HUB_NAME)
    try:
        return Path(hf_hub_download(HUB_NAME, WEIGHTS_FILE, revision=HUB_REVISION, token=False))
    except Exception as error:  # the client's errors share no base class, and its HTTP library varies by version
        raise InputError(
            f"teaching these boards needs the backbone {HUB_NAME}, which could not be downloaded "
            f"({type(error).__name__}). Connect once, or copy {WEIGHTS_FILE} from https://huggingface.co/{HUB_NAME} "
            f"into a folder and set {FOLDER_VARIABLE} to that folder"
        ) from error


def _fold_batch_norms(checkpoint: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    weights = {}
    for layer, (norm, _, _) in _LAYERS.items():
        gain = checkpoint[f"{norm}.weight"] / np.sqrt(checkpoint[f"{norm}.running_var"] + 1e-5)
        kernel = checkpoint[f"{layer}.weight"] * gain[:, None, None, None]
        weights[f"{layer}.kernel"] = kernel.astype(np.float16)
        weights[f"{layer}.bias"] = checkpoint[f"{norm}.bias"] - checkpoint[f"{norm}.running_mean"] * gain
    return weights


def _compile(weights: Mapping[str, np.ndarray], shape_nhwc: tuple[int, ...]) -> Any:
    """An OpenVINO inference request. The graph is written out here, so that no converter has to load torch."""
    import openvino as ov
    import openvino.opset13 as ops

    def convolve(x: Any, layer: str) -> Any:
        _, shape, stride = _LAYERS[layer]
        kernel = weights[f"{layer}.kernel"].astype(np.float32)
        if layer == "conv1":
            kernel = kernel[:, ::-1].copy()  # trained on RGB
        pad = [shape[-1] // 2] * 2
        x = ops.convolution(x, kernel, [stride, stride], pad, pad, [1, 1])
        return ops.add(x, weights[f"{layer}.bias"].astype(np.float32).reshape(1, -1, 1, 1))

    image = ops.parameter(shape_nhwc, np.uint8)
    x = ops.multiply(ops.subtract(ops.convert(image, np.float32), _IMAGENET_MEAN_BGR), 1 / _IMAGENET_STD_BGR)
    x = ops.relu(convolve(ops.transpose(x, [0, 3, 1, 2]), "conv1"))
    x = ops.max_pool(x, [2, 2], [1, 1], [1, 1], [1, 1], [3, 3]).output(0)
    for block in ("layer1.0", "layer1.1", "layer2.0", "layer2.1"):
        shortcut = convolve(x, f"{block}.downsample.0") if block == "layer2.0" else x
        x = ops.relu(ops.add(convolve(ops.relu(convolve(x, f"{block}.conv1")), f"{block}.conv2"), shortcut))
    model = ov.Model([ops.transpose(x, [0, 2, 3, 1])], [image])
    settings = {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
    return ov.Core().compile_model(model, "CPU", settings).create_infer_request()
