"""Recover the sensor's grid from an unorganised cloud, because projecting it would resample it."""

import numpy as np

_LEAST_FILLED = 0.25
_LEAST_IN_ORDER = 0.95
_MOST_OFF_STEP = 0.3


def z_on_grid(points: np.ndarray, color_wh: tuple[int, int] | None) -> np.ndarray | None:
    """The z of (N, 3) points as an (H, W) image in their own unit, or None if they lie on no grid."""
    if color_wh is not None and len(points) == color_wh[0] * color_wh[1]:
        grid = points.reshape(color_wh[1], color_wh[0], 3)
        if _in_pixel_order(grid):
            return grid[..., 2]
    return _on_lattice(points[np.isfinite(points).all(axis=1) & (points[:, 2] > 0)])


def _in_pixel_order(grid: np.ndarray) -> bool:
    """Whether x grows along the rows and y down the columns, as when a 3D camera saves one point for each pixel."""
    sparse = grid[::8, ::8]
    sparse = np.where(sparse[..., 2:] > 0, sparse, np.nan)
    with np.errstate(invalid="ignore"):
        steps = np.diff(sparse[..., 0], axis=1), np.diff(sparse[..., 1], axis=0)
    return all((step > 0).sum() > _LEAST_IN_ORDER * np.isfinite(step).sum() for step in steps)


def _on_lattice(points: np.ndarray) -> np.ndarray | None:
    """Telecentric and scanning sensors measure at fixed x and y, whatever the height."""
    column, row = _lattice_index(points[:, 0]), _lattice_index(points[:, 1])
    if column is None or row is None or len(points) < _LEAST_FILLED * (row.max() + 1) * (column.max() + 1):
        return None
    z = np.full((int(row.max()) + 1, int(column.max()) + 1), np.nan, np.float32)
    z[row.astype(np.intp), column.astype(np.intp)] = points[:, 2]
    return z


def _lattice_index(values: np.ndarray) -> np.ndarray | None:
    """Each value's whole number of usual steps from the least. They are summed, so that rounding cannot drift."""
    levels = np.unique(values)
    if not 1 < len(levels) < len(values) / 2:
        return None
    steps = np.diff(levels).astype(float)
    steps /= np.median(steps)
    if np.abs(steps - np.maximum(1, np.rint(steps))).max() > _MOST_OFF_STEP:  # a pinhole's view of a few flat levels
        return None
    return np.cumsum(np.rint([0, *steps]))[np.searchsorted(levels, values)]
