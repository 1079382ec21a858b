"""Describe each cell of a board by a vector, in units of what varies among good boards."""

import cv2
import numpy as np

from ....models.backbone import CELL_PX, CHANNELS, Backbone

FEATURES = CHANNELS + 2
POOLING_CELLS = 1.0  # hides where a part's edge falls within its cell
COLOR_WEIGHT = 3.0
DARK_LEVEL = 20  # keeps the noise of black parts from passing for a colour
SHRINKAGE = 1.0  # with much less, a channel that seldom fires rejects good boards
MIN_VARIANCE = 1e-5  # keeps rounding errors small where the boards are copies


def grid_size_wh(shape: tuple[int, ...]) -> tuple[int, int]:
    """How many cells cover an image of this shape."""
    return max(1, round(shape[1] / CELL_PX)), max(1, round(shape[0] / CELL_PX))


def describe(image: np.ndarray, backbone: Backbone) -> np.ndarray:
    """BGR or grey uint8 to float32 (rows, columns, FEATURES)."""
    columns, rows = grid_size_wh(image.shape)
    image = cv2.resize(image, (columns * CELL_PX, rows * CELL_PX))
    if image.ndim == 2:
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)

    texture = cv2.GaussianBlur(backbone(image), (5, 5), POOLING_CELLS)
    # At unit length, glare counts for little and a dark part for as much as a bright one.
    texture /= np.linalg.norm(texture, axis=2, keepdims=True) + 1e-6

    # ImageNet features say little about colour, which is all that tells a missing capacitor from its pads.
    color = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA).astype(np.float32) + DARK_LEVEL
    color = cv2.GaussianBlur(color, (3, 3), 0.5)
    blue_and_red = color[..., ::2] / color.sum(2, keepdims=True)
    return np.dstack([texture, COLOR_WEIGHT * blue_and_red])


def fit_whitening(features: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """A (FEATURES, FEATURES) matrix that plays down the directions in which good boards differ at the same place.

    `features` is (boards, rows, columns, FEATURES) and `judged` is bool (rows, columns).
    """
    mean = features.mean(0)[judged]
    covariance = np.zeros((FEATURES, FEATURES))
    for board in features:
        residuals = board[judged] - mean
        covariance += residuals.T @ residuals / (len(residuals) * len(features))
    variances, directions = np.linalg.eigh(covariance)
    return (directions / np.sqrt(variances + SHRINKAGE * variances.mean() + MIN_VARIANCE)).astype(np.float32)
