"""The range that good boards span at each place, and the pixels that leave it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...geometry import IntBox, crop, square
from .relief import Relief

RELATIVE_COLOR_MARGIN = 0.05
SPREAD_MARGIN = 0.25  # a few boards do not show the whole range: allow this share of it on each side
MAX_WEIGHT = 4
GLINT_WEIGHT = 0.2  # solder glints, so on relief it takes five times the area to prove a difference


@dataclass(frozen=True, eq=False)
class Span:
    """The lowest and highest values seen: uint8 colour, or float32 height with NaN where nothing was ever seen."""

    low: np.ndarray
    high: np.ndarray

    def widen_on(self, mask: np.ndarray, radius: int) -> None:
        if radius > 0:
            wider = _widened(self, radius)
            cv2.copyTo(wider.low, mask, self.low)
            cv2.copyTo(wider.high, mask, self.high)

    def union(self, other: "Span") -> "Span":
        return Span(np.fmin(self.low, other.low), np.fmax(self.high, other.high))


@dataclass(frozen=True)
class Sensor:
    """The limits of one capture's values."""

    margin: float  # what its noise needs
    ceiling: float = np.inf  # from here up a value may have been clipped, so it is never too low
    turn_deg: float = 0.0  # of the board under the lamps, from the golden's


@dataclass(frozen=True)
class Outliers:
    """Pixels outside an envelope, and how much each counts: 1 just outside, up to MAX_WEIGHT far outside."""

    xy: np.ndarray
    weights: np.ndarray  # (n, 3): against the tight bounds, against the loose ones, and as a hint

    @staticmethod
    def joined(parts: list["Outliers"]) -> "Outliers":
        parts = [Outliers(np.zeros((0, 2), np.int32), np.zeros((0, 3), np.float32)), *parts]
        return Outliers(np.concatenate([p.xy for p in parts]), np.concatenate([p.weights for p in parts]))

    def moved(self, x: int, y: int) -> "Outliers":
        return Outliers(self.xy + np.array([x, y], np.int32), self.weights)

    def outside(self, box: IntBox) -> "Outliers":
        return self.where(~self.are_in(box))

    def within(self, box: IntBox) -> "Outliers":
        return self.where(self.are_in(box))

    def are_in(self, box: IntBox) -> np.ndarray:
        return np.asarray(((self.xy >= box[:2]) & (self.xy < box[2:])).all(1))

    def where(self, keep: np.ndarray) -> "Outliers":
        return Outliers(self.xy[keep], self.weights[keep])


class Envelope:
    """Bounds on every pixel.

    The tight bounds forgive a pixel of misplacement. The loose ones forgive as much as a part or an etched edge may
    ordinarily move; what leaves them cannot be explained by that.
    """

    def __init__(self, span: Span, margin: float, relief: Relief | None = None) -> None:
        self.margin = margin
        self._relief = relief
        is_color = span.low.dtype == np.uint8
        self._tight = _color_bounds(span, margin) if is_color else _height_bounds(span, margin)
        self._loose = _widened(self._tight, 2 if is_color else 1)
        if relief:
            self._tight.widen_on(relief.mask, relief.tight_px - 1)
            self._loose.widen_on(relief.mask, relief.loose_px - 3)

    def outliers(self, values: np.ndarray, box: IntBox, judged: np.ndarray, sensor: Sensor) -> Outliers:
        """Those of `values`, which cover `box`, where the mask `judged` is set."""
        margin = max(sensor.margin, self.margin)
        within = cv2.inRange(values, crop(self._tight.low, box), crop(self._tight.high, box))
        local_xy = points_of(cv2.subtract(judged, within, dst=within))
        if not len(local_xy):
            return Outliers.joined([])
        xy = local_xy + np.array(box[:2], np.int32)
        picked = pick(values, local_xy).astype(np.float32)
        unclipped = np.where(picked < sensor.ceiling, picked, np.float32(np.inf))
        ratios = np.ones((2, 1, 1), np.float32)
        if self._relief:
            on_relief = pick(self._relief.mask, xy)
            ratios = np.where(on_relief, self._relief.shading_ratios(sensor.turn_deg)[:, None, None], ratios)
        excess = np.column_stack(
            [
                np.maximum(pick(bounds.low, xy) - unclipped * ratio, picked / ratio - pick(bounds.high, xy)).max(0)
                for bounds, ratio in zip((self._tight, self._loose), ratios, strict=True)
            ]
        )
        excess -= margin - self.margin
        weights = np.zeros((len(xy), 3), np.float32)
        weights[:, :2] = np.minimum(1 + excess / margin, MAX_WEIGHT) * (excess > 0)
        if self._relief:
            weights[:, 1] *= np.where(on_relief[0], np.float32(GLINT_WEIGHT), np.float32(1))
        return Outliers(xy, weights).where(weights[:, 0] > 0)


def points_of(mask: np.ndarray) -> np.ndarray:
    found = cv2.findNonZero(mask)
    return np.zeros((0, 2), np.int32) if found is None else found.reshape(-1, 2)


def pick(image: np.ndarray, xy: np.ndarray) -> np.ndarray:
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
