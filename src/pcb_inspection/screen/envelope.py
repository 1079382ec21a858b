"""The range that good boards span at each place, and the pixels that leave it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry import IntBox, crop, square

RELATIVE_COLOR_MARGIN = 0.05
SPREAD_MARGIN = 0.25  # a few boards do not show the whole range: allow this share of it on each side
MAX_WEIGHT = 4


@dataclass(frozen=True, eq=False)
class Span:
    """The lowest and highest values seen: uint8 colour, or float32 height with NaN where nothing was ever seen."""

    low: np.ndarray
    high: np.ndarray

    def cropped(self, box: IntBox) -> "Span":
        return Span(crop(self.low, box).copy(), crop(self.high, box).copy())

    def union(self, other: "Span") -> "Span":
        return Span(np.fmin(self.low, other.low), np.fmax(self.high, other.high))


@dataclass(frozen=True)
class Sensor:
    """The limits of one capture's values."""

    margin: float  # what its noise needs
    ceiling: float = np.inf  # from here up a value may have been clipped, so it is never too low
    shading_ratio: float = 1.0  # by which its brightness may differ on relief


@dataclass(frozen=True)
class Outliers:
    """Pixels outside an envelope, and how much each counts: 1 just outside, up to MAX_WEIGHT far outside."""

    xy: np.ndarray
    weights: np.ndarray  # (n, 2): against the tight bounds, then the loose ones

    @staticmethod
    def joined(parts: list["Outliers"]) -> "Outliers":
        parts = [Outliers(np.zeros((0, 2), np.int32), np.zeros((0, 2), np.float32)), *parts]
        return Outliers(np.concatenate([p.xy for p in parts]), np.concatenate([p.weights for p in parts]))

    def moved(self, x: int, y: int) -> "Outliers":
        return Outliers(self.xy + np.array([x, y], np.int32), self.weights)

    def outside(self, box: IntBox) -> "Outliers":
        return self.where(((self.xy < box[:2]) | (self.xy >= box[2:])).any(1))

    def where(self, keep: np.ndarray) -> "Outliers":
        return Outliers(self.xy[keep], self.weights[keep])


class Envelope:
    """Bounds on every pixel.

    The tight bounds forgive one pixel of misplacement, and `relief_px` on the mask `relief`. The loose ones forgive
    as much as a part or an etched edge may ordinarily move; what leaves them cannot be explained by that.
    """

    def __init__(self, span: Span, margin: float, relief: np.ndarray | None = None, relief_px: int = 1) -> None:
        self.margin = margin
        self._relief = relief
        is_color = span.low.dtype == np.uint8
        self._tight = _color_bounds(span, margin) if is_color else _height_bounds(span, margin)
        if relief is not None and relief_px > 1:
            wider = _widened(self._tight, relief_px - 1)
            cv2.copyTo(wider.low, relief, self._tight.low)
            cv2.copyTo(wider.high, relief, self._tight.high)
        self._loose = _widened(self._tight, 2 if is_color else 1)

    def outliers(self, values: np.ndarray, box: IntBox, judged: np.ndarray, sensor: Sensor) -> Outliers:
        """Those of `values`, which cover `box`, where the mask `judged` is set."""
        outside = cv2.inRange(values, crop(self._tight.low, box), crop(self._tight.high, box))
        found = cv2.findNonZero(cv2.subtract(judged, outside, dst=outside))
        if found is None:
            return Outliers.joined([])
        local_xy = found.reshape(-1, 2)
        xy = local_xy + np.array(box[:2], np.int32)
        at_least = _pick(values, local_xy).astype(np.float32)
        at_most = np.where(at_least < sensor.ceiling, at_least, np.float32(np.inf))
        if self._relief is not None:
            ratio = np.where(_pick(self._relief, xy), np.float32(sensor.shading_ratio), np.float32(1))
            at_least, at_most = at_least / ratio, at_most * ratio
        excess = np.column_stack(
            [
                np.maximum(_pick(bounds.low, xy) - at_most, at_least - _pick(bounds.high, xy)).max(0)
                for bounds in (self._tight, self._loose)
            ]
        )
        margin = max(sensor.margin, self.margin)
        excess -= margin - self.margin
        weights = np.where(excess > 0, np.minimum(1 + excess / np.float32(margin), MAX_WEIGHT), 0)
        return Outliers(xy, weights).where(weights[:, 0] > 0)


def _pick(image: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """The values (channels, n) at whole points."""
    flat = image.reshape(image.shape[0] * image.shape[1], -1)
    return np.ascontiguousarray(flat.take(xy[:, 1] * image.shape[1] + xy[:, 0], axis=0).T)


def _widened(span: Span, radius: int) -> Span:
    return Span(cv2.erode(span.low, square(radius)), cv2.dilate(span.high, square(radius)))


def _color_bounds(span: Span, margin: float) -> Span:
    spread = cv2.blur(cv2.subtract(span.high, span.low), (5, 5))
    near = _widened(span, 1)
    return Span(
        cv2.addWeighted(near.low, 1 - RELATIVE_COLOR_MARGIN, spread, -SPREAD_MARGIN, -margin),
        cv2.addWeighted(near.high, 1 + RELATIVE_COLOR_MARGIN, spread, SPREAD_MARGIN, margin),
    )


def _height_bounds(span: Span, margin: float) -> Span:
    unseen = np.isnan(span.low)
    far = np.float32(1e6)
    known = Span(np.where(unseen, far, span.low), np.where(unseen, -far, span.high))
    near, further = _widened(known, 1), _widened(known, 3)
    # A lone drop-out borrows its neighbours' range. A narrow shadow hides a wall, so its range is both sides'.
    shadow = cv2.boxFilter(unseen.view(np.uint8), -1, (3, 3), normalize=False) >= 3
    beside_shadow = cv2.dilate(shadow.view(np.uint8), None)
    low = cv2.copyTo(further.low, beside_shadow, near.low.copy()) - margin
    high = cv2.copyTo(further.high, beside_shadow, near.high.copy()) + margin
    # In and beside a wider hole, any height may be right.
    unknown = cv2.dilate((near.low > near.high).view(np.uint8), square(3)) > 0
    return Span(np.where(unknown, -far, low), np.where(unknown, far, high))
