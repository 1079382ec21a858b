"""Describe a place as a defect: in both images and in millimetres, from the raw pixels and heights."""

import numpy as np

from ..geometry import centers, crop, map_boxes, map_points, pixel_box, resizing, sizes
from ..register.golden import RegisteredBoard
from ..result import Defect


def defect_in_capture(
    board: RegisteredBoard, label: str, score: float, box_xyxy: np.ndarray, extent_xyxy: np.ndarray | None = None
) -> Defect:
    """Lengths are those of `extent_xyxy`, where the box has a margin round the defect."""
    box_xyxy = box_xyxy.clip(0, board.pyramid[0].shape[1::-1] * 2)
    extent_xyxy = box_xyxy if extent_xyxy is None else extent_xyxy
    golden_xyxy = map_boxes(board.golden_from_image, box_xyxy)
    center_xy = map_points(board.golden_from_image, centers(extent_xyxy) - 0.5) + 0.5
    size_px = sizes(extent_xyxy) * np.sqrt(abs(np.linalg.det(board.golden_from_image[:2, :2])))
    return _defect(board, label, score, box_xyxy, golden_xyxy, center_xy, size_px)


def defect_in_golden(board: RegisteredBoard, label: str, golden_xyxy: np.ndarray) -> Defect:
    """One that a measurement has found."""
    box_xyxy = map_boxes(board.image_from_golden, golden_xyxy)
    return _defect(board, label, 1.0, box_xyxy, golden_xyxy, centers(golden_xyxy), sizes(golden_xyxy))


def _defect(
    board: RegisteredBoard,
    label: str,
    score: float,
    box_xyxy: np.ndarray,
    golden_xyxy: np.ndarray,
    center_xy: np.ndarray,
    size_px: np.ndarray,
) -> Defect:
    scale = board.mm_per_px
    center_mm, size_mm = (tuple((scale * values).tolist()) if scale else None for values in (center_xy, size_px))
    boxes = (tuple(box.astype(float).tolist()) for box in (box_xyxy, golden_xyxy))
    return Defect(
        label, float(score), next(boxes), next(boxes), center_mm, size_mm, _height_change_mm(golden_xyxy, board)
    )


def _height_change_mm(golden_xyxy: np.ndarray, board: RegisteredBoard) -> float | None:
    """The median change of the part of the box that rose or fell most."""
    golden = board.golden
    if golden.heights is None or board.heights is None:
        return None
    grid_shape = golden.heights.mm.shape
    box = pixel_box(map_boxes(resizing(golden.image.shape, grid_shape), golden_xyxy), grid_shape)
    stride = 1 + int(sizes(np.array(box)).min()) // 64
    change = crop(board.heights.mm, box)[::stride, ::stride] - crop(golden.heights.mm, box)[::stride, ::stride]
    change = np.sort(change[np.isfinite(change)])
    if not len(change):
        return None
    peak = max(change[len(change) // 10], change[-1 - len(change) // 10], key=abs)
    strongest = change[change * peak >= peak * peak / 2]
    return float(strongest[len(strongest) // 2])
