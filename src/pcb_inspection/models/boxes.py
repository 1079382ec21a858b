"""From a network's many overlapping boxes to one for each defect."""

import numpy as np

from ..geometry import ious

# A YOLO box must hold its anchor, and anchors are 8 px apart. So that a smaller defect still gets a tight box, the
# networks learn every box grown by this much.
BOX_PAD_PX = 4.0
SAME_DEFECT_IOU = 0.5
VOTER_IOU = 0.7
MAX_DETECTIONS = 100


def suppress(predictions: np.ndarray, min_score: float) -> list[np.ndarray]:
    """(N, anchors, 4 + labels) to one float32 (n, 6) array a window: x1, y1, x2, y2, score, class; best first.

    Each label is suppressed apart, so a place may come out under two names. The boxes that agree closely with a kept
    one vote on its sides.
    """
    if not np.isfinite(predictions[..., 4:]).all():
        raise FloatingPointError("the network gave scores that are not finite")
    return [_suppress_window(rows, *np.nonzero(rows[:, 4:] >= min_score)) for rows in predictions]


def _suppress_window(rows: np.ndarray, anchors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    boxes, scores = rows[anchors, :4], rows[anchors, 4 + labels]
    waiting = scores.copy()
    kept: list[tuple] = []
    while waiting.any() and len(kept) < MAX_DETECTIONS:
        top = waiting.argmax()
        iou = ious(boxes[top, None], boxes)[0] * (labels == labels[top])
        iou[top] = 1
        votes = waiting * (iou >= VOTER_IOU)
        kept.append((*(votes @ boxes / votes.sum()), scores[top], labels[top]))
        waiting[iou >= SAME_DEFECT_IOU] = 0
    found = np.array(kept, np.float32).reshape(-1, 6)
    pads = np.minimum((found[:, 2:4] - found[:, :2] - 1) / 2, BOX_PAD_PX)
    found[:, :2] += pads
    found[:, 2:4] -= pads
    return found
