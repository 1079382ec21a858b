"""The parts of a golden board, as far as its height shows them."""

import cv2
import numpy as np

from ...geometry import hull, intersections, map_points, resizing, sizes
from ...register.golden import Golden

RAISED_MM = 0.15
MIN_AREA_PX = 12  # of the height grid
MIN_SPAN = 0.7  # of a part's length, for differences to show that it has moved as a whole
DARK_LEVEL = 10.0  # keeps the noise of black parts small on a logarithmic scale
MAX_UNEXPLAINED = 0.6  # of the difference at a shifted part, which also bares its lands


def part_outlines(golden: Golden) -> np.ndarray:
    """The corners (n, 4, 2), in the golden image, of a rectangle round each part with its leads and solder."""
    if not (heights := golden.heights):
        return np.zeros((0, 4, 2))
    raised = cv2.morphologyEx((heights.mm > RAISED_MM).view(np.uint8), cv2.MORPH_CLOSE, None)
    outlines, _ = cv2.findContours(raised, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    golden_from_grid = resizing(heights.mm.shape, golden.image.shape)
    rectangles = [
        cv2.boxPoints(cv2.minAreaRect(map_points(golden_from_grid, outline[:, 0]).astype(np.float32)))
        for outline in outlines
        if cv2.contourArea(outline) >= MIN_AREA_PX
    ]
    return np.array(rectangles, float).reshape(-1, 4, 2)


def whole_part(call_xyxy: np.ndarray, parts_xyxy: np.ndarray, differences_xyxy: np.ndarray) -> np.ndarray:
    """A call on one end of a part that differs from end to end, widened to that part. Any other call as it is.

    The middle of a long part looks the same after a slide, so a window that holds one end shows no more.
    """
    shared = intersections(call_xyxy[None], parts_xyxy)[0]
    if shared.max(initial=0) < 0.5 * sizes(call_xyxy).prod():
        return call_xyxy
    part = parts_xyxy[shared.argmax()]
    if shared.max() > 0.5 * sizes(part).prod():
        return call_xyxy
    on_part = differences_xyxy[intersections(differences_xyxy, part[None])[:, 0] > 0]
    spanned = sizes(hull(np.vstack([call_xyxy, on_part]))) >= MIN_SPAN * sizes(part)
    return hull(np.array([call_xyxy, part])) if spanned.all() else call_xyxy


def is_rearranged(taught: np.ndarray, seen: np.ndarray) -> bool:
    """Whether two pictures of a place differ mostly in where their pixels lie.

    A part that has moved takes its pixels along. One that is missing takes them away.
    """
    before, after = (np.log(image.reshape(len(image) * image.shape[1], -1) + DARK_LEVEL) for image in (taught, seen))
    unexplained = np.abs(np.sort(before, 0) - np.sort(after, 0)).sum()
    return bool(unexplained <= MAX_UNEXPLAINED * np.abs(before - after).sum())
