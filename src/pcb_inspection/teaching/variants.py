"""Accept another look of some parts."""

from dataclasses import replace

import cv2
import numpy as np

from ..checks.surface.comparison import Comparison
from ..checks.surface.envelope import Span
from ..checks.surface.snapshots import Framing
from ..checks.surface.spots import find_spots
from ..checks.surface.tiles import NOISE_SIGMAS
from ..checks.surface.tolerances import RIM_PX, Look, Range, Tolerances
from ..geometry import as_boxes, crop, grow, map_boxes, pixel_box, resizing
from ..recipe import View
from ..register.golden import Golden
from ..result import Box
from .boards import Board

REACH_CELLS = 6
APPEARANCE_REACH_CELLS = 2  # of the backbone: a difference shows in the features this far from it


def with_variant(view: View, board: Board, box_xyxy: Box | None) -> Tolerances:
    """Accept this board's look within the box, or else wherever it would fail. Nothing changes elsewhere."""
    golden, tolerances, appearance = view.golden, view.tolerances, view.tolerances.appearance
    boxes = as_boxes([box_xyxy]) if box_xyxy else _failing_places(view, board)
    if appearance and len(boxes):
        cells = Framing(golden).cells_within(boxes, APPEARANCE_REACH_CELLS)
        appearance = appearance.accepting(cv2.imdecode(board.snapshot, cv2.IMREAD_UNCHANGED), cells)
    looks = (_look_at(golden, board, box) for box in boxes)
    return replace(tolerances, variants=(*tolerances.variants, *looks), appearance=appearance)


def _failing_places(view: View, board: Board) -> np.ndarray:
    comparison = Comparison(view.golden, view.tolerances, view.settings)
    scores, cell_px = comparison.of_aligned(board.color, board.sensor, board.heights), comparison.cell_px
    score = scores.either
    if appearance := view.tolerances.appearance:
        heat = appearance.score(cv2.imdecode(board.snapshot, cv2.IMREAD_UNCHANGED))
        score = np.maximum(scores.height, Framing(view.golden).on_cells(heat, cell_px, score.shape))
    return grow(find_spots(score, cell_px, REACH_CELLS).boxes_xyxy, REACH_CELLS / 2 * cell_px)


def _look_at(golden: Golden, board: Board, box_xyxy: np.ndarray) -> Look:
    height = (
        _range(board.heights.mm, golden, box_xyxy, NOISE_SIGMAS * board.heights.noise_mm) if board.heights else None
    )
    return Look(_range(board.color, golden, box_xyxy, board.sensor.margin), height)


def _range(values: np.ndarray, golden: Golden, golden_xyxy: np.ndarray, noise_margin: float) -> Range:
    box = pixel_box(grow(map_boxes(resizing(golden.image.shape, values.shape), golden_xyxy), RIM_PX), values.shape)
    piece = crop(values, box).copy()
    return Range(box, Span(piece, piece), noise_margin)
