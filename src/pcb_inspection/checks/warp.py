"""Bow and twist. Levelling takes them out of the heights, so no other check sees them."""

from dataclasses import replace

import numpy as np

from ..geometry import map_points, resizing
from ..geometry.fitting import quadratic_terms
from ..register.golden import RegisteredBoard
from ..result import WARP
from .defects import defect_in_golden
from .evidence import Evidence, Findings


class WarpCheck:
    """Bow is a side's sag over its length.

    Twist is one corner's lift off the plane of the other three, over twice the diagonal.
    """

    stage = "screen"

    def __init__(self, limit_percent: float) -> None:
        self._limit_percent = limit_percent

    def __call__(self, board: RegisteredBoard, earlier: Findings) -> Findings:
        golden, heights, mm_per_px = board.golden, board.heights, board.mm_per_px
        if not (heights and mm_per_px) or (surface_mm := heights.surface_mm) is None:
            return Findings()
        corners_xy, next_xy = golden.outline_xy, np.roll(golden.outline_xy, 1, 0)
        grid_xy = map_points(
            resizing(golden.image.shape, heights.mm.shape), np.array([corners_xy, (corners_xy + next_xy) / 2])
        )
        corners_mm, middles_mm = quadratic_terms(grid_xy, heights.mm.shape) @ surface_mm
        sides_mm = np.linalg.norm(corners_xy - next_xy, axis=1) * mm_per_px
        bow = (np.abs(middles_mm - (corners_mm + np.roll(corners_mm, 1)) / 2) / sides_mm).max()
        twist = abs(corners_mm @ [1, -1, 1, -1]) / (2 * np.hypot(*sides_mm[:2]))
        percent, word = max((100 * float(bow), "bowed"), (100 * float(twist), "twisted"))
        if percent <= self._limit_percent:
            return Findings()
        note = f"{word} by {percent:.2f}%, limit {self._limit_percent:.2f}"
        defect = replace(defect_in_golden(board, WARP, golden.box_xyxy), note=note, height_change_mm=None)
        return Findings([Evidence(defect, percent / self._limit_percent)])
