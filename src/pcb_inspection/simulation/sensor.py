"""What a colour camera and a structured-light sensor make of a scene."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..capture import Capture
from .chance import Chance


@dataclass(frozen=True)
class Camera:
    """An orthographic camera. Sizes are (width, height); depth covers the same field as colour."""

    color_size_px: tuple[int, int]
    depth_size_px: tuple[int, int]
    mm_per_px: float
    distance_m: float = 0.2  # to the top of the board

    @property
    def field_mm(self) -> tuple[float, float]:
        return self.color_size_px[0] * self.mm_per_px, self.color_size_px[1] * self.mm_per_px


CAMERAS = {
    "paper": Camera((5312, 4608), (1280, 720), 0.0102),
    "medium": Camera((1800, 1560), (900, 780), 0.03),
    "small": Camera((800, 680), (400, 340), 0.04),
}


@dataclass(frozen=True)
class DepthFaults:
    noise_mm: float
    shadow_per_height: float  # the tangent of the projector's angle; its sign is the side on which shadows fall
    dropout_share: float  # of shiny solder


def expose(light: np.ndarray, blur_px: float, noise_levels: float, chance: Chance) -> np.ndarray:
    """Turn (3, H, W) brightness into a BGR uint8 image, through a lens and with noise."""
    planes = []
    for plane in light:
        sharp = cv2.GaussianBlur(plane, (0, 0), blur_px) if blur_px else plane
        planes.append(cv2.addWeighted(sharp, 255, chance.noise(*plane.shape), noise_levels, 0, dtype=cv2.CV_8U))
    return cv2.merge(planes)


def scan(height_mm: np.ndarray, gloss: np.ndarray, mm_per_px: float, faults: DepthFaults, chance: Chance) -> np.ndarray:
    """Measure float32 heights, which are already at the sensor's resolution. NaN marks what it cannot see.

    The projector stands to one side along x, and `mm_per_px` is the pixel's size in that direction.
    """
    rows, columns = height_mm.shape
    measured = height_mm + chance.noise(rows, columns) * (faults.noise_mm * (1 + 0.5 * gloss))
    if faults.shadow_per_height:
        away = slice(None, None, 1 if faults.shadow_per_height > 0 else -1)
        fall = np.arange(columns, dtype=np.float32) * (mm_per_px / abs(faults.shadow_per_height))
        along_ray = height_mm[:, away] + fall
        measured[:, away][np.maximum.accumulate(along_ray, axis=1) > along_ray + 0.02] = np.nan
    if faults.dropout_share:
        patches = cv2.resize(
            chance.noise(rows // 2 + 1, columns // 2 + 1), (columns, rows), interpolation=cv2.INTER_CUBIC
        )
        # The logistic curve stands in for the normal distribution's tail.
        limit = 0.5 * np.log(1 / faults.dropout_share - 1)
        measured[(patches > limit) & (gloss > 0.8)] = np.nan
    return measured


def darkened(capture: Capture, gain: float = 0.5) -> Capture:
    """The capture with its colour at `gain` times the brightness."""
    return replace(capture, color=cv2.convertScaleAbs(capture.color, alpha=gain))


def noisy(capture: Capture, seed: int, color_levels: float = 12.0, depth_mm: float = 0.015) -> Capture:
    """The capture with more Gaussian noise, of these standard deviations, in colour and in depth."""
    chance = Chance(seed)
    color = cv2.addWeighted(capture.color, 1, chance.noise(*capture.color.shape), color_levels, 0, dtype=cv2.CV_8U)
    if capture.depth_m is None:
        return replace(capture, color=color)
    noise_m = chance.noise(*capture.depth_m.shape) * (depth_mm / 1000)
    return replace(capture, color=color, depth_m=np.where(capture.depth_m > 0, capture.depth_m + noise_m, np.nan))
