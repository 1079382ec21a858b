"""Depth maps."""

from pathlib import Path

import cv2
import numpy as np

from ..errors import CaptureError
from ..result import Reason


def read_depth_m(path: str | Path) -> np.ndarray:
    """Float32 (H, W) metres."""
    depth = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if depth is None:
        raise CaptureError(Reason.BAD_DEPTH, f"{path}: not an image")
    return depth
