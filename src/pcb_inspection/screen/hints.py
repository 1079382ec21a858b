"""A sign of a defect that an envelope forgives as misplacement. It earns a look by the network, and fails nothing."""

import cv2
import numpy as np

from ..geometry import square
from .envelope import Outliers, points_of

RISEN_PX = 3  # for a look, within 3×3 cells


def risen(excess_mm: np.ndarray, margin_mm: float, judged: np.ndarray) -> Outliers:
    """Patches that lie higher as a whole, such as a lead's foot that has risen no higher than the slope beside it.

    The slivers that misplacement leaves are too thin to count.
    """
    xy = points_of(cv2.erode((excess_mm > margin_mm).view(np.uint8) & judged, square(1), borderValue=0))
    return Outliers(xy, np.tile(np.array([0, 0, 1.01 / RISEN_PX], np.float32), (len(xy), 1)))
