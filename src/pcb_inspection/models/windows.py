"""The detectors' input."""

from dataclasses import dataclass

import cv2
import numpy as np

from .spec import ModelSpec


@dataclass(frozen=True, eq=False)
class WindowPairs:
    """Windows of a capture beside the same windows of its golden.

    Colour is uint8 (N, S, S, C), BGR or grey. Height is float32 (N, S, S), in mm above the bare board, NaN where
    invalid.
    """

    color: np.ndarray
    golden: np.ndarray
    height_mm: np.ndarray | None = None
    golden_height_mm: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.color)

    def inputs_for(self, spec: ModelSpec) -> list[np.ndarray]:
        """The contiguous arrays that this model's network takes. Absent height is invalid height."""
        shape = (len(self), spec.window_px, spec.window_px)
        arrays = [self.color, self.golden]
        if any(array.dtype != np.uint8 for array in arrays):
            raise ValueError("colour windows must be uint8")
        if spec.uses_depth:
            heights = (self.height_mm, self.golden_height_mm)
            arrays += [np.full(shape, np.nan, np.float32) if height is None else height for height in heights]
        if any(array.shape[:3] != shape for array in arrays):
            raise ValueError(f"model {spec.name} takes windows of {shape}, not {[array.shape for array in arrays]}")
        colors = [with_channels(color, spec.color_channels) for color in arrays[:2]]
        return colors + [np.ascontiguousarray(height, np.float32) for height in arrays[2:]]


def with_channels(windows: np.ndarray, channels: int) -> np.ndarray:
    """Grey or BGR windows (N, H, W[, C]) as contiguous (N, H, W, channels)."""
    count, height, width = windows.shape[:3]
    strip = np.ascontiguousarray(windows).reshape(count * height, width, -1)
    if strip.shape[2] != channels:
        strip = cv2.cvtColor(strip, cv2.COLOR_GRAY2BGR if channels == 3 else cv2.COLOR_BGR2GRAY)
    return strip.reshape(count, height, width, channels)
