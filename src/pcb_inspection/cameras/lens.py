"""A camera's intrinsics and distortion."""

from dataclasses import dataclass, replace
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np

from ..errors import CaptureError
from ..result import Reason

_COEFFICIENT_COUNTS = (4, 5, 8, 12, 14)


@dataclass(frozen=True)
class Lens:
    """A pinhole of `width` × `height` pixels, with pixel centres on whole numbers, and OpenCV's distortion."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()

    @classmethod
    def from_info(cls, info: Any, undistort: bool = True) -> "Lens | None":
        """From a CameraInfo; None if there is none or it is uncalibrated. Raises CaptureError if it is unusable."""
        if info is None or info.k[0] == 0:
            return None
        fx, _, cx, _, fy, cy = (float(value) for value in info.k[:6])
        distortion = tuple(float(value) for value in info.d) if undistort and any(info.d) else ()
        roi = info.roi
        width, height = int(roi.width or info.width), int(roi.height or info.height)
        if not (np.isfinite([fx, fy, cx, cy, *distortion]).all() and min(fx, fy, width, height) > 0):
            raise CaptureError(Reason.BAD_IMAGE, "camera_info needs a size, positive focal lengths and finite values")
        known_model = info.distortion_model in ("plumb_bob", "rational_polynomial")
        if distortion and not (known_model and len(distortion) in _COEFFICIENT_COUNTS):
            raise CaptureError(
                Reason.BAD_IMAGE,
                f"camera_info has {len(distortion)} coefficients of the distortion model {info.distortion_model!r}; "
                "use plumb_bob or rational_polynomial, or send rectified images and set undistort to false",
            )
        return cls(width, height, fx, fy, cx - int(roi.x_offset), cy - int(roi.y_offset), distortion)

    @classmethod
    def from_yaml(cls, saved: dict[str, Any]) -> "Lens":
        """From what ROS's camera_calibration saves. Raises ValueError or LookupError."""
        lens = cls.from_info(
            SimpleNamespace(
                width=saved["image_width"],
                height=saved["image_height"],
                k=saved["camera_matrix"]["data"],
                d=saved["distortion_coefficients"]["data"],
                distortion_model=saved["distortion_model"],
                roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
            )
        )
        if lens is None:
            raise ValueError("its camera_matrix is zero")
        return lens

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def resized(self, width: int, height: int) -> "Lens":
        """The same field of view on another grid of pixels."""
        sx, sy = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5
        return replace(self, width=width, height=height, fx=self.fx * sx, fy=self.fy * sy, cx=cx, cy=cy)

    def same_view(self, other: "Lens") -> bool:
        """Whether `other` sees the same field, to about half of one of its pixels, through the same distortion."""
        resized = self.resized(other.width, other.height)
        return self.distortion == other.distortion and np.allclose(resized.matrix, other.matrix, rtol=5e-4, atol=0.5)

    def undistort(self, image: np.ndarray, interpolation: int, outside: float) -> np.ndarray:
        """What a perfect pinhole with the same intrinsics would have seen."""
        if not self.distortion:
            return image
        maps = _undistortion_maps(self, interpolation == cv2.INTER_NEAREST)
        return cv2.remap(image, *maps, interpolation, borderValue=(outside,) * 3)

    def distort_points(self, points_xy: np.ndarray) -> np.ndarray:
        """Where (N, 2) pixels of the undistorted image lie in the image as it came."""
        rays = np.column_stack([points_xy, np.ones(len(points_xy))]) @ np.linalg.inv(self.matrix).T
        pixels, _ = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), self.matrix, np.array(self.distortion))
        return pixels.reshape(-1, 2)

    def undistort_points(self, points_xy: np.ndarray) -> np.ndarray:
        """The inverse of `distort_points`."""
        points = points_xy.reshape(-1, 1, 2).astype(float)
        return cv2.undistortPoints(points, self.matrix, np.array(self.distortion), None, None, self.matrix).reshape(
            -1, 2
        )

    def points_m(self, depth_m: np.ndarray) -> np.ndarray:
        """float32 (H, W, 3) points in the optical frame, from a depth image as this lens took it."""
        return _rays(self) * depth_m[..., None]


@lru_cache(maxsize=1)
def _rays(lens: Lens) -> np.ndarray:
    pixels = np.dstack(np.meshgrid(np.arange(lens.width), np.arange(lens.height))).astype(np.float32)
    xy = cv2.undistortPoints(pixels.reshape(-1, 1, 2), lens.matrix, np.array(lens.distortion))
    return np.dstack([xy.reshape(pixels.shape), np.ones(pixels.shape[:2], np.float32)])


@lru_cache(maxsize=2)  # one camera's colour and depth
def _undistortion_maps(lens: Lens, nearest: bool) -> tuple[np.ndarray, np.ndarray]:
    # The fixed-point maps are smaller, but cut towards zero instead of rounding when they pick one pixel.
    map_type = cv2.CV_32FC1 if nearest else cv2.CV_16SC2
    size = (lens.width, lens.height)
    return cv2.initUndistortRectifyMap(lens.matrix, np.array(lens.distortion), None, lens.matrix, size, map_type)
