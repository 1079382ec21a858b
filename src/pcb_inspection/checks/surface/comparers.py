"""Find the outliers of a capture's colour and height against one taught range."""

from dataclasses import replace

import numpy as np

from ...geometry import IntBox, crop
from .envelope import Envelope, Outliers, Sensor
from .hints import risen
from .relief import Relief
from .tiles import NOISE_SIGMAS
from .tints import Tints
from .tolerances import Range


class ColorComparer:
    """`judged` and the relief cover the whole screening level, though the range may be a variant's small box.

    With `iridescent` None, tint is not compared at all.
    """

    def __init__(
        self, taught: Range, margin: float, judged: np.ndarray, relief: Relief | None, iridescent: bool | None
    ) -> None:
        self.box = taught.box
        self.margin = max(margin, taught.noise_margin)
        relief = relief and replace(relief, mask=np.ascontiguousarray(crop(relief.mask, taught.box)))
        self._envelope = Envelope(taught.span, self.margin, relief)
        by_tint = iridescent is not None and relief and taught.span.low.ndim == 3
        self._tints = Tints(taught.span, self.margin, bool(iridescent)) if by_tint else None
        self._judged = judged

    def outliers(self, pixels: np.ndarray, box: IntBox, seen: np.ndarray | None, sensor: Sensor) -> Outliers:
        x, y = self.box[:2]
        judged = crop(self._judged, box) if seen is None else crop(self._judged, box) & seen
        within_range = (box[0] - x, box[1] - y, box[2] - x, box[3] - y)
        found = self._envelope.outliers(pixels, within_range, judged, sensor)
        if self._tints:
            found = Outliers.joined([found, self._tints.outliers(pixels, within_range, judged, sensor)])
        return found.moved(x, y)


class HeightComparer:
    """`judged` covers the whole height grid."""

    def __init__(self, taught: Range, margin_mm: float, judged: np.ndarray, boards: int) -> None:
        self.box = taught.box
        self._envelope = Envelope(taught.span, max(margin_mm, taught.noise_margin))
        self._highest_mm = taught.span.high
        self._risen_mm = margin_mm * (0.5 + 0.7 / np.sqrt(boards))  # the highest of few boards is not yet the highest
        self._judged = judged

    def outliers(self, heights_mm: np.ndarray, box: IntBox, noise_mm: float) -> Outliers:
        """`heights_mm` covers `box` of the height grid."""
        x, y = self.box[:2]
        judged = crop(self._judged, box) & valid_mask(heights_mm)
        within_range = (box[0] - x, box[1] - y, box[2] - x, box[3] - y)
        outside = self._envelope.outliers(heights_mm, within_range, judged, Sensor(NOISE_SIGMAS * noise_mm))
        higher = risen(heights_mm - crop(self._highest_mm, within_range), self._risen_mm, judged)
        return Outliers.joined([outside.moved(x, y), higher.moved(*box[:2])])


def valid_mask(height_mm: np.ndarray) -> np.ndarray:
    return np.isfinite(height_mm).view(np.uint8) * np.uint8(255)
