"""Colour images."""

from pathlib import Path

import cv2
import numpy as np

from ..errors import CaptureError
from ..result import Reason


def read_color(path: str | Path) -> np.ndarray:
    """BGR (H, W, 3) or grey (H, W) uint8."""
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYCOLOR)
    if image is None:
        raise CaptureError(Reason.BAD_IMAGE, f"{path}: not an image")
    return image


def write_image(image: np.ndarray, path: str | Path) -> None:
    """Write in the format that the suffix names."""
    cv2.imencode(Path(path).suffix, image)[1].tofile(path)
