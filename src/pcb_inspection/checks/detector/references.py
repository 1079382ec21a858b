"""Cut windows from a capture, each with its reference: the same place on a good board."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from ...geometry import centers, crop, map_points, resizing, sample, scaling, translation
from ...geometry.pyramid import Pyramid, level_from_full, to_grey
from ...models import ModelSpec, WindowPairs
from ...register.golden import Golden, RegisteredBoard
from ...support.threads import pool
from ..evidence import Move
from ..surface.envelope import Span
from ..surface.tolerances import Range, Tolerances

_UNMOVED = np.eye(3)


class WindowCutter:
    """A reference's colour is the capture's own, held within the range of the good boards.

    So the network is shown no difference that some good board had too, such as a glint on solder.
    """

    def __init__(self, golden: Golden, tolerances: Tolerances, spec: ModelSpec) -> None:
        self._golden = golden
        self._spec = spec
        has_range = (tolerances.boards > 1 or tolerances.variants) and not tolerances.appearance
        colors = _widened(tolerances.look.color.span, [look.color for look in tolerances.variants])
        self._bounds = [Pyramid(colors.low), Pyramid(colors.high)] if has_range else []
        self._heights = None
        if golden.heights:
            others = [look.height for look in tolerances.variants if look.height]
            self._heights = _widened(Span(golden.heights.mm, golden.heights.mm), others)

    def cut(self, board: RegisteredBoard, windows_xyxy: np.ndarray, moves: Sequence[Move] = ()) -> WindowPairs:
        """The windows lie upright in the capture, so that the boxes found in them do too.

        With a move for each window, the whole reference follows that part.
        """
        backs = [np.linalg.inv(move.moved_from_taught) for move in moves] or [_UNMOVED] * len(windows_xyxy)
        gains = board.light.gains_at(map_points(board.golden_from_image, centers(windows_xyxy)))
        windows = pool().map(partial(self._cut_one, board), windows_xyxy, gains, backs)
        return WindowPairs(*map(np.stack, zip(*windows, strict=True)))

    def colors(
        self,
        board: RegisteredBoard,
        image_from_piece: np.ndarray,
        size_wh: tuple[int, int],
        gains: np.ndarray,
        back: np.ndarray = _UNMOVED,
    ) -> tuple[np.ndarray, np.ndarray]:
        """A piece of the capture under the golden's light, and its reference."""
        color = board.light.matched(board.pyramid.sample(image_from_piece, size_wh), gains)
        golden_from_piece = back @ board.golden_from_image @ image_from_piece
        if not self._bounds:
            return color, self._golden.pyramid.sample(golden_from_piece, size_wh)
        low, high = (b.sample(level_from_full(self._golden.level) @ golden_from_piece, size_wh) for b in self._bounds)
        return color, cv2.min(cv2.max(color, low), high)

    def _cut_one(
        self, board: RegisteredBoard, window_xyxy: np.ndarray, gains: np.ndarray, back: np.ndarray
    ) -> list[np.ndarray]:
        golden, spec = self._golden, self._spec
        size = (spec.window_px, spec.window_px)
        image_from_window = translation(*window_xyxy[:2]) @ scaling((window_xyxy[2] - window_xyxy[0]) / spec.window_px)
        colors = self.colors(board, image_from_window, size, gains, back)
        images = [_with_channels(color, spec.color_channels) for color in colors]
        if spec.uses_depth and board.heights and self._heights:
            to_grid = resizing(golden.image.shape, board.heights.mm.shape)
            golden_from_window = board.golden_from_image @ image_from_window
            height = sample(board.heights.mm, to_grid @ golden_from_window, size)
            reference = sample(self._heights.low, to_grid @ back @ golden_from_window, size)
            if self._heights.high is not self._heights.low:
                highest = sample(self._heights.high, to_grid @ back @ golden_from_window, size)
                reference = np.where(np.abs(highest - height) < np.abs(reference - height), highest, reference)
            images += [height, reference]
        return images


def _widened(span: Span, variants: Sequence[Range]) -> Span:
    """So that an accepted variant is no difference either."""
    if variants:
        span = Span(span.low.copy(), span.high.copy())
    for variant in variants:
        low, high = crop(span.low, variant.box), crop(span.high, variant.box)
        low[:], high[:] = np.fmin(low, variant.span.low), np.fmax(high, variant.span.high)
    return span


def _with_channels(image: np.ndarray, channels: int) -> np.ndarray:
    if channels == 1:
        return to_grey(image)[..., None]
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
