"""Draw a layout on its golden image, for the engineer to check."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..cad.layout import Layout
from ..geometry import map_points
from ..geometry.pyramid import level_from_full, level_within
from ..register.golden import Golden

_LAND, _MEASURED, _UNMEASURED = (255, 255, 0), (80, 255, 80), (0, 170, 255)


def overlay(golden: Golden, layouts: Sequence[Layout]) -> bytes:
    """A JPEG with lands in cyan. A part is green where it is measured, and orange where it is not."""
    level = level_within(golden.image.shape, 8_000_000)
    image = golden.pyramid[level]
    picture = cv2.convertScaleAbs(image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR), alpha=0.7)
    for layout in layouts:
        picture_from_cad = level_from_full(level) @ layout.transform
        size = max(0.35, 0.028 / (layout.mm_per_px * 2**level))
        for part in layout.parts:
            color = _MEASURED if part.body_xy else _UNMEASURED
            for points, tint in (*((land.corners_xy, _LAND) for land in part.lands), (part.body_xy, color)):
                fixed = np.rint(16 * map_points(picture_from_cad, np.reshape(points, (-1, 2)))).astype(np.int32)
                cv2.polylines(picture, [fixed], True, tint, 1, cv2.LINE_AA, 4)
            x, y = map_points(picture_from_cad, np.array(part.center_xy)).round().astype(int).tolist()
            cv2.drawMarker(picture, (x, y), color, markerSize=round(14 * size))
            for tint, weight in (((0, 0, 0), 3), (color, 1)):
                cv2.putText(
                    picture, part.designator, (x + 4, y - 4), cv2.FONT_HERSHEY_SIMPLEX, size, tint, weight, cv2.LINE_AA
                )
    return cv2.imencode(".jpg", picture)[1].tobytes()
