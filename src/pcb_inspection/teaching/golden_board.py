"""Make the golden board of a recipe."""

import cv2
import numpy as np

from ..capture import Capture
from ..errors import CaptureError, InputError
from ..geometry.pyramid import Pyramid
from ..register.golden import HALVE_ABOVE_PIXELS, Golden, screening_level
from ..register.height import MAX_STEP_MM, depth_step_mm, golden_heights
from ..register.intake import as_golden, checked_color, checked_depth, is_bilevel, is_grey
from ..result import Kind, Reason
from .belt import find_board

MIN_BRIGHTEST = 25
MAX_TAUGHT_STEP_MM = 2.5 * MAX_STEP_MM
MAX_TAUGHT_NOISE_MM = 0.1
COARSEST_MM_PER_PX = 0.04  # at which the limits on height, being areas in pixels, still show a lifted lead


def golden_from(
    capture: Capture, kind: Kind, region: np.ndarray | None = None, mm_per_px: float | None = None
) -> Golden:
    """Raises InputError for a capture that could prove nothing about another board."""
    try:
        return _golden_from(capture, kind, region, mm_per_px)
    except CaptureError as error:
        raise InputError(f"teaching board 1 cannot be used ({error.reason}): {error}") from error


def _golden_from(capture: Capture, kind: Kind, region: np.ndarray | None, mm_per_px: float | None) -> Golden:
    color = checked_color(capture.color)
    bilevel = kind == "bare" and is_bilevel(color)
    image = as_golden(color, is_grey(color), bilevel).copy()
    pyramid = Pyramid(image)
    if not bilevel:
        darkest, brightest = np.percentile(pyramid[2], [0.1, 99.9])
        if brightest < MIN_BRIGHTEST:
            raise CaptureError(Reason.TOO_DARK, "the image is nearly black")
        if np.ptp(pyramid[2], axis=(0, 1)).max() < 12 or brightest == darkest:
            raise CaptureError(Reason.NO_BOARD, "the image is blank")

    rows, columns = pyramid[screening_level(image.shape)].shape[:2]
    depth_m = None if capture.depth_m is None else checked_depth(capture.depth_m)
    if region is not None:
        region = cv2.compare(cv2.resize(region, (columns, rows)), 127, cv2.CMP_GT)
    elif not bilevel:
        region = find_board(pyramid, depth_m, (columns, rows))
    if region is None:
        region = np.full((rows, columns), 255, np.uint8)
    if depth_m is None:
        return Golden(image, region, bilevel, None, 0.0)

    if depth_m.size > max(region.size, HALVE_ABOVE_PIXELS):
        depth_m = cv2.resize(depth_m, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT)
    heights, step_mm = golden_heights(depth_m, region), depth_step_mm(depth_m)
    if step_mm > MAX_TAUGHT_STEP_MM or heights.noise_mm > MAX_TAUGHT_NOISE_MM:
        raise CaptureError(
            Reason.DEPTH_COARSE,
            f"depth in steps of {step_mm:g} mm with {heights.noise_mm:.2f} mm of noise cannot show a lifted pin. "
            "Use finer depth, or teach without depth to inspect colour alone",
        )
    level_mm_per_px = (mm_per_px or 0) * image.shape[1] / columns
    zoom = min(level_mm_per_px / COARSEST_MM_PER_PX, 2 * np.sqrt(depth_m.size / region.size))
    return Golden(image, region, bilevel, heights, step_mm, height_zoom=max(1, round(zoom)))
