"""Match a capture's light to the golden image's, and refuse light that hides defects."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..errors import CaptureError
from ..geometry import inside, map_points, resizing, sample_at
from ..geometry.fitting import quadratic_terms, robust_fit, robust_sigma, spread_points
from ..geometry.pyramid import Pyramid, full_from_level, level_from_full, to_grey
from ..result import Reason

SATURATED = 250
MIN_BRIGHTNESS = 0.3  # of the golden image's
MAX_GLARE_SHARE = 0.04
MAX_TINT = 1.25  # a channel's gain against the mean; beyond it the board has another colour, not the lamp
SAMPLES = 600


@dataclass(frozen=True)
class Light:
    """golden ≈ capture × (the channel's gain + a smooth field) + offset."""

    gains: np.ndarray
    field: np.ndarray  # weights of the quadratic terms, without the constant
    offset: float
    golden_shape: tuple[int, ...]

    def gains_at(self, golden_xy: np.ndarray) -> np.ndarray:
        """The gains (n, channels) at points (n, 2) of the golden image."""
        return self.gains + (quadratic_terms(golden_xy, self.golden_shape)[:, 1:] @ self.field)[:, None]

    def matched(self, image: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """A piece of the capture under the golden's light, given the gains there."""
        return cv2.transform(image, np.column_stack([np.diag(gains), np.full(len(gains), self.offset)]))


class LightMeter:
    """Compares captures with the golden image at even places of every brightness. `region` is at `level`."""

    def __init__(self, golden: Pyramid, region: np.ndarray, level: int) -> None:
        self._level = level
        self._golden_shape = golden[0].shape
        coarse = golden[level + 1]
        points = spread_points(region, 10 * SAMPLES)
        self.board_xy = map_points(full_from_level(level), points)
        self._board_is_dim = to_grey(sample_at(golden[level], points)[None])[0] < 200

        points = map_points(resizing(region.shape, coarse.shape), points)
        grey = to_grey(coarse)
        roughness = sample_at(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, None), points)
        bands = sample_at(grey, points) // 48
        even = np.flatnonzero(roughness <= max(np.median(roughness), 24))
        chosen = np.concatenate([even[bands[even] == band][: SAMPLES // 3] for band in range(6)])
        self._even_xy = map_points(full_from_level(level + 1), np.rint(points[chosen]))
        self._even_values = sample_at(coarse, points[chosen]).reshape(len(chosen), -1).astype(float)

    def unchanged(self) -> Light:
        return Light(np.ones(self._even_values.shape[1]), np.zeros(5), 0.0, self._golden_shape)

    def measure(self, capture: Pyramid, image_from_golden: np.ndarray) -> Light:
        """Raises CaptureError for darkness and glare."""
        self._check_glare(capture, image_from_golden)
        image = capture[self._level + 1]
        points = map_points(level_from_full(self._level + 1) @ image_from_golden, self._even_xy)
        seen = inside(points, image.shape)
        values, golden = sample_at(image, points[seen]).reshape(seen.sum(), -1).astype(float), self._even_values[seen]
        brightness = float((values.sum() + len(values)) / (golden.sum() + len(golden)))
        if brightness < MIN_BRIGHTNESS:
            raise CaptureError(Reason.TOO_DARK, f"the board is {brightness:.0%} as bright as the golden board")

        channels = values.shape[1]
        place = quadratic_terms(self._even_xy[seen], self._golden_shape)[:, None, 1:]
        terms = np.dstack([values[..., None] * np.eye(channels), values[..., None] * place, np.ones_like(values)])
        usable = (values < SATURATED) & (golden < SATURATED)
        if usable.sum() < 30:
            return self.unchanged()
        start = np.array([np.median((golden[usable] + 8) / (values[usable] + 8))] * channels + [0] * 6)
        weights = robust_fit(terms[usable], golden[usable], start, 1.5, np.array([2e3] * (channels + 5) + [2]))
        gains = weights[:channels]
        middle = max(float(np.average(gains, weights=values.mean(0) + 1)), 0.1)
        gains = gains.clip(middle / MAX_TINT, middle * MAX_TINT)
        return Light(gains, weights[channels:-1], float(weights[-1].clip(-60, 60)), self._golden_shape)

    def noise(self, capture: Pyramid, image_from_golden: np.ndarray) -> float:
        """The standard deviation of a pixel at the meter's level, in the capture's own grey levels."""
        points = map_points(level_from_full(self._level) @ image_from_golden, self._even_xy)
        image = capture[self._level]
        points = points[inside(points, image.shape)]
        left, middle, right = (sample_at(image, points + np.array([dx, 0])).astype(float) for dx in (-1, 0, 1))
        return robust_sigma(left + right - 2 * middle) / np.sqrt(6) if len(points) else 0.0

    def _check_glare(self, capture: Pyramid, image_from_golden: np.ndarray) -> None:
        points = map_points(level_from_full(self._level) @ image_from_golden, self.board_xy)
        image = capture[self._level]
        white = to_grey(sample_at(image, points)[None])[0] >= SATURATED
        share = (white & self._board_is_dim & inside(points, image.shape)).mean()
        if share > MAX_GLARE_SHARE:
            raise CaptureError(Reason.GLARE, f"glare washes out {share:.0%} of the board")
