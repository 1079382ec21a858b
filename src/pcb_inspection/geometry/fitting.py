"""Smooth surfaces fitted through outliers."""

import numpy as np


def robust_sigma(residuals: np.ndarray) -> float:
    """The standard deviation of the bulk of residuals that centre on zero."""
    magnitudes = np.abs(residuals).ravel()
    return 1.4826 * float(np.partition(magnitudes, magnitudes.size // 2)[magnitudes.size // 2])


def quadratic_terms(points_xy: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """1, x, y, x², xy and y² (..., 6) of points (..., 2), with x and y running from -1 to 1 across an image."""
    x = (2 * points_xy[..., 0] + 1) / shape[1] - 1
    y = (2 * points_xy[..., 1] + 1) / shape[0] - 1
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1)


def robust_fit(
    terms: np.ndarray, values: np.ndarray, start: np.ndarray, noise_floor: float, stiffness: float | np.ndarray = 1e-6
) -> np.ndarray:
    """The weights w for which `terms @ w` follows most of `values`, by reweighted least squares.

    `stiffness` pulls each weight towards `start`, which settles those that the data leave open.
    """
    weights = start
    ridge = np.diag(np.broadcast_to(stiffness, start.shape))
    for _ in range(6):
        residuals = values - terms @ weights
        trust = 1 / (1 + (residuals / (3 * max(robust_sigma(residuals), noise_floor))) ** 2) ** 2
        trusted = terms.T * trust
        weights = np.linalg.solve(trusted @ terms + ridge, trusted @ values + ridge @ start)
    return weights


def spread_points(mask: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` points (n, 2) of a mask, the same ones every time."""
    stride = max(1, int(np.sqrt(mask.size / (100 * count))))
    places = np.argwhere(mask[::stride, ::stride])[:, ::-1] * stride
    return places[np.random.default_rng(0).choice(len(places), min(count, len(places)), replace=False)].astype(float)
