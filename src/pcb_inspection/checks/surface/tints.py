"""Beside an edge between black and white each channel may have any value, but brown flux is still not grey."""

import cv2
import numpy as np

from ...geometry import IntBox, crop, square
from ...geometry.pyramid import Pyramid
from .envelope import MAX_WEIGHT, Outliers, Sensor, Span, pick, points_of
from .relief import SHADING

GREY = 128
MARGIN_SHARE = 0.8  # of the margin on one channel
RESTLESS_MARGINS = 3  # good boards that span more than this many margins in some channel
_WEIGHTS = np.array([4, 1, 1.01], np.float32)  # as in Outliers: it covers four pixels, and one earns a look

# Half of how far each channel lies above the mean of the other two.
_TINT_FROM_BGR = np.column_stack([0.75 * np.eye(3) - 0.25, np.full(3, GREY)])


class Tints:
    """Bounds on colour apart from brightness. They are at half size, as a Bayer sensor's own colour is.

    Under coloured lamps metal is `iridescent`. Any tint then passes where the good boards differed, and only there.
    """

    def __init__(self, span: Span, margin: float, iridescent: bool) -> None:
        self._margin = MARGIN_SHARE * margin
        darkest, lightest = _tints(span.low), _tints(span.high)
        low, high = cv2.erode(cv2.min(darkest, lightest), square(1)), cv2.dilate(cv2.max(darkest, lightest), square(1))
        # Grey is always allowed, since a glint or a shadow takes the colour out of anything.
        tint = np.arange(256) - GREY
        lowest, highest = np.minimum(tint, 0) * (1 + SHADING), np.maximum(tint, 0) * (1 + SHADING)
        self._low = cv2.LUT(low, (GREY + lowest - self._margin).clip(0, 255).astype(np.uint8))
        self._high = cv2.LUT(high, (GREY + highest + self._margin).clip(0, 255).astype(np.uint8))
        if iridescent:
            spread = Pyramid(cv2.subtract(span.high, span.low))[1].max(2)
            restless = cv2.dilate((spread > RESTLESS_MARGINS * margin).view(np.uint8), square(1)) > 0
            self._low[restless], self._high[restless] = 0, 255

    def outliers(self, pixels: np.ndarray, box: IntBox, judged: np.ndarray, sensor: Sensor) -> Outliers:
        """`pixels` and `judged` cover `box`."""
        skip_x, skip_y = box[0] % 2, box[1] % 2
        if min(pixels.shape[:2]) < 3:
            return Outliers.joined([])
        tints = _tints(pixels[skip_y:, skip_x:])
        first_xy = np.array([box[0] + skip_x, box[1] + skip_y], np.int32) // 2
        area = (*first_xy, *(first_xy + tints.shape[1::-1]))
        low, high = crop(self._low, area), crop(self._high, area)
        half_xy = points_of(cv2.bitwise_not(cv2.inRange(tints, low, high)))
        xy = 2 * half_xy + np.array([skip_x, skip_y], np.int32)
        values = pick(tints, half_xy).astype(np.float32)
        excess = np.maximum(pick(self._low, half_xy + first_xy) - values, values - pick(self._high, half_xy + first_xy))
        excess = excess.max(0) - max(MARGIN_SHARE * sensor.margin - self._margin, 0)
        weights = np.minimum(1 + excess / self._margin, MAX_WEIGHT)[:, None] * _WEIGHTS
        return Outliers(xy, weights).where((excess > 0) & (judged[xy[:, 1], xy[:, 0]] > 0)).moved(*box[:2])


def _tints(bgr: np.ndarray) -> np.ndarray:
    return cv2.transform(Pyramid(bgr)[1], _TINT_FROM_BGR)
