"""Solve a calibration from pixels whose places the robot knows, and refuse one that proves too little."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..cameras.lens import Lens
from ..errors import InputError
from .calibration import Calibration

MIN_POINTS = 4
PERSPECTIVE_POINTS = 8  # fewer would fit a tilt to their own errors
MIN_SPREAD = 0.1  # the points' standard deviation across their narrowest way, over the image's shorter side
MAX_STRETCH = 1.05
MAX_TILT_DEG = 60


def calibrate(
    pixels_xy: np.ndarray,
    robot_m: np.ndarray,
    names: Sequence[str],
    size_wh: tuple[int, int],
    frame_id: str,
    max_residual_mm: float,
    lens: Lens | None = None,
) -> Calibration:
    """`names` tell the points apart in messages. Raises InputError."""
    if len(np.unique(pixels_xy.round(), axis=0)) < MIN_POINTS:
        raise InputError(f"a calibration needs {MIN_POINTS} different points or more, so that they check each other")
    if (outside := np.flatnonzero(((pixels_xy < -0.5) | (pixels_xy > np.array(size_wh))).any(1))).size:
        raise InputError(f"{names[outside[0]]} lies outside an image of {size_wh[0]}×{size_wh[1]}")
    if narrowest_spread(pixels_xy) < MIN_SPREAD * min(size_wh):
        raise InputError("the points lie on a line or close together; spread them over the whole image")

    ideal_xy = lens.undistort_points(pixels_xy) if lens else pixels_xy
    middle_m = robot_m.mean(0)
    axes = np.linalg.svd(robot_m - middle_m)[2][:2]
    plane_mm = 1000 * (robot_m - middle_m) @ axes.T
    plane_from_pixel, freedoms = _fit(ideal_xy, plane_mm)
    robot_from_plane = np.vstack([np.column_stack([axes.T / 1000, middle_m]), [0, 0, 1]])
    calibration = Calibration(
        frame_id=frame_id,
        image_size_wh=size_wh,
        lens=lens,
        robot_from_pixel=(robot_from_plane @ plane_from_pixel).tolist(),
        residual_mm=0,
    )
    misses_mm = 1000 * np.linalg.norm(calibration.locate_m(pixels_xy) - robot_m, axis=1)
    residual_mm = checked_residual_mm(misses_mm, freedoms, names, max_residual_mm)

    widest, narrowest = np.linalg.svd(calibration.pixel_m, compute_uv=False)
    if not 1e-7 < widest < MAX_STRETCH * narrowest:
        raise InputError("by these points the pixels are far from square; check the robot's coordinates")
    if calibration.up[2] < np.cos(np.radians(MAX_TILT_DEG)):
        raise InputError(
            "by these points the camera does not look down on the board. The robot's frame must be right-handed with z "
            "up, and v must run down the image: check that no two columns are swapped"
        )
    return calibration.model_copy(update={"residual_mm": residual_mm})


def narrowest_spread(points: np.ndarray) -> float:
    return float(np.linalg.svd(points - points.mean(0), compute_uv=False)[1] / np.sqrt(len(points)))


def checked_residual_mm(misses_mm: np.ndarray, freedoms: float, names: Sequence[str], most_mm: float) -> float:
    """The RMS miss, allowing for the fit's having used up `freedoms` points. Raises InputError above `most_mm`."""
    residual_mm = float(np.sqrt((misses_mm**2).sum() / (len(misses_mm) - freedoms)))
    if not residual_mm <= most_mm:
        raise InputError(
            f"the fit is poor: its residual is {residual_mm:.3f} mm, and the limit is {most_mm:g}. The worst is "
            f"{names[int(misses_mm.argmax())]}, off by {misses_mm.max():.3f} mm"
        )
    return residual_mm


def _fit(pixels_xy: np.ndarray, plane_mm: np.ndarray) -> tuple[np.ndarray, int]:
    """A homography where the points fix one, else an affine transform; and how many points would fix it."""
    others = (np.delete(pixels_xy, index, 0) for index in range(len(pixels_xy)))
    if len(pixels_xy) >= PERSPECTIVE_POINTS and min(map(narrowest_spread, others)) > narrowest_spread(pixels_xy) / 2:
        homography, _ = cv2.findHomography(pixels_xy, plane_mm)
        if homography is not None:
            return homography, 4
    affine = np.linalg.lstsq(np.column_stack([pixels_xy, np.ones(len(pixels_xy))]), plane_mm, rcond=None)[0]
    return np.vstack([affine.T, [0, 0, 1]]), 3
