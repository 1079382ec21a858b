"""Depth from images, XYZ images and point clouds."""

from pathlib import Path
from typing import Literal

import numpy as np

from ..cameras.clouds import depth_from_points
from ..cameras.grids import z_on_grid
from ..cameras.pixels import to_metres
from ..errors import CaptureError
from ..result import Reason
from .clouds import CLOUD_SUFFIXES, read_points
from .color import without_equal_channels
from .images import decode

DepthScale = float | Literal["intensity"] | None
"""Metres per stored unit; None for the convention; or "intensity" for another modality in depth's place."""

# Another modality becomes a relief, of about the height of a board's parts, at an ordinary working distance.
_RELIEF_DISTANCE_M = 0.3
_RELIEF_FULL_SCALE_M = 0.005


def read_depth_m(path: str | Path, scale: DepthScale = None, color_wh: tuple[int, int] | None = None) -> np.ndarray:
    """Float32 (H, W) metres from the camera, NaN where invalid.

    Without a `scale`, integers are millimetres, and floats are metres or millimetres by their size. A cloud that is
    not a grid needs `color_wh`, the size of its colour image. Raises CaptureError.
    """
    path = Path(path)
    samples = read_points(path) if path.suffix.lower() in CLOUD_SUFFIXES else _read_image(path)
    try:
        if path.suffix.lower() in CLOUD_SUFFIXES:
            return _from_cloud(samples, scale, color_wh)
        return _relief(samples) if scale == "intensity" else _from_image(samples, scale)
    except CaptureError as error:
        raise CaptureError(error.reason, f"{path}: {error}") from error


def _read_image(path: Path) -> np.ndarray:
    try:
        return without_equal_channels(decode(path))
    except CaptureError as error:
        raise CaptureError(
            Reason.BAD_DEPTH if error.reason is Reason.BAD_IMAGE else error.reason, str(error)
        ) from error


def _from_image(samples: np.ndarray, scale_m: float | None) -> np.ndarray:
    if samples.dtype == np.uint8 and (samples.ndim == 3 or scale_m is None):
        raise CaptureError(
            Reason.BAD_DEPTH,
            "it is an 8-bit picture, not measured depth. Save 16-bit PNG or float TIFF; "
            "for another modality, such as infrared, set the depth scale to 'intensity'",
        )
    z = samples[..., 0] if samples.ndim == 3 else samples  # XYZ arrives reversed, like RGB
    return to_metres(z, scale_m or 0.0)


def _from_cloud(points: np.ndarray, scale: DepthScale, color_wh: tuple[int, int] | None) -> np.ndarray:
    if scale == "intensity":
        raise CaptureError(Reason.BAD_DEPTH, "a point cloud cannot be read as intensity")
    z = points[..., 2] if points.ndim == 3 else z_on_grid(points, color_wh)
    if z is not None:
        return to_metres(z, scale or 0.0)
    if color_wh is None:
        raise CaptureError(Reason.BAD_DEPTH, "a cloud that is not a grid can only be read with its colour image")
    return depth_from_points(points * (scale or 1.0), color_wh)


def _relief(samples: np.ndarray) -> np.ndarray:
    """Brighter is higher. The full scale is the type's, never the image's own, so that boards stay comparable."""
    full_scale = 1.0 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
    intensity = (samples.mean(axis=2) if samples.ndim == 3 else samples) / full_scale
    return (_RELIEF_DISTANCE_M - _RELIEF_FULL_SCALE_M * intensity).astype(np.float32)
