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

    The tight bounds forgive one pixel of misplacement. The loose ones forgive `slack_px`, as much as a part or an
    etched edge may ordinarily move; what leaves them cannot be explained by that.
    """

    def __init__(self, span: Span, margin: float, slack_px: int) -> None:
        self.margin = margin
        self._tight = _color_bounds(span, margin) if span.low.dtype == np.uint8 else _height_bounds(span, margin)
        self._loose = _widened(self._tight, slack_px - 1)

    def outliers(self, values: np.ndarray, box: IntBox, judged: np.ndarray, sensor: Sensor) -> Outliers:
        """Those of `values`, which cover `box`, where the mask `judged` is set."""
        outside = cv2.inRange(values, crop(self._tight.low, box), crop(self._tight.high, box))
        found = cv2.findNonZero(cv2.subtract(judged, outside, dst=outside))
        if found is None:
            return Outliers.joined([])
        local_xy = found.reshape(-1, 2)
        xy = local_xy + np.array(box[:2], np.int32)
        picked = _pick(values, local_xy).astype(np.float32)
        at_most = np.where(picked < sensor.ceiling, picked, np.inf)
        excess = np.column_stack(
            [
                np.maximum(_pick(bounds.low, xy) - at_most, picked - _pick(bounds.high, xy)).max(0)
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
    near = _widened(Span(np.where(unseen, far, span.low), np.where(unseen, -far, span.high)), 1)
    # A drop-out borrows its neighbours' range. In and beside a wider hole, any height may be right.
    unknown = cv2.dilate((near.low > near.high).astype(np.uint8), square(2)) > 0
    return Span(np.where(unknown, -far, near.low - margin), np.where(unknown, far, near.high + margin))
