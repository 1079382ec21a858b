"""Tell what a part's move explains from what else is wrong with that part, by putting it back and comparing again."""

import cv2
import numpy as np

from ...geometry import (
    IntBox,
    grow,
    map_boxes,
    map_points,
    pixel_box,
    resizing,
    sample,
    sample_at,
    sizes,
    translation,
    within_polygon,
)
from ...geometry.pyramid import level_from_full
from ...register.golden import RegisteredBoard
from ..evidence import Move
from .comparison import Comparison, Differences
from .envelope import Outliers
from .tiles import Tiles

REACH_MM = 0.15  # a part's shadow moves with it, this far out
STRAY_MM = 0.12  # what a part has uncovered may look like anything, but not stand this much higher than the part did


def unexplained_by(
    move: Move, differences: Differences, comparison: Comparison, board: RegisteredBoard, tiles: Tiles
) -> Differences:
    """The differences that remain: those away from the part, and those on it that show wherever it is put."""
    golden, (color_comparer, height_comparer) = board.golden, comparison.taught
    zone = grow(move.zone_xyxy, REACH_MM / comparison.level_mm_per_px * 2**golden.level)
    color, height = differences

    box = comparison.level_box(zone)
    put_back = color_comparer.outliers(tiles.pixels(box, move.moved_from_taught), box, None, tiles.sensor)
    remains, uncovered = _sorted(move, color, put_back, box, level_from_full(golden.level))
    color = color.where(remains & ~uncovered)

    if height_comparer and board.heights and golden.heights:
        to_grid = resizing(golden.image.shape, comparison.grid_shape)
        box = pixel_box(map_boxes(to_grid, zone), comparison.grid_shape)
        grid_from_piece = to_grid @ move.moved_from_taught @ np.linalg.inv(to_grid) @ translation(*box[:2])
        heights_mm = sample(board.heights.mm, grid_from_piece, tuple(sizes(np.array(box)).tolist()), cv2.INTER_NEAREST)
        put_back = height_comparer.outliers(heights_mm, box, board.heights.noise_mm)
        remains, uncovered = _sorted(move, height, put_back, box, to_grid)
        stands_out = sample_at(board.heights.mm, height.xy) > sample_at(golden.heights.mm, height.xy) + STRAY_MM
        height = height.where(remains & (stands_out | ~uncovered))
    return Differences(color, height)


def _sorted(
    move: Move, in_place: Outliers, put_back: Outliers, box: IntBox, to_grid: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each outlier: whether it is one with the part put back too, and whether the part has uncovered its place."""
    remains, uncovered = np.ones(len(in_place.xy), bool), np.zeros(len(in_place.xy), bool)
    near = in_place.are_in(box)
    golden_xy = map_points(np.linalg.inv(to_grid), in_place.xy[near])
    taught_xy = map_points(np.linalg.inv(move.moved_from_taught), golden_xy)
    mask = np.zeros(sizes(np.array(box))[::-1], np.uint8)
    x, y = (put_back.xy[put_back.weights[:, 0] > 0] - box[:2]).T
    mask[y, x] = 1
    remains[near] = sample_at(cv2.dilate(mask, None), map_points(to_grid, taught_xy) - box[:2])
    uncovered[near] = within_polygon(golden_xy, move.outline_xy) & ~within_polygon(taught_xy, move.outline_xy)
    return remains, uncovered
