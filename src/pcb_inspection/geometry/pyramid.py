"""An image at every halving of its size."""

import math

import cv2
import numpy as np

from . import sample, scaling, translation


def to_grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def level_from_full(level: int) -> np.ndarray:
    return scaling(0.5**level)


def full_from_level(level: int) -> np.ndarray:
    return scaling(2.0**level)


def level_within(shape: tuple[int, ...], pixels: float) -> int:
    """The first level at which an image of this shape has at most so many pixels."""
    return max(0, math.ceil(math.log(shape[0] * shape[1] / pixels, 4)))


class Pyramid:
    """Level k is the image at 1/2ᵏ of its size, made when first asked for."""

    def __init__(self, image: np.ndarray) -> None:
        self._levels = [image]

    def __getitem__(self, level: int) -> np.ndarray:
        for missing in range(len(self._levels), level + 1):
            last = self._levels[missing - 1]
            height, width = max(last.shape[0] // 2, 1), max(last.shape[1] // 2, 1)
            half = cv2.resize(last[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            self._levels[missing : missing + 1] = [half]  # not append: two threads may build the same level
        return self._levels[level]

    def level_for(self, full_from_output: np.ndarray) -> int:
        """The level to read so that resampling through this transform neither aliases nor blurs."""
        (a, b), (c, d) = full_from_output[:2, :2] / full_from_output[2, 2]
        return max(0, math.floor(math.log2(max(abs(a * d - b * c), 1e-9)) / 2 + 0.3))

    def sample(
        self, full_from_output: np.ndarray, size_wh: tuple[int, int], origin_xy: tuple[int, int] = (0, 0)
    ) -> np.ndarray:
        """The part of the resampled image that starts at `origin_xy`."""
        level = self.level_for(full_from_output)
        return sample(self[level], level_from_full(level) @ full_from_output @ translation(*origin_xy), size_wh)
