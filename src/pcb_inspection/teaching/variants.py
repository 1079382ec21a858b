"""Accept another look of some parts."""

import numpy as np

from ..geometry import crop, grow, map_boxes, pixel_box, resizing
from ..golden import Golden
from ..screen.envelope import Span
from ..screen.screen import Screen
from ..screen.spots import find_spots
from ..screen.tiles import NOISE_SIGMAS
from ..screen.tolerances import RIM_PX, Look, Range
from .boards import Board

REACH_CELLS = 6


def variants_of(golden: Golden, screen: Screen, board: Board) -> list[Look]:
    """The board's look wherever it clearly differs from the recipe's range."""
    differences = screen.compare_aligned(board.color, board.sensor, board.heights)
    spots = find_spots(differences.clarity, differences.cell_px, REACH_CELLS)
    return [look_at(golden, board, box) for box in grow(spots.boxes_xyxy, REACH_CELLS / 2 * differences.cell_px)]


def look_at(golden: Golden, board: Board, box_xyxy: np.ndarray) -> Look:
    height = (
        _range(board.heights.mm, golden, box_xyxy, NOISE_SIGMAS * board.heights.noise_mm) if board.heights else None
    )
    return Look(_range(board.color, golden, box_xyxy, board.sensor.margin), height)


def _range(values: np.ndarray, golden: Golden, golden_xyxy: np.ndarray, noise_margin: float) -> Range:
    box = pixel_box(grow(map_boxes(resizing(golden.image.shape, values.shape), golden_xyxy), RIM_PX), values.shape)
    piece = crop(values, box).copy()
    return Range(box, Span(piece, piece), noise_margin)
