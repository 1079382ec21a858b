"""Small registered pictures of a board: what the appearance model learns from and scores."""

import cv2
import numpy as np

from ..geometry import centers, grow, resizing, sample, scaling, sizes, square, translation
from ..golden import Golden, View

MAX_PIXELS = 1_000_000
MARGIN_SHARE = 0.035  # of the board's length: room for a bent pin


class Framing:
    """The board and a margin round it."""

    def __init__(self, golden: Golden) -> None:
        self._golden = golden
        self._margin_px = MARGIN_SHARE * sizes(golden.box_xyxy).max()
        self._box = grow(golden.box_xyxy, self._margin_px).round().clip(0, golden.image.shape[1::-1] * 2)
        self._shrink = max(1.0, float(np.sqrt(sizes(self._box).prod() / MAX_PIXELS)))
        width, height = sizes(self._box) / self._shrink
        self._size_wh = (int(width), int(height))
        self._golden_from_snapshot = translation(*self._box[:2]) @ scaling(self._shrink)

    def take(self, view: View) -> np.ndarray:
        pixels = view.pyramid.sample(view.image_from_golden @ self._golden_from_snapshot, self._size_wh)
        return view.light.matched(pixels, view.light.gains_at(centers(self._box)[None])[0])

    def region(self) -> np.ndarray:
        """The places of a snapshot that lie on the board, or just beside it."""
        to_level = resizing(self._golden.image.shape, self._golden.region.shape)
        board = sample(self._golden.region, to_level @ self._golden_from_snapshot, self._size_wh, cv2.INTER_NEAREST)
        return cv2.dilate(board, square(round(self._margin_px / self._shrink / 2))) > 0

    def on_cells(self, heat_map: np.ndarray, cell_px: float, cells_shape: tuple[int, ...]) -> np.ndarray:
        """A map over a snapshot, on a grid of cells over the golden image."""
        map_from_golden = resizing(self._size_wh[::-1], heat_map.shape) @ np.linalg.inv(self._golden_from_snapshot)
        return sample(heat_map, map_from_golden @ scaling(cell_px), (cells_shape[1], cells_shape[0]), outside=0)
