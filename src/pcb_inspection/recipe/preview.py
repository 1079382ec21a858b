"""A picture of what a recipe inspects, for the engineer to check."""

import cv2
import numpy as np

from ..geometry import crop, pixel_box
from ..geometry.pyramid import level_within
from ..register.golden import Golden
from .settings import Settings


def preview(golden: Golden, settings: Settings) -> bytes:
    """A JPEG of the golden image, dimmed on the belt and in the ignored boxes."""
    level = level_within(golden.image.shape, 3_000_000)
    image = golden.pyramid[level]
    judged = cv2.resize(golden.region, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    for box in settings.uninspected_xyxy:
        crop(judged, pixel_box(np.array(box) / 2**level, judged.shape))[:] = 0
    return cv2.imencode(".jpg", cv2.copyTo(image, judged, image // 4), [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
