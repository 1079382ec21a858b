"""Small registered pictures of a board: what the appearance model learns from and scores."""

import cv2
import numpy as np

from ...geometry import (
    centers,
    crop,
    grow,
    map_boxes,
    map_points,
    pixel_box,
    resizing,
    sample,
    scaling,
    sizes,
    square,
    translation,
)
from ...models.backbone import CELL_PX
from ...register.golden import Golden, RegisteredBoard

# A snapshot has half of the capture's resolution, within these bounds. The upper one bounds time and memory.
MIN_PIXELS, MAX_PIXELS = 150_000, 400_000
# Shares of the board's length. Any more of the belt than a leaning part needs brings only its dust and shadows.
MARGIN_SHARE = 0.03
JUDGED_MARGIN_SHARE = 0.008
GAP_SHARE = 0.06  # a narrower notch in the outline may be a clear or black part that was taken for belt


class Framing:
    """The board and a margin round it, in whole cells of the backbone."""

    def __init__(self, golden: Golden) -> None:
        self._golden = golden
        self._length_px = sizes(golden.box_xyxy).max()
        self._box = grow(golden.box_xyxy, MARGIN_SHARE * self._length_px).round().clip(0, golden.image.shape[1::-1] * 2)
        area_px = sizes(self._box).prod()
        self._shrink = max(1.0, float(np.sqrt(area_px / np.clip(area_px / 4, MIN_PIXELS, MAX_PIXELS))))
        width, height = np.ceil(sizes(self._box) / self._shrink / CELL_PX).astype(int) * CELL_PX
        self._size_wh = (int(width), int(height))
        self._golden_from_snapshot = translation(*self._box[:2]) @ scaling(self._shrink)

    def take(self, board: RegisteredBoard) -> np.ndarray:
        # Interpolation blurs by an amount that depends on the pose. At twice the size, that hardly shows.
        width, height = self._size_wh
        image_from_double = board.image_from_golden @ self._golden_from_snapshot @ scaling(0.5)
        double = board.pyramid.sample(image_from_double, (2 * width, 2 * height))
        pixels = cv2.resize(double, self._size_wh, interpolation=cv2.INTER_AREA)
        return board.light.matched(pixels, board.light.gains_at(centers(self._box)[None])[0])

    def region(self) -> np.ndarray:
        """The places of a snapshot that lie on the board, or just beside it."""
        to_level = resizing(self._golden.image.shape, self._golden.region.shape)
        board = sample(self._golden.region, to_level @ self._golden_from_snapshot, self._size_wh, cv2.INTER_NEAREST, 0)
        length_px = self._length_px / self._shrink
        gap = square(round(GAP_SHARE * length_px / 2))
        closed = cv2.morphologyEx(board, cv2.MORPH_CLOSE, gap, borderType=cv2.BORDER_CONSTANT, borderValue=0)
        return cv2.dilate(board | closed, square(round(JUDGED_MARGIN_SHARE * length_px))) > 0

    def cells_within(self, golden_xyxy: np.ndarray, reach_cells: int) -> np.ndarray:
        """A bool mask of the backbone's cells that these boxes (n, 4) touch, and of those within reach of them."""
        cells = np.zeros((self._size_wh[1] // CELL_PX, self._size_wh[0] // CELL_PX), bool)
        for box in grow(map_boxes(np.linalg.inv(self._golden_from_snapshot), golden_xyxy) / CELL_PX, reach_cells):
            crop(cells, pixel_box(box, cells.shape))[:] = True
        return cells

    def in_golden(self, row: int, column: int) -> np.ndarray:
        """The middle of one of the backbone's cells."""
        return map_points(self._golden_from_snapshot, (np.array([column, row]) + 0.5) * CELL_PX)

    def on_cells(self, heat_map: np.ndarray, cell_px: float, cells_shape: tuple[int, ...]) -> np.ndarray:
        """A map over a snapshot, on a grid of cells over the golden image."""
        map_from_golden = resizing(self._size_wh[::-1], heat_map.shape) @ np.linalg.inv(self._golden_from_snapshot)
        return sample(heat_map, map_from_golden @ scaling(cell_px), (cells_shape[1], cells_shape[0]), outside=0)
