"""Small pictures that show why a board failed, long after its capture is gone."""

import cv2
import numpy as np

from ..checks.detector.windows import squares
from ..geometry import resizing, sample, scaling, sizes, translation
from ..register.golden import RegisteredBoard
from ..result import Defect
from ..store.record import Evidence
from ..support.threads import pool

MOST_DEFECTS = 50  # the likeliest
SIDE_PX = (96, 320)
FIELD_OVER_DEFECT = 1.6
HEIGHT_ZERO = 32768


def evidence_of(defects: list[Defect], board: RegisteredBoard) -> list[Evidence]:
    boxes = np.array([defect.box_xyxy for defect in defects[:MOST_DEFECTS]]).reshape(-1, 4)
    sides = np.maximum(np.ceil(FIELD_OVER_DEFECT * sizes(boxes).max(1)), SIDE_PX[0])
    return list(pool().map(lambda box: _evidence(box, board), squares((boxes[:, :2] + boxes[:, 2:]) / 2, sides)))


def _evidence(square_xyxy: np.ndarray, board: RegisteredBoard) -> Evidence:
    golden = board.golden
    left, top, right, bottom = square_xyxy.tolist()
    side_px = int(min(right - left, SIDE_PX[1]))
    image_from_crop = translation(left, top) @ scaling((right - left) / side_px)
    golden_from_crop = board.golden_from_image @ image_from_crop
    height_png = None
    if golden.heights and board.heights:
        grid_from_crop = resizing(golden.image.shape, golden.heights.mm.shape) @ golden_from_crop
        # At about the depth sensor's own pitch, since more pixels would only take more room.
        step = max(1, round(abs(np.linalg.det(grid_from_crop[:2, :2])) ** -0.5))
        size = (max(side_px // step, 1),) * 2
        now, then = (
            sample(heights.mm, grid_from_crop @ scaling(side_px / size[0]), size, cv2.INTER_NEAREST)
            for heights in (board.heights, golden.heights)
        )
        levels = np.nan_to_num((1000 * (now - then) + HEIGHT_ZERO).clip(1, 65535)).round().astype(np.uint16)
        height_png = _encoded(".png", levels)
    return Evidence(
        (left, top, right, bottom),
        _encoded(".png", board.pyramid.sample(image_from_crop, (side_px, side_px))),
        _encoded(".jpg", golden.pyramid.sample(golden_from_crop, (side_px, side_px))),
        height_png,
    )


def _encoded(suffix: str, image: np.ndarray) -> bytes:
    return cv2.imencode(suffix, image)[1].tobytes()
