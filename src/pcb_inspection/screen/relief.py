"""Where an assembled board is not flat. There parts sit a little off, and shading changes with solder and pose."""

import cv2
import numpy as np

from ..geometry import square
from ..golden import Golden
from ..pyramid import to_grey

MIN_STEP_MM = 0.06  # across three depth pixels
MIN_EDGE = 45  # grey levels across three pixels
REACH_MM = 0.1
BRIGHTNESS_RATIO = 1.35  # by which shading may change on relief
TURNED_BRIGHTNESS_RATIO = 2.4  # the same, once the lamps shine from another side of the board
TURNED_DEG = 60


def relief_mask(golden: Golden, level_mm_per_px: float) -> np.ndarray:
    """A uint8 mask at the screening level: from slopes where there is depth, else from strong edges."""
    reach_px = max(2, round(REACH_MM / level_mm_per_px))
    if golden.heights is None:
        edges = cv2.morphologyEx(to_grey(golden.pyramid[golden.level]), cv2.MORPH_GRADIENT, None) > MIN_EDGE
        return cv2.dilate(edges * np.uint8(255), square(2 * reach_px))
    heights = cv2.medianBlur(np.nan_to_num(golden.heights.mm, nan=-9), 3)
    steps = cv2.morphologyEx(heights, cv2.MORPH_GRADIENT, None) > max(MIN_STEP_MM, 4 * golden.heights.noise_mm)
    sloped = (steps | (heights < -8)) * np.uint8(255)
    return cv2.dilate(cv2.resize(sloped, golden.region.shape[::-1], interpolation=cv2.INTER_NEAREST), square(reach_px))


def shading_ratio(image_from_golden: np.ndarray) -> float:
    turn_deg = abs(np.degrees(np.arctan2(image_from_golden[1, 0], image_from_golden[0, 0])))
    return float(np.interp(turn_deg, [0, TURNED_DEG], [BRIGHTNESS_RATIO, TURNED_BRIGHTNESS_RATIO]))
