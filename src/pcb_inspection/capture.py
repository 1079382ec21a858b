"""One board as the camera saw it."""

from dataclasses import dataclass

import numpy as np

from .errors import CaptureError
from .result import Reason

MAX_PIXELS = 160_000_000
MAX_SIDE_PX = 32_000  # OpenCV's warps address pixels with 16 bits
MIN_SIDE_PX = 64


@dataclass(frozen=True, eq=False)
class Capture:
    """`color` is BGR (H, W, 3) or grey (H, W) uint8.

    `depth_m` is float metres from the camera, NaN or 0 where invalid. It may have any resolution, and covers the
    same field as `color`.
    """

    color: np.ndarray
    depth_m: np.ndarray | None = None
    simulated: bool = False

    @property
    def nbytes(self) -> int:
        return self.color.nbytes + (0 if self.depth_m is None else self.depth_m.nbytes)


def check_size(width: int, height: int) -> None:
    """Refuse an image beyond the limits. Readers call this on the header, before they decode."""
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE_PX:
        raise CaptureError(
            Reason.TOO_LARGE,
            f"the image is {width}×{height}; the limit is {MAX_PIXELS // 10**6} MP and {MAX_SIDE_PX} px a side",
        )
