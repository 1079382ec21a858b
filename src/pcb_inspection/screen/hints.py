"""Signs of a defect that an envelope forgives as misplacement. They earn a look by the network, and fail nothing."""

import cv2
import numpy as np

from ..geometry import IntBox, crop, square
from .envelope import Outliers, Span, points_of
from .relief import SHADING

RISEN_PX = 3  # for a look, within 3×3 cells
TINTED_PX = 3


def risen(excess_mm: np.ndarray, margin_mm: float, judged: np.ndarray) -> Outliers:
    """Patches that lie higher as a whole, such as a lead's foot that has risen no higher than the slope beside it.

    The slivers that misplacement leaves are too thin to count.
    """
    return _hints(cv2.erode((excess_mm > margin_mm).view(np.uint8) & judged, square(1), borderValue=0), RISEN_PX)


class Tints:
    """Beside an edge between black and white each channel may have any value, but brown flux is still not grey."""

    def __init__(self, span: Span, margin: float) -> None:
        warmest = cv2.dilate(cv2.max(_warmth(span.low), _warmth(span.high)), square(2))
        self._limit = cv2.convertScaleAbs(warmest, alpha=1 + SHADING, beta=2 * margin)

    def outliers(self, pixels: np.ndarray, box: IntBox, judged: np.ndarray) -> Outliers:
        warmer = cv2.subtract(_warmth(pixels), crop(self._limit, box))
        return _hints(cv2.bitwise_and(warmer, judged, dst=warmer), TINTED_PX).moved(*box[:2])


def _warmth(bgr: np.ndarray) -> np.ndarray:
    blue, _, red = cv2.split(bgr)
    return cv2.subtract(red, blue, dst=red)


def _hints(mask: np.ndarray, needed_px: int) -> Outliers:
    xy = points_of(mask)
    return Outliers(xy, np.tile(np.array([0, 0, 1.01 / needed_px], np.float32), (len(xy), 1)))
