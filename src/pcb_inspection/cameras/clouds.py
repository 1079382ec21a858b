"""Point clouds: read PointCloud2, and turn points into a depth image over the colour camera's field."""

import math
from typing import Any

import cv2
import numpy as np

from ..capture import MAX_PIXELS
from ..errors import CaptureError
from ..result import Reason
from .grids import z_on_grid
from .images import view_rows
from .lens import Lens
from .pixels import to_metres, unit_m
from .settings import DEFAULTS, CameraSettings

# PointField.datatype
_FIELD_TYPES = {3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}
_FEWEST_POINTS = 256
# Neighbours whose distances differ by less than this share lie on one surface.
_SAME_SURFACE = 0.0003


def read_points(message: Any) -> np.ndarray:
    """x, y and z of a PointCloud2 in its own unit: (H, W, 3) if it is organised, else (N, 3). Raises CaptureError."""
    if int(message.width) * int(message.height) > MAX_PIXELS:
        raise CaptureError(Reason.TOO_LARGE, f"the cloud has more than {MAX_PIXELS // 10**6} million points")
    fields = {field.name: field for field in message.fields}
    order = ">" if message.is_bigendian else "<"
    try:
        point = np.dtype(
            {
                "names": list("xyz"),
                "formats": [order + _FIELD_TYPES[fields[axis].datatype] for axis in "xyz"],
                "offsets": [int(fields[axis].offset) for axis in "xyz"],
                "itemsize": int(message.point_step),
            }
        )
    except (KeyError, ValueError, OverflowError) as error:
        raise CaptureError(
            Reason.BAD_DEPTH,
            f"the cloud needs numeric x, y and z within its {message.point_step} bytes a point; it has {list(fields)}",
        ) from error
    # Some drivers leave the row step of a single row unset, or as it was before they removed invalid points.
    row_step = int(message.width) * point.itemsize if message.height == 1 else int(message.row_step)
    cloud = view_rows(message, point, row_step, Reason.BAD_DEPTH)
    points = np.stack([cloud[axis] for axis in "xyz"], axis=-1)
    return points if min(cloud.shape) > 1 else points.reshape(-1, 3)


def depth_from_points(
    points: np.ndarray, color_wh: tuple[int, int], settings: CameraSettings = DEFAULTS, lens: Lens | None = None
) -> np.ndarray:
    """float32 depth in metres from (H, W, 3) organised points, or (N, 3) in any order. Raises CaptureError.

    Points on a grid, from the colour camera's viewpoint, give their z as it is. Others go through `project`.
    """
    if not settings.color_from_depth:
        z = points[..., 2] if points.ndim == 3 else z_on_grid(points, color_wh)
        if z is not None:
            return to_metres(z, settings.depth_scale_m)
    with np.errstate(over="ignore", invalid="ignore"):
        points_m = np.multiply(points, unit_m(points[..., 2], settings.depth_scale_m), dtype=np.float32)
    return project(points_m, color_wh, settings.color_from_depth, lens)


def project(
    points_m: np.ndarray, color_wh: tuple[int, int], color_from_depth: list[float], lens: Lens | None
) -> np.ndarray:
    """The undistorted depth image that the colour camera would see of (..., 3) points, as fine as they are dense.

    Without the colour camera's `lens`, the points are taken to span its field.
    """
    x, y, z = _in_front(points_m.reshape(-1, 3).T)
    u, v = x / z, y / z
    pitch_u, pitch_v = _ray_pitch(u, v)
    if color_from_depth:
        if lens is None:
            raise CaptureError(Reason.BAD_DEPTH, "depth from another viewpoint needs the colour camera's camera_info")
        rotation, translation_m = _rigid(color_from_depth)
        x, y, z = _in_front(rotation @ np.stack([x, y, z]) + translation_m[:, None])
        u, v = x / z, y / z
    if lens is None:
        fx, fy = 1 / (float(np.ptp(u)) + pitch_u), 1 / (float(np.ptp(v)) + pitch_v)
        lens = Lens(1, 1, fx, fy, -fx * float(u.min() + u.max()) / 2, -fy * float(v.min() + v.max()) / 2)
    width = int(np.clip(round(lens.width / lens.fx / pitch_u), 1, color_wh[0]))
    height = int(np.clip(round(lens.height / lens.fy / pitch_v), 1, color_wh[1]))
    grid = lens.resized(width, height)

    column, row = np.rint(u * grid.fx + grid.cx), np.rint(v * grid.fy + grid.cy)
    seen = (column >= 0) & (column < width) & (row >= 0) & (row < height)
    depth_m = np.full((height, width), np.inf, np.float32)
    np.minimum.at(depth_m.ravel(), row[seen].astype(np.intp) * width + column[seen].astype(np.intp), z[seen])
    depth_m[depth_m == np.inf] = np.nan
    _close_cracks(depth_m)
    _close_cracks(depth_m.T)
    return depth_m


def _in_front(xyz: np.ndarray) -> np.ndarray:
    """The valid ones of (3, N) points: finite, and within 85° of the optical axis."""
    x, y, z = xyz
    with np.errstate(invalid="ignore"):
        valid = (np.maximum(np.abs(x), np.abs(y)) / 12 < z) & (z < np.inf)
    if np.count_nonzero(valid) < _FEWEST_POINTS:
        raise CaptureError(
            Reason.DEPTH_HOLED,
            f"only {np.count_nonzero(valid)} points are valid and in front of the camera, where z is positive",
        )
    return xyz.compress(valid, axis=1)


def _rigid(pose: list[float]) -> tuple[np.ndarray, np.ndarray]:
    axis, w = np.array(pose[3:6]), pose[6]
    sine = float(np.linalg.norm(axis))
    rotation, _ = cv2.Rodrigues(axis * (2 * math.atan2(sine, w) / sine if sine else 0))
    return rotation.astype(np.float32), np.array(pose[:3], np.float32)


def _ray_pitch(u: np.ndarray, v: np.ndarray) -> tuple[float, float]:
    """The spacing of the points' rays: that of the sensor's columns and rows if they show, else from the density."""
    if min(np.ptp(u), np.ptp(v)) < 1e-4:
        raise CaptureError(Reason.BAD_DEPTH, "the cloud's points lie in a line")
    pitch_u, pitch_v = _comb_pitch(u), _comb_pitch(v)
    if pitch_u and pitch_v:
        return pitch_u, pitch_v
    cells = max(1, math.isqrt(u.size // _FEWEST_POINTS))
    counts, _, _ = np.histogram2d(u, v, cells)
    pitch = math.sqrt(np.ptp(u) * np.ptp(v) / cells**2 / np.median(counts[counts > 0]))
    return pitch, pitch


def _comb_pitch(values: np.ndarray) -> float | None:
    """The step between values that lie on a regular comb, which shows as a peak in their histogram's spectrum."""
    counts, _ = np.histogram(values, 1 << 15)
    fewest_teeth = 15
    peaks = np.flatnonzero(np.abs(np.fft.rfft(counts))[fewest_teeth:] > 0.6 * values.size)
    return float(np.ptp(values)) / int(peaks[0] + fewest_teeth) if peaks.size else None


def _close_cracks(depth_m: np.ndarray) -> None:
    """Fill the one-pixel gaps that resampling leaves within a surface. Shadows and wider holes stay invalid."""
    above, middle, below = depth_m[:-2], depth_m[1:-1], depth_m[2:]
    crack = np.isnan(middle) & (np.abs(above - below) < _SAME_SURFACE * above)
    middle[crack] = (above[crack] + below[crack]) / 2
