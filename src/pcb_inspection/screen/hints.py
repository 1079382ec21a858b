"""Signs of a defect that an envelope forgives as misplacement. They earn a look by the network, and fail nothing."""

import cv2
import numpy as np

from ..geometry import IntBox, crop, square
from .envelope import Outliers, Span, points_of
from .relief import SHADING

RISEN_PX = 3  # for a look, within 3×3 cells
TINTED_PX = 3
_WARMTH = np.array([[-0.5, 0, 0.5, 128]])


def risen(excess_mm: np.ndarray, margin_mm: float, judged: np.ndarray) -> Outliers:
    """Patches that lie higher as a whole, such as a lead's foot that has risen no higher than the slope beside it.

    The slivers that misplacement leaves are too thin to count.
    """
    return _hints(cv2.erode((excess_mm > margin_mm).view(np.uint8) & judged, square(1), borderValue=0), RISEN_PX)


class Tints:
    """Beside an edge between black and white each channel may have any value, but brown flux is still not grey."""

    def __init__(self, span: Span, margin: float) -> None:
        first, second = cv2.transform(span.low, _WARMTH), cv2.transform(span.high, _WARMTH)
        shaded = (np.arange(256) - 128) * np.array([[1 + SHADING], [1 / (1 + SHADING)]]) + 128
        lowest, highest = (
            np.clip(x, 0, 255).astype(np.uint8) for x in (shaded.min(0) - margin, shaded.max(0) + margin)
        )
        self._low = cv2.LUT(cv2.erode(cv2.min(first, second), square(2)), lowest)
        self._high = cv2.LUT(cv2.dilate(cv2.max(first, second), square(2)), highest)

    def outliers(self, pixels: np.ndarray, box: IntBox, judged: np.ndarray) -> Outliers:
        within = cv2.inRange(cv2.transform(pixels, _WARMTH), crop(self._low, box), crop(self._high, box))
        return _hints(cv2.subtract(judged, within, dst=within), TINTED_PX).moved(*box[:2])


def _hints(mask: np.ndarray, needed_px: int) -> Outliers:
    xy = points_of(mask)
    return Outliers(xy, np.tile(np.array([0, 0, 1.01 / needed_px], np.float32), (len(xy), 1)))
