"""Choose the squares of a capture that the network looks at."""

import numpy as np

from ...geometry import centers, sizes
from ...models import ModelSpec
from ...register.golden import Golden
from ...result import Kind

INNER_SHARE = 0.68  # of a window's side: the rest is context, and room for a box wider than the differing pixels
UNSCALED_SIDE_PX = {"assembled": 1800, "bare": 3200}  # with no scale, a larger image is taken to be a finer one


def window_side_px(golden: Golden, kind: Kind, mm_per_px: float | None, spec: ModelSpec) -> float:
    """The side in the golden image of a window at the model's own scale."""
    if mm_per_px and spec.mm_per_px:
        zoom = max(spec.mm_per_px / mm_per_px, 0.5 / golden.height_zoom)
    else:
        zoom = 1 if golden.bilevel else max(1, max(golden.image.shape[:2]) / UNSCALED_SIDE_PX[kind])
    return spec.window_px * (1 if 0.8 < zoom < 1.25 else zoom)


def squares(middles_xy: np.ndarray, sides_px: float | np.ndarray) -> np.ndarray:
    """Boxes that start on whole pixels, so that a window at the capture's own scale is not resampled."""
    sides = np.broadcast_to(sides_px, len(middles_xy))[:, None]
    first = np.rint(middles_xy - sides / 2)
    return np.hstack([first, first + sides])


def pack(boxes_xyxy: np.ndarray, side_px: float, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Few windows whose inner parts hold the boxes, in their order, and each box's window; -1 past `limit`."""
    inner = INNER_SHARE * side_px
    owners = np.full(len(boxes_xyxy), -1)
    middles: list[tuple[float, float]] = []
    for seed, (x1, y1, x2, y2) in enumerate(boxes_xyxy.tolist()):
        if owners[seed] >= 0:
            continue
        if len(middles) == limit:
            break
        owners[seed] = len(middles)
        spans = (np.maximum(boxes_xyxy[:, 2:], (x2, y2)) - np.minimum(boxes_xyxy[:, :2], (x1, y1))).max(1)
        near = np.flatnonzero((spans <= inner) & (owners < 0))
        for other in near[np.argsort(spans[near], kind="stable")]:
            left, top, right, bottom = boxes_xyxy[other].tolist()
            left, top, right, bottom = min(x1, left), min(y1, top), max(x2, right), max(y2, bottom)
            if max(right - left, bottom - top) <= inner:
                x1, y1, x2, y2 = left, top, right, bottom
                owners[other] = len(middles)
        middles.append(((x1 + x2) / 2, (y1 + y2) / 2))
    return squares(np.array(middles).reshape(-1, 2), side_px), owners


def tile(box_xyxy: np.ndarray, side_px: float) -> tuple[np.ndarray, np.ndarray]:
    """Windows whose inner parts cover a box, and those inner parts."""
    counts = np.ceil(sizes(box_xyxy) / (INNER_SHARE * side_px)).astype(int)
    steps = sizes(box_xyxy) / counts
    middles = box_xyxy[:2] + (np.indices(counts).reshape(2, -1).T + 0.5) * steps
    return squares(middles, side_px), np.hstack([middles - steps / 2, middles + steps / 2])


def around(boxes_xyxy: np.ndarray, least_side_px: float) -> np.ndarray:
    """A window for each box, zoomed out until the box fits its inner part."""
    return squares(centers(boxes_xyxy), np.maximum(sizes(boxes_xyxy).max(1) / INNER_SHARE, least_side_px))
