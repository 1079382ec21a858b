"""A board that has changed its colour all over. Matching the light takes that for another lamp; the belt does not."""

from dataclasses import replace

import cv2
import numpy as np

from ..geometry import inside, map_points, sample_at, square
from ..geometry.fitting import spread_points
from ..geometry.pyramid import full_from_level
from ..register.golden import Golden, RegisteredBoard
from ..register.light import SATURATED
from ..result import ANOMALY
from .defects import defect_in_golden
from .evidence import Evidence, Findings

MAX_CAST = 0.15  # the log of the ratio between two channels' gains; real good boards reach about 0.05
BELT_POINTS = 400
MIN_BELT_POINTS = 30
DARKEST_BELT = 15  # grey levels; a darker channel does not show the lamp


class DiscolorationCheck:
    stage = "screen"

    def __init__(self, golden: Golden) -> None:
        clear_px = max(2, max(golden.region.shape) // 100)  # of the board's edge and its shadow
        points_xy = spread_points(cv2.dilate(golden.region, square(clear_px)) == 0, BELT_POINTS)
        self._belt_xy = map_points(full_from_level(golden.level), points_xy)
        self._belt_bgr = sample_at(golden.image, self._belt_xy)

    def __call__(self, board: RegisteredBoard, earlier: Findings) -> Findings:
        image = board.pyramid[0]
        points_xy = map_points(board.image_from_golden, self._belt_xy)
        seen = inside(points_xy, image.shape)
        if image.ndim == 2 or seen.sum() < MIN_BELT_POINTS:
            return Findings()
        belts = np.median([self._belt_bgr[seen], sample_at(image, points_xy[seen])], axis=1)
        if belts.min() < DARKEST_BELT or belts.max() >= SATURATED:
            return Findings()
        board_gains, lamp_gains = np.log(board.light.gains), np.log(belts[0] / belts[1])
        # A new belt under a board that looks as it did is no defect either.
        cast = float(min(np.ptp(board_gains), np.ptp(board_gains - lamp_gains)))
        if cast <= MAX_CAST:
            return Findings()
        defect = defect_in_golden(board, ANOMALY, board.golden.box_xyxy)
        return Findings(
            [Evidence(replace(defect, note="discoloured all over, though the belt is not"), cast / MAX_CAST)]
        )
