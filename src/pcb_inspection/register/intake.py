"""Check a capture's arrays, and bring them to the form that the stages expect."""

import cv2
import numpy as np

from ..capture import MIN_SIDE_PX, check_size
from ..errors import CaptureError
from ..geometry.pyramid import to_grey
from ..result import Reason

# Takes JPEG's ringing off a black-and-white scan, and leaves true greys to show as differences.
_TWO_LEVELS = np.concatenate([np.zeros(80), np.arange(80, 176), np.full(80, 255)]).astype(np.uint8)


def checked_color(color: object) -> np.ndarray:
    """The image as (H, W) or (H, W, 3). Raises CaptureError."""
    if not isinstance(color, np.ndarray):
        raise CaptureError(Reason.BAD_IMAGE, f"the colour image is {type(color).__name__}, not a NumPy array")
    if color.ndim == 3 and color.shape[2] == 1:
        color = color[..., 0]
    if color.dtype != np.uint8 or color.ndim < 2 or color.shape[2:] not in ((), (3,), (4,)):
        raise CaptureError(
            Reason.BAD_IMAGE, f"the colour image must be BGR or grey uint8, not {color.dtype} of shape {color.shape}"
        )
    height, width = color.shape[:2]
    check_size(width, height)
    if min(width, height) < MIN_SIDE_PX:
        raise CaptureError(Reason.BAD_IMAGE, f"the image is {width}×{height}; the least is {MIN_SIDE_PX} px a side")
    return cv2.cvtColor(color, cv2.COLOR_BGRA2BGR) if color.shape[2:] == (4,) else np.ascontiguousarray(color)


def checked_depth(depth_m: object) -> np.ndarray:
    """The depth as float32 (H, W) with NaN wherever it is invalid. Raises CaptureError."""
    if depth_m is None:
        raise CaptureError(Reason.DEPTH_MISSING, "the recipe was taught with depth, and this capture has none")
    if not isinstance(depth_m, np.ndarray):
        raise CaptureError(Reason.BAD_DEPTH, f"the depth is {type(depth_m).__name__}, not a NumPy array")
    if depth_m.ndim == 3 and depth_m.shape[2] == 1:
        depth_m = depth_m[..., 0]
    if depth_m.dtype.kind in "iu":
        raise CaptureError(Reason.DEPTH_UNIT, f"the depth must be float metres, not {depth_m.dtype}")
    if depth_m.dtype.kind != "f" or depth_m.ndim != 2 or min(depth_m.shape) < 8:
        raise CaptureError(
            Reason.BAD_DEPTH, f"the depth must be an image of floats, not {depth_m.dtype} of shape {depth_m.shape}"
        )
    check_size(depth_m.shape[1], depth_m.shape[0])
    checked = depth_m.astype(np.float32, order="C")
    checked[(checked <= 0) | (checked == np.inf)] = np.nan
    return checked


def is_grey(color: np.ndarray) -> bool:
    return color.ndim == 2 or int(np.ptp(_thinned(color), axis=2).max()) <= 2


def is_bilevel(color: np.ndarray) -> bool:
    """Whether the image is a black-and-white scan."""
    values = _thinned(color)
    return is_grey(color) and float(np.mean((values < 16) | (values > 239))) > 0.9


def as_golden(color: np.ndarray, grey: bool, bilevel: bool) -> np.ndarray:
    """The image with the channels and levels of a golden image of this sort. Raises CaptureError."""
    if not grey:
        if color.ndim == 2:
            raise CaptureError(Reason.NO_COLOR, "the recipe was taught in colour, and this image is grey")
        return color
    return cv2.LUT(to_grey(color), _TWO_LEVELS) if bilevel and is_bilevel(color) else to_grey(color)


def as_copper(color: np.ndarray) -> np.ndarray:
    """A photograph of etched copper, which is lighter than its laminate, as a scan in which copper is black."""
    if is_bilevel(color):
        return color
    grey = to_grey(color)
    rows, columns = grey.shape
    middle = np.ascontiguousarray(
        grey[rows // 3 : -rows // 3 : 2, columns // 3 : -columns // 3 : 2]
    )  # clear of the belt
    light = cv2.threshold(middle, 0, 1, cv2.THRESH_OTSU)[1] > 0
    level = (np.median(middle[light]) + np.median(middle[~light])) / 2 if 0 < light.mean() < 1 else 128
    return cv2.compare(grey, float(level), cv2.CMP_LT)


def _thinned(color: np.ndarray) -> np.ndarray:
    stride = max(1, min(color.shape[:2]) // 100)
    return color[::stride, ::stride]
