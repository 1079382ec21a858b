"""Cut windows from a capture, each with its twin: the same place on a good board."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from .geometry import centers, map_points, resizing, sample, scaling, translation
from .golden import Golden, View
from .models import ModelSpec, WindowPairs
from .pyramid import Pyramid, level_from_full, to_grey
from .screen.tolerances import Tolerances
from .threads import pool

_UNMOVED = np.eye(3)


class Move(NamedTuple):
    """A part that lies off its place, in the golden's pixels."""

    zone_xyxy: np.ndarray
    moved_from_taught: np.ndarray


class Cutter:
    """A twin's colour is the capture's own, held within the range of the good boards.

    So the network is shown no difference that some good board had too, such as a glint on solder.
    """

    def __init__(self, golden: Golden, tolerances: Tolerances, spec: ModelSpec) -> None:
        self._golden = golden
        self._spec = spec
        span = tolerances.look.color.span
        has_range = tolerances.boards > 1 and not tolerances.appearance
        self._bounds = [Pyramid(span.low), Pyramid(span.high)] if has_range else []

    def cut(self, view: View, windows_xyxy: np.ndarray, moves: Sequence[Move] = ()) -> WindowPairs:
        """The windows lie upright in the capture, so that the boxes found in them do too.

        With a move for each window, the whole twin follows that part.
        """
        backs = [np.linalg.inv(move.moved_from_taught) for move in moves] or [_UNMOVED] * len(windows_xyxy)
        gains = view.light.gains_at(map_points(view.golden_from_image, centers(windows_xyxy)))
        windows = pool().map(partial(self._cut_one, view), windows_xyxy, gains, backs)
        return WindowPairs(*map(np.stack, zip(*windows, strict=True)))

    def colors(
        self,
        view: View,
        image_from_piece: np.ndarray,
        size_wh: tuple[int, int],
        gains: np.ndarray,
        back: np.ndarray = _UNMOVED,
    ) -> tuple[np.ndarray, np.ndarray]:
        """A piece of the capture under the golden's light, and its twin."""
        color = view.light.matched(view.pyramid.sample(image_from_piece, size_wh), gains)
        golden_from_piece = back @ view.golden_from_image @ image_from_piece
        if not self._bounds:
            return color, self._golden.pyramid.sample(golden_from_piece, size_wh)
        low, high = (b.sample(level_from_full(self._golden.level) @ golden_from_piece, size_wh) for b in self._bounds)
        return color, cv2.min(cv2.max(color, low), high)

    def _cut_one(self, view: View, window_xyxy: np.ndarray, gains: np.ndarray, back: np.ndarray) -> list[np.ndarray]:
        golden, spec = self._golden, self._spec
        size = (spec.window_px, spec.window_px)
        image_from_window = translation(*window_xyxy[:2]) @ scaling((window_xyxy[2] - window_xyxy[0]) / spec.window_px)
        colors = self.colors(view, image_from_window, size, gains, back)
        images = [_with_channels(color, spec.color_channels) for color in colors]
        if spec.uses_depth and view.heights and golden.heights:
            to_grid = resizing(golden.image.shape, golden.heights.mm.shape)
            golden_from_window = view.golden_from_image @ image_from_window
            images.append(sample(view.heights.mm, to_grid @ golden_from_window, size))
            images.append(sample(golden.heights.mm, to_grid @ back @ golden_from_window, size))
        return images


def _with_channels(image: np.ndarray, channels: int) -> np.ndarray:
    if channels == 1:
        return to_grey(image)[..., None]
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
