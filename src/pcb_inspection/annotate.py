"""Draw a result on its capture."""

import zlib

import cv2
import numpy as np

from .labels import ANOMALY, ASSEMBLED_LABELS, BARE_LABELS
from .result import Result

Color = tuple[int, int, int]

_PALETTE = (
    (64, 64, 255),
    (0, 165, 255),
    (0, 235, 255),
    (255, 220, 0),
    (255, 140, 150),
    (200, 130, 255),
    (255, 170, 70),
)
_COLORS = {
    **dict(zip(BARE_LABELS, _PALETTE, strict=False)),
    **dict(zip(ASSEMBLED_LABELS, _PALETTE, strict=False)),
    ANOMALY: (255, 70, 255),
}


def label_color(label: str) -> Color:
    """BGR, the same for a label in every picture."""
    return _COLORS.get(label) or _PALETTE[zlib.crc32(label.encode()) % len(_PALETTE)]


def annotate(color: np.ndarray, result: Result, max_side_px: int = 1920) -> np.ndarray:
    """A new BGR picture of the capture, at most `max_side_px` a side, with its defects and verdict."""
    scale = min(1.0, max_side_px / max(color.shape[:2]))
    picture = cv2.resize(color, None, fx=scale, fy=scale)
    if picture.ndim == 2:
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
    for defect in result.defects:
        x1, y1, x2, y2 = (round(value * scale) for value in defect.box_xyxy)
        cv2.rectangle(picture, (x1, y1), (x2, y2), label_color(defect.label), 2)
    cv2.putText(picture, result.verdict.upper(), (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)
    return picture
