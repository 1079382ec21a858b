"""Set one board's calls against its true defects."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ...geometry import areas, ious, overlaps
from ...result import ANOMALY, Defect, Result

# A call is on a defect when they share half of the smaller box, since an anomaly's tight box has a low IoU with a
# label's loose one. A box over much of the board must not find everything, so its size is limited.
_LEAST_SHARED = 0.5
_MOST_AREA_RATIO = 10
F1_IOU = 0.5

Finding = Literal["named", "misnamed", "missed", "false_call", "repeat"]


@dataclass(frozen=True)
class Match:
    """A true defect, a call, or both. A `repeat` is a further anomaly on a defect: it is not a false call."""

    finding: Finding
    true_label: str | None = None
    true_box_xyxy: tuple[float, ...] | None = None
    call: Defect | None = None
    iou: float = 0.0


@dataclass(frozen=True, eq=False)
class BoardOutcome:
    name: str
    boxes_xyxy: np.ndarray  # (n, 4), true
    labels: tuple[str, ...]
    result: Result  # at the default settings
    ranked: list[Defect]  # the calls down to a low score, for average precision

    @cached_property
    def matches(self) -> list[Match]:
        return match(self.boxes_xyxy, self.labels, self.result.defects)


def boxes_of(calls: list[Defect]) -> np.ndarray:
    return np.array([call.box_xyxy for call in calls], float).reshape(-1, 4)


def match(boxes_xyxy: np.ndarray, labels: tuple[str, ...], calls: list[Defect]) -> list[Match]:
    """One call finds at most one defect. Calls with the right name pair up first, then those of higher IoU."""
    call_boxes = boxes_of(calls)
    iou = ious(boxes_xyxy, call_boxes)
    on_defect = overlaps(boxes_xyxy, call_boxes) >= _LEAST_SHARED
    on_defect &= areas(call_boxes) <= _MOST_AREA_RATIO * areas(boxes_xyxy)[:, None]

    candidates = [
        (labels[truth] == calls[call].label, iou[truth, call], truth, call) for truth, call in np.argwhere(on_defect)
    ]
    matches = [Match("missed", label, tuple(box.tolist())) for label, box in zip(labels, boxes_xyxy, strict=True)]
    taken = set()
    for named, overlap, truth, call in sorted(candidates, reverse=True):
        if matches[truth].call is None and call not in taken:
            taken.add(call)
            box = matches[truth].true_box_xyxy
            matches[truth] = Match("named" if named else "misnamed", labels[truth], box, calls[call], float(overlap))
    for index, spare in enumerate(calls):
        if index not in taken:
            repeat = spare.label == ANOMALY and on_defect[:, index].any()
            matches.append(Match("repeat" if repeat else "false_call", call=spare))
    return matches
