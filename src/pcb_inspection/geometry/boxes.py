"""Boxes: x1, y1, x2, y2 along pixel edges."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from .transforms import map_points

IntBox = tuple[int, int, int, int]
_TINY = 1e-9


def corners(boxes_xyxy: np.ndarray) -> np.ndarray:
    """The corners (..., 4, 2) of boxes (..., 4), clockwise from the top left."""
    return boxes_xyxy[..., [0, 1, 2, 1, 2, 3, 0, 3]].reshape(*boxes_xyxy.shape[:-1], 4, 2)


def map_boxes(transform: np.ndarray, boxes_xyxy: np.ndarray) -> np.ndarray:
    """The upright boxes round the mapped boxes (..., 4)."""
    mapped = map_points(transform, corners(boxes_xyxy) - 0.5) + 0.5
    return np.concatenate([mapped.min(-2), mapped.max(-2)], -1)


def grow(boxes_xyxy: np.ndarray, margin: float | np.ndarray) -> np.ndarray:
    """Widen boxes on every side, by one margin or by one each."""
    return boxes_xyxy + np.multiply.outer(margin, [-1, -1, 1, 1])


def sizes(boxes_xyxy: np.ndarray) -> np.ndarray:
    return boxes_xyxy[..., 2:] - boxes_xyxy[..., :2]


def centers(boxes_xyxy: np.ndarray) -> np.ndarray:
    return (boxes_xyxy[..., 2:] + boxes_xyxy[..., :2]) / 2


def intersections(first_xyxy: np.ndarray, second_xyxy: np.ndarray) -> np.ndarray:
    """The area (n, m) that each of n boxes shares with each of m."""
    low = np.maximum(first_xyxy[:, None, :2], second_xyxy[None, :, :2])
    high = np.minimum(first_xyxy[:, None, 2:], second_xyxy[None, :, 2:])
    return np.maximum(high - low, 0).prod(-1)


def areas(boxes_xyxy: np.ndarray) -> np.ndarray:
    return sizes(boxes_xyxy).prod(-1)


def shares_within(first_xyxy: np.ndarray, second_xyxy: np.ndarray) -> np.ndarray:
    """The share (n, m) of each of n boxes that lies in each of m."""
    return intersections(first_xyxy, second_xyxy) / areas(first_xyxy)[:, None].clip(_TINY)


def overlaps(first_xyxy: np.ndarray, second_xyxy: np.ndarray) -> np.ndarray:
    """The intersections (n, m) over the smaller box of each pair."""
    return np.maximum(shares_within(first_xyxy, second_xyxy), shares_within(second_xyxy, first_xyxy).T)


def ious(first_xyxy: np.ndarray, second_xyxy: np.ndarray) -> np.ndarray:
    """The intersections (n, m) over the unions."""
    shared = intersections(first_xyxy, second_xyxy)
    return shared / (areas(first_xyxy)[:, None] + areas(second_xyxy) - shared).clip(_TINY)


def as_boxes(boxes: Iterable[Sequence[float] | np.ndarray]) -> np.ndarray:
    """An array (n, 4), also of none."""
    return np.array(list(boxes), float).reshape(-1, 4)


def hull(boxes_xyxy: np.ndarray) -> np.ndarray:
    """The box round boxes (n, 4)."""
    return np.concatenate([boxes_xyxy[:, :2].min(0), boxes_xyxy[:, 2:].max(0)])


def pixel_box(box_xyxy: np.ndarray, shape: tuple[int, ...]) -> IntBox:
    """The whole pixels that a box touches, within an image of this shape."""
    x1, y1 = np.clip(np.floor(box_xyxy[:2]), 0, shape[1::-1])
    x2, y2 = np.clip(np.ceil(box_xyxy[2:]), 0, shape[1::-1])
    return int(x1), int(y1), int(x2), int(y2)


def mask_box(mask: np.ndarray) -> IntBox:
    x, y, width, height = cv2.boundingRect(mask)
    return x, y, x + width, y + height


def crop(image: np.ndarray, box: IntBox) -> np.ndarray:
    return image[box[1] : box[3], box[0] : box[2]]
