"""Find where a capture's depth is missing or belongs to another board."""

import cv2
import numpy as np

from ...errors import CaptureError
from ...geometry import square
from ...result import Reason

MAX_HOLE_MM = 0.6  # the foot of a fine-pitch lead could hide in a wider one
MAX_LOST_SHARE = 0.25
SHADOW_PER_HEIGHT = 0.5  # a projector up to 27° off the camera's axis
RAISED_MM = 0.2
STALE_SHARE = 0.25


class DepthCheck:
    """`expected` masks the places of the height grid where depth must be valid. `pitch_mm` is that grid's."""

    def __init__(self, golden_mm: np.ndarray, expected: np.ndarray, pitch_mm: float) -> None:
        self._raised_share = np.count_nonzero((golden_mm > RAISED_MM) & (expected > 0)) / golden_mm.size
        self._expected = expected.copy()
        # Shadows fall on another side of a tall part when the board is turned.
        for height_mm in (0.7, 1.4, 2.8, 5.6, 11):
            tall = (golden_mm > height_mm).astype(np.uint8)
            reach = min(round(2 * height_mm * SHADOW_PER_HEIGHT / pitch_mm), min(tall.shape) // 4)
            self._expected[cv2.dilate(tall, square(reach)) > cv2.erode(tall, square(1))] = 0
        self._expected_px = max(cv2.countNonZero(self._expected), 1)
        self._widest_hole = square(max(2, round(MAX_HOLE_MM / pitch_mm / 2)))

    def holes(self, valid: np.ndarray) -> list[CaptureError]:
        """The doubt, if any, that the uint8 mask of valid depth raises."""
        lost = cv2.subtract(self._expected, valid)
        share = cv2.countNonZero(lost) / self._expected_px
        if share <= MAX_LOST_SHARE and not cv2.countNonZero(cv2.erode(lost, self._widest_hole, borderValue=0)):
            return []
        return [CaptureError(Reason.DEPTH_HOLED, f"the depth has new holes on {share:.1%} of the board")]

    def check_same_board(self, height_outliers_xy: np.ndarray, grid_shape: tuple[int, ...], color_share: float) -> None:
        """Raises CaptureError if parts all over the board are off in height while colour shows them in place."""
        share = len(height_outliers_xy) / (grid_shape[0] * grid_shape[1])
        if share > max(STALE_SHARE * self._raised_share, 10 * color_share, 0.005):
            _, _, width, height = cv2.boundingRect(self._expected)
            if (height_outliers_xy.std(0) > 0.15 * np.array([width, height])).all():
                raise CaptureError(Reason.DEPTH_STALE, "the depth does not show the board that the colour image shows")
