"""Signs of a defect that are too slight for the limits. They earn a look by the network, and fail nothing."""

import cv2
import numpy as np

from ...geometry import square
from .envelope import Outliers, points_of

RISEN_PX = 3  # for a look, within 3×3 cells
SOLID_PX = 2


def risen(excess_mm: np.ndarray, margin_mm: float, judged: np.ndarray) -> Outliers:
    """Patches that lie higher as a whole, such as a lead's foot that has risen no higher than the slope beside it.

    The slivers that misplacement leaves are too thin to count.
    """
    return _hints(cv2.erode((excess_mm > margin_mm).view(np.uint8) & judged, square(1), borderValue=0), RISEN_PX)


def solid(outliers: Outliers, shape: tuple[int, ...]) -> Outliers:
    """Patches two pixels thick. A small mouse bite has fewer outliers than a ragged edge, but they lie together."""
    mask = np.zeros(shape, np.uint8)
    mask[outliers.xy[:, 1], outliers.xy[:, 0]] = 1
    return _hints(cv2.erode(mask, np.ones((2, 2), np.uint8), borderValue=0), SOLID_PX)


def _hints(mask: np.ndarray, needed_px: int) -> Outliers:
    xy = points_of(mask)
    return Outliers(xy, np.tile(np.array([0, 0, 1.01 / needed_px], np.float32), (len(xy), 1)))
