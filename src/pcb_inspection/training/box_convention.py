"""Find out whether a data set's boxes are the differing pixels plus a fixed margin."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from .alignment import AlignedPair

MIN_BOXES = 30
MIN_AGREEING_SHARE = 0.7
MIN_CONTRAST = 20


@dataclass(frozen=True)
class BoxConvention:
    """The fields of `ModelSpec` of the same names. Zero where boxes were drawn freely."""

    margin_px: float = 0.0
    offset_px: float = 0.0


def fit_box_convention(pairs: Iterable[AlignedPair]) -> BoxConvention:
    """There is a margin when most boxes of some label keep it on all four sides, to a pixel."""
    gaps_by_label = defaultdict(list)
    for pair in pairs:
        for box, label in zip(pair.boxes_xyxy, pair.labels, strict=True):
            gaps_by_label[label].append(_gaps_px(pair, box))
    found = []
    for rows in gaps_by_label.values():
        gaps = np.array(rows)
        before, after = np.median(gaps[:, :2]), np.median(gaps[:, 2:])
        agreeing = (np.abs(gaps - [before, before, after, after]) <= 1).all(1)
        if len(gaps) >= MIN_BOXES and agreeing.mean() >= MIN_AGREEING_SHARE and min(before, after) > 0:
            found.append((float(before + after) / 2, float(after - before) / 2))
    return BoxConvention(*min(found, default=()))


def _gaps_px(pair: AlignedPair, box_xyxy: np.ndarray) -> tuple[float, ...]:
    """From the box's left, top, right and bottom to what differs inside it. Zero where nothing does."""
    left, top, right, bottom = np.maximum(box_xyxy.round(), 0).astype(int)
    color, golden = pair.color[top:bottom, left:right], pair.golden[top:bottom, left:right]
    if not color.size:
        return (0, 0, 0, 0)
    contrast = np.atleast_3d(cv2.absdiff(color, golden)).max(2)
    differs = (contrast > max(contrast.max() / 2, MIN_CONTRAST)).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(cv2.morphologyEx(differs, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))
    return (x, y, differs.shape[1] - x - width, differs.shape[0] - y - height) if width else (0, 0, 0, 0)
