"""The box of the pixels that make a defect, which is truer than the network's."""

import cv2
import numpy as np

from ...geometry import IntBox, centers, crop, grow, map_points, pixel_box, scaling, sizes, square, translation
from ...models import ModelSpec
from ...register.golden import RegisteredBoard
from .references import WindowCutter

MIN_CONTRAST = 12  # grey levels, for an extent to be measured
SNAP_PX = 1.25
DIRT_EDGE = 0.3  # of its strongest difference: much dirt fades towards its rim
DIRT_PX = 64  # larger dirt is measured on fewer pixels


def copper_extent(box_xyxy: np.ndarray, board: RegisteredBoard, cutter: WindowCutter) -> np.ndarray | None:
    """The largest patch of pixels in this box that differ by over half of the strongest difference."""
    area = pixel_box(box_xyxy, board.pyramid[0].shape)
    if sizes(np.array(area)).min() < 3:
        return None
    difference = _difference(area, 1, board, cutter)
    strongest = int(cv2.blur(difference, (3, 3)).max())
    _, _, stats, _ = cv2.connectedComponentsWithStats((difference > strongest // 2).view(np.uint8))
    if strongest < MIN_CONTRAST or len(stats) < 2:
        return None
    left, top, width, height, _ = stats[1 + stats[1:, cv2.CC_STAT_AREA].argmax()]
    return np.array([left, top, left + width, top + height], float) + area[:2] * 2


def snapped(box_xyxy: np.ndarray, extent_xyxy: np.ndarray, spec: ModelSpec) -> np.ndarray:
    """Each side moves to the extent plus the model's margin, if the network put it nearly there.

    Where the network did not, the defect may go on out of sight, as a spur does into its track.
    """
    sides = grow(extent_xyxy, spec.box_margin_px) + spec.box_offset_px
    return np.where(np.abs(sides - box_xyxy) <= SNAP_PX, sides, box_xyxy) if spec.box_margin_px else box_xyxy


def dirt_extent(
    box_xyxy: np.ndarray, board: RegisteredBoard, cutter: WindowCutter, step_px: float
) -> np.ndarray | None:
    """All that differs and hangs together with this box's strongest difference, such as the whole of a fibre."""
    side_px = sizes(box_xyxy).max()
    step_px = max(step_px, side_px / DIRT_PX)
    area = pixel_box(grow(box_xyxy, side_px + 12 * step_px), board.pyramid[0].shape)
    difference = cv2.GaussianBlur(_difference(area, step_px, board, cutter), (3, 3), 0)
    own = pixel_box((box_xyxy - area[:2] * 2) / step_px, difference.shape)
    strongest = int(crop(difference, own).max(initial=0))
    floor = max(MIN_CONTRAST, 2 * board.noise)
    if strongest < 2 * floor:
        return None
    differs = difference > max(floor, min(DIRT_EDGE * strongest, 2.5 * floor))
    _, patches = cv2.connectedComponents(cv2.dilate(differs.view(np.uint8), square(1)))
    strong = crop(patches, own)[crop(difference, own) > max(floor, strongest / 2)]
    left, top, width, height = cv2.boundingRect((differs & np.isin(patches, strong)).view(np.uint8))
    if min(left, top) == 0 or left + width == differs.shape[1] or top + height == differs.shape[0]:
        return None  # it has run into something else
    return np.array([left, top, left + width, top + height]) * step_px + area[:2] * 2


def _difference(area: IntBox, step_px: float, board: RegisteredBoard, cutter: WindowCutter) -> np.ndarray:
    """In the channel that differs most, for a part of the capture."""
    box = np.array(area)
    width, height = np.maximum(sizes(box) // step_px, 1).astype(int).tolist()
    gains = board.light.gains_at(map_points(board.golden_from_image, centers(box)[None]))[0]
    difference = cv2.absdiff(*cutter.colors(board, translation(*area[:2]) @ scaling(step_px), (width, height), gains))
    if difference.ndim == 2:
        return difference
    return cv2.max(cv2.max(difference[..., 0], difference[..., 1]), difference[..., 2])
