"""How much of a conductor's width, or of the space between two, a defect on a bare board has taken."""

from dataclasses import replace

import cv2
import numpy as np

from ..geometry import as_xy, crop, grow, pixel_box, sample_at
from ..geometry.pyramid import to_grey
from ..register.golden import Golden, RegisteredBoard
from .evidence import COLOR, Evidence, Findings
from .limits import Limits

WIDTH_LABELS, SPACING_LABELS = ("mouse_bite", "pin_hole"), ("spur", "spurious_copper")
LEAST_PX = 8  # across a narrower conductor, one pixel is too large a share
_REACH_PX = 64
_MIN_CONTRAST = 25
_MOST_POINTS = 48
_WAYS = np.exp(1j * np.pi * np.arange(16) / 16)


class CopperCheck:
    """Measures what the detector has named."""

    stage = "measure"

    def __init__(self, limits: Limits) -> None:
        self._limits = limits

    def __call__(self, board: RegisteredBoard, earlier: Findings) -> Findings:
        calls = (call for call in earlier.evidence if call.defect.label in WIDTH_LABELS + SPACING_LABELS)
        return Findings([evidence for call in calls if (evidence := self._measured(board, call))])

    def _measured(self, board: RegisteredBoard, call: Evidence) -> Evidence | None:
        label = call.defect.label
        if not (loss := _loss(np.array(call.defect.golden_box_xyxy), board.golden, board)):
            return None
        percent, pixel_percent = loss
        narrows = label in WIDTH_LABELS
        limit = self._limits.width_loss_percent if narrows else self._limits.spacing_loss_percent
        note = f"{label} takes {percent:.0f}% of the {'width' if narrows else 'spacing'}, limit {limit:.0f}"
        # Loose copper can come off, so it is never tolerated; and a pixel's doubt counts against the board.
        excess = (percent + pixel_percent) / limit if limit and label != "spurious_copper" else np.inf
        defect = replace(call.defect, loss_percent=round(percent, 1), note=note)
        return Evidence(defect, excess, allows=frozenset([label, COLOR]), zone_xyxy=call.zone_xyxy or defect.box_xyxy)


def _loss(box_xyxy: np.ndarray, golden: Golden, board: RegisteredBoard) -> tuple[float, float] | None:
    """The percentage at the worst cross-section, and what one pixel is of it. None where that cannot be told."""
    area = pixel_box(grow(box_xyxy, _REACH_PX), golden.image.shape)
    taught = to_grey(crop(golden.image, area))
    seen = to_grey(board.pixels(area))
    level, light = cv2.threshold(taught, 0, 1, cv2.THRESH_OTSU)
    if light.all() or not light.any() or taught[light > 0].mean() - taught[light == 0].mean() < _MIN_CONTRAST:
        return None
    level = (taught[light > 0].mean() + taught[light == 0].mean()) / 2
    before, after = taught > level, seen > level
    own = pixel_box(box_xyxy - area[:2] * 2, before.shape)
    changed = cv2.morphologyEx(crop(before != after, own).astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2)))
    points = (np.argwhere(changed)[:, ::-1] + own[:2]) @ [1, 1j]
    if not len(points):
        return None
    points = points[:: 1 + len(points) // _MOST_POINTS]
    steps = np.arange(-2 * _REACH_PX, 2 * _REACH_PX + 1) / 2
    rays = as_xy(points[:, None, None] + _WAYS[:, None] * steps)
    then, now = (sample_at(mask, rays.reshape(-1, 2)).reshape(rays.shape[:3]) for mask in (before, after))
    middle = len(steps) // 2
    alike = then == then[..., middle, None]
    run = np.concatenate(
        [
            np.minimum.accumulate(alike[..., middle - 1 :: -1], -1)[..., ::-1],
            np.minimum.accumulate(alike[..., middle:], -1),
        ],
        -1,
    )
    across = np.arange(len(points)), run.sum(-1).argmin(1)
    lengths, left = run[across].sum(-1), (run & (now == then))[across].sum(-1)
    worst = (left / lengths).argmin()
    if run[across][worst, [0, -1]].any() or lengths[worst] < 2 * LEAST_PX:
        return None
    return float(100 * (1 - left[worst] / lengths[worst])), float(200 / lengths[worst])
