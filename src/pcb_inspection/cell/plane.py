"""From pixels to metres in the camera's optical frame: x to the right, y down and z away from the camera."""

import math
from dataclasses import dataclass

import numpy as np

from .inspected import Inspected


@dataclass(frozen=True)
class BoardPlane:
    """The board's surface, taken as square to the optical axis."""

    principal_px: tuple[float, float]  # on pixel edges
    m_per_px: tuple[float, float]
    z_m: float  # 0 if not known

    def locate_m(self, points_px: np.ndarray) -> np.ndarray:
        """x and y (..., 2) of undistorted pixels (..., 2) on the surface."""
        return (points_px - np.array(self.principal_px)) * self.m_per_px


def board_plane(inspected: Inspected) -> BoardPlane | None:
    """From the CameraInfo and the depth, or else from the recipe's scale. None without a board or a scale."""
    result, lens, recipe = inspected.result, inspected.lens, inspected.recipe
    if not (result.pose and inspected.capture and recipe) or result.golden_from_image is None:
        return None
    z_m = result.pose.distance_m
    golden_px_per_px = math.sqrt(abs(np.linalg.det(result.golden_from_image[:2, :2])))
    m_per_px = (recipe.mm_per_px or 0) * golden_px_per_px / 1000
    if lens and (z_m := z_m or lens.fx * m_per_px):
        return BoardPlane((lens.cx + 0.5, lens.cy + 0.5), (z_m / lens.fx, z_m / lens.fy), z_m)
    height, width = inspected.capture.color.shape[:2]
    return BoardPlane((width / 2, height / 2), (m_per_px, m_per_px), z_m or 0.0) if m_per_px else None
