"""Where an assembled board is not flat. There parts sit a little off, and shading changes with solder and pose."""

import cv2
import numpy as np

from ..geometry import square
from ..golden import Golden
from ..pyramid import to_grey

MIN_STEP_MM = 0.06  # across three depth pixels
PART_MM = 0.15
MIN_EDGE = 45  # grey levels across three pixels
REACH_MM = 0.1
BRIGHTNESS_RATIO = 1.35  # by which shading may change on relief
TURNED_BRIGHTNESS_RATIO = 2.4  # the same, once the lamps shine from another side of the board
TURNED_DEG = 60


def relief_mask(golden: Golden, level_mm_per_px: float) -> np.ndarray:
    """A uint8 mask at the screening level: parts, slopes and strong edges. Without depth, all that is near an edge."""
    reach_px = max(2, round(REACH_MM / level_mm_per_px))
    steepness = cv2.morphologyEx(to_grey(golden.pyramid[golden.level]), cv2.MORPH_GRADIENT, None)
    edges = cv2.compare(steepness, MIN_EDGE, cv2.CMP_GT)
    if golden.heights is None:
        return cv2.dilate(edges, square(2 * reach_px))
    heights = cv2.medianBlur(np.nan_to_num(golden.heights.mm, nan=2 * PART_MM), 3)
    steps = cv2.morphologyEx(heights, cv2.MORPH_GRADIENT, None) > max(MIN_STEP_MM, 4 * golden.heights.noise_mm)
    raised = (steps | (np.abs(heights) > PART_MM)) * np.uint8(255)
    raised = cv2.resize(raised, golden.region.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return cv2.dilate(raised, square(reach_px)) | cv2.dilate(edges, None)


def shading_ratio(image_from_golden: np.ndarray) -> float:
    turn_deg = abs(np.degrees(np.arctan2(image_from_golden[1, 0], image_from_golden[0, 0])))
    return float(np.interp(turn_deg, [0, TURNED_DEG], [BRIGHTNESS_RATIO, TURNED_BRIGHTNESS_RATIO]))
