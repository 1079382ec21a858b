"""Put the defects of several views on the whole board."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..geometry import centers, hull, map_boxes, overlaps, sizes
from ..result import ANOMALY, Defect

SAME_DEFECT = 0.2  # of the smaller box


def on_board(by_view: Sequence[list[Defect]], picture_from_goldens: np.ndarray, mm_per_px: float) -> list[Defect]:
    """Each defect once, likeliest first. One that two views show has the box round both."""
    moved = [
        (replace(defect, view=number), map_boxes(transform, np.array(defect.golden_box_xyxy)))
        for number, (defects, transform) in enumerate(zip(by_view, picture_from_goldens, strict=True), 1)
        for defect in defects
    ]
    kept: list[tuple[Defect, set[int]]] = []
    boxes = np.zeros((len(moved), 4))
    for defect, box in sorted(moved, key=lambda each: (each[0].label == ANOMALY, -each[0].score)):
        shares = overlaps(box[None], boxes[: len(kept)])[0]
        others = (i for i in np.argsort(-shares) if shares[i] > SAME_DEFECT and defect.view not in kept[i][1])
        if (same := next((i for i in others if defect.label in (kept[i][0].label, ANOMALY)), None)) is None:
            boxes[len(kept)] = box
            kept.append((defect, {defect.view}))
        else:
            kept[same][1].add(defect.view)
            boxes[same] = hull(np.array([boxes[same], box]))
    return [
        replace(
            defect,
            golden_box_xyxy=tuple(box.tolist()),
            center_mm=tuple((centers(box) * mm_per_px).tolist()),
            size_mm=tuple((sizes(box) * mm_per_px).tolist()) if len(views) > 1 else defect.size_mm,
        )
        for (defect, views), box in zip(kept, boxes, strict=False)
    ]
