"""The range of a set of boards, and of the set without any one of them."""

from collections.abc import Iterable

import numpy as np

from ..checks.surface.comparers import valid_mask
from ..checks.surface.envelope import Span
from ..checks.surface.tiles import NOISE_SIGMAS
from ..checks.surface.tolerances import Look, Range, Tolerances
from .boards import Board


class _Extremes:
    """The two lowest and the two highest values at each place. NaN counts as no value."""

    def __init__(self) -> None:
        self._outer: Span | None = None
        self._inner: Span | None = None
        self._noise_margins: list[float] = []

    def add(self, span: Span, noise_margin: float) -> None:
        self._noise_margins.append(noise_margin)
        if self._outer is None:
            self._outer = span
            return
        # These propagate NaN, so a place with one value has no runner-up.
        beaten = Span(np.maximum(self._outer.low, span.low), np.minimum(self._outer.high, span.high))
        self._inner = beaten if self._inner is None else self._inner.union(beaten)
        self._outer = self._outer.union(span)

    def range(self, without: np.ndarray | None = None) -> Range | None:
        span = self._outer
        if span is None:
            return None
        if without is not None and self._inner is not None:
            span = Span(_unless(span.low, without, self._inner.low), _unless(span.high, without, self._inner.high))
        return Range((0, 0, span.low.shape[1], span.low.shape[0]), span, float(np.median(self._noise_margins)))


def _unless(extreme: np.ndarray, own: np.ndarray, runner_up: np.ndarray) -> np.ndarray:
    if extreme.dtype == np.uint8:  # arithmetic is several times faster than selecting by an irregular mask
        return extreme + (runner_up - extreme) * (extreme == own)
    return np.where(extreme == own, runner_up, extreme)


class Population:
    """Good boards, on top of those that an earlier recipe was taught from."""

    def __init__(self, boards: Iterable[Board], earlier: Tolerances | None = None) -> None:
        self._color, self._height = _Extremes(), _Extremes()
        self._variants = earlier.variants if earlier else ()
        self._measured = earlier.measured if earlier else None
        self._boards = earlier.boards if earlier else 0
        if earlier:
            self._color.add(earlier.look.color.span, earlier.look.color.noise_margin)
            if earlier.look.height:
                self._height.add(earlier.look.height.span, earlier.look.height.noise_margin)
        for board in boards:
            self._boards += 1
            self._color.add(Span(board.color, board.color), board.sensor.margin)
            if board.heights:
                self._height.add(Span(board.heights.mm, board.heights.mm), NOISE_SIGMAS * board.heights.noise_mm)
                valid = valid_mask(board.heights.mm)
                self._measured = valid if self._measured is None else self._measured & valid

    def tolerances(self, without: Board | None = None) -> Tolerances:
        """With no peaks yet: those come from leaving each board out."""
        color = self._color.range(without.color if without else None)
        height = self._height.range(without.heights.mm if without and without.heights else None)
        assert color is not None
        boards = self._boards - (without is not None)
        return Tolerances(boards, Look(color, height), self._variants, self._measured, np.zeros((0, 4), np.float32))
