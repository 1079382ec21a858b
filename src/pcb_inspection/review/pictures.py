"""The four views of a defect, from its evidence."""

import cv2
import numpy as np

from ..cell.evidence import HEIGHT_ZERO
from ..store.record import Evidence

KINDS = ("golden", "captured", "difference", "height")
HEIGHT_RANGE_MM = 0.3
_LOWER, _LEVEL, _HIGHER, _UNMEASURED = (190, 95, 20), (245, 245, 245), (20, 60, 205), (70, 70, 70)


def picture(evidence: Evidence, kind: str) -> tuple[bytes, str] | None:
    """The file and its media type. None for height where the recipe has no depth."""
    if kind == "golden":
        return evidence.golden_jpeg, "image/jpeg"
    if kind == "captured":
        return evidence.color_png, "image/png"
    if kind == "difference":
        captured, golden = (_decoded(file, cv2.IMREAD_COLOR) for file in (evidence.color_png, evidence.golden_jpeg))
        gain = np.median((golden + 1.0) / (captured + 1.0), axis=(0, 1))  # the capture is raw, under its own light
        difference = np.abs(captured * gain - golden).max(2)
        image = cv2.applyColorMap(cv2.convertScaleAbs(difference, alpha=2.5), cv2.COLORMAP_INFERNO)
    elif kind == "height" and evidence.height_change_png:
        levels = _decoded(evidence.height_change_png, cv2.IMREAD_UNCHANGED)
        share = (levels.astype(float) - HEIGHT_ZERO) / 1000 / HEIGHT_RANGE_MM
        image = np.dstack([np.interp(share, (-1, 0, 1), stops) for stops in zip(_LOWER, _LEVEL, _HIGHER, strict=True)])
        image[levels == 0] = _UNMEASURED
    else:
        return None
    return cv2.imencode(".png", image.astype(np.uint8))[1].tobytes(), "image/png"


def _decoded(file: bytes, flags: int) -> np.ndarray:
    return cv2.imdecode(np.frombuffer(file, np.uint8), flags)
