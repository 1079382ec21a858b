"""Where an assembled board is not flat. There parts sit a little off, and shading changes with solder and pose."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...geometry import square
from ...geometry.pyramid import to_grey
from ...register.golden import Golden

MIN_STEP_MM = 0.06  # across three depth pixels
PART_MM = 0.15
MIN_EDGE = 45  # grey levels across three pixels
REACH_MM = 0.1
PLACEMENT_MM = 0.055  # how far a part may ordinarily sit from where the golden's does
SHADING = 0.35  # the share by which brightness may change on relief
TURNED_RATIO = 1.9  # a further factor, once the lamps shine from another side of the board
SAME_SIDE_DEG = 8
TURNED_DEG = 60


@dataclass(frozen=True, eq=False)
class Relief:
    """What is forgiven on `mask`. The more good boards there are, the more of it their own range covers."""

    mask: np.ndarray
    level_mm_per_px: float
    boards: int

    @property
    def tight_px(self) -> int:
        return int(np.clip(round(PLACEMENT_MM / self.level_mm_per_px / np.sqrt(self.boards)), 1, 3))

    @property
    def loose_px(self) -> int:
        return int(np.clip(round(2 * PLACEMENT_MM / self.level_mm_per_px), 3, 6))

    def shading_ratios(self, turn_deg: float) -> np.ndarray:
        """By how much brightness may pass the tight and the loose bounds."""
        turned = np.interp(abs(turn_deg), [SAME_SIDE_DEG, TURNED_DEG], [1, TURNED_RATIO])
        return np.array([1 + SHADING / self.boards, 1 + SHADING], np.float32) * np.float32(turned)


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
