"""Which units of a panel are marked as bad. A mark takes its unit out of the inspection, so it must be proved."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry import (
    crop,
    grow,
    inside,
    map_boxes,
    map_points,
    pixel_box,
    resizing,
    sample,
    sizes,
    square,
    translation,
)
from ..register.golden import RegisteredBoard
from .evidence import Findings
from .units import Unit

MIN_CONTRAST = 45  # grey levels, in the channel that changes most
MIN_COVER = 0.6  # of the mark's box, so that a speck of dirt is no mark
REACH_MM = 6.0  # a blot that reaches further from the box is no mark
SAME_SHARE = 0.3  # of the contrast: colours that differ by less count as the same
RIM_MM = 0.12, 0.3  # between these distances from a blot, the board must look as taught,
MIN_CLEAN_RIM = 0.75  # over this share of the way round
MAX_THICKNESS_MM = 0.2  # a label is thinner, and the smallest part thicker


class BadMarkCheck:
    """A mark is a flat blot of one colour with a sharp edge, as ink or a sticker is.

    A burn or a sheen fades towards its rim, a loose part has ends and height, and a broken corner shows the belt.
    """

    stage = "screen"

    def __init__(self, units: Sequence[Unit]) -> None:
        self._units = [unit for unit in units if unit.mark_xyxy]

    def __call__(self, board: RegisteredBoard, earlier: Findings) -> Findings:
        return Findings(
            marked_units=[unit.number for unit in self._units if _is_marked(board, np.array(unit.mark_xyxy))]
        )


def _is_marked(board: RegisteredBoard, mark_xyxy: np.ndarray) -> bool:
    golden, ends_xy = board.golden, mark_xyxy.reshape(2, 2)
    in_capture = inside(map_points(board.image_from_golden, ends_xy), board.pyramid[0].shape)
    if not (board.mm_per_px and inside(ends_xy, golden.image.shape).all() and in_capture.all()):
        return False
    mark = pixel_box(mark_xyxy, golden.image.shape)
    pixels = np.atleast_3d(board.pixels(mark))
    contrasts = _differences(pixels, crop(golden.image, mark))
    changed = contrasts > MIN_CONTRAST
    if changed.mean() < MIN_COVER or not _is_flat(board, mark_xyxy):
        return False
    ink, same = np.median(pixels[changed], axis=0), SAME_SHARE * np.median(contrasts[changed])
    return not _is_scorched(ink) and _is_blot(board, mark_xyxy, ink, same, board.mm_per_px)


def _is_blot(board: RegisteredBoard, mark_xyxy: np.ndarray, ink: np.ndarray, same: float, mm_per_px: float) -> bool:
    golden = board.golden
    area = pixel_box(grow(mark_xyxy, REACH_MM / mm_per_px), golden.image.shape)
    seen = cv2.blur(board.pixels(area), (3, 3))
    unchanged = _differences(seen, cv2.blur(crop(golden.image, area), (3, 3))) < same
    inked = _differences(seen, ink[None, None]) < same
    _, blots = cv2.connectedComponents((inked & ~unchanged).view(np.uint8))
    in_box = crop(blots, pixel_box(mark_xyxy - area[:2] * 2, blots.shape))
    blot = blots == np.bincount(in_box[in_box > 0], minlength=2)[1:].argmax() + 1
    if blot.sum() < MIN_COVER * in_box.size or np.count_nonzero(in_box) < MIN_COVER * in_box.size:
        return False
    near, far = (
        cv2.dilate(blot.view(np.uint8), square(max(least, round(mm / mm_per_px)))) > 0
        for least, mm in zip((2, 4), RIM_MM, strict=True)
    )
    rim = far & ~near
    to_region = resizing(golden.image.shape, golden.region.shape) @ translation(*area[:2])
    on_belt = sample(golden.region, to_region, tuple(sizes(np.array(area)).tolist()), cv2.INTER_NEAREST) == 0
    shows_belt = (rim & on_belt & inked & unchanged).sum() > (1 - MIN_CLEAN_RIM) / 2 * rim.sum()
    ends = max(cv2.boundingRect(blot.view(np.uint8))[2:]) * mm_per_px < 2 * REACH_MM
    return bool(ends and rim.any() and unchanged[rim].mean() >= MIN_CLEAN_RIM and not shows_belt)


def _is_flat(board: RegisteredBoard, mark_xyxy: np.ndarray) -> bool:
    taught = board.golden.heights
    if not (taught and board.heights):
        return True
    box = pixel_box(map_boxes(resizing(board.golden.image.shape, taught.mm.shape), mark_xyxy), taught.mm.shape)
    # Black ink may return no depth, so only a height that was measured counts against it.
    return bool(np.mean(np.abs(crop(board.heights.mm, box) - crop(taught.mm, box)) > MAX_THICKNESS_MM) < 1 - MIN_COVER)


def _is_scorched(bgr: np.ndarray) -> bool:
    """Dark brown."""
    if len(bgr) == 1:
        return False
    hue_deg, saturation, value = cv2.cvtColor(bgr.astype(np.float32)[None, None] / 255, cv2.COLOR_BGR2HSV)[0, 0]
    return bool(10 < hue_deg < 50 and saturation > 0.3 and value < 0.5)


def _differences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.abs(np.atleast_3d(first).astype(np.float32) - np.atleast_3d(second)).max(2)
