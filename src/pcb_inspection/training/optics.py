"""Blur and JPEG, for each side of a pair on its own. What a GPU does faster is in `augment`."""

from dataclasses import replace

import cv2
import numpy as np

from .windows import LabelledWindow, WindowSource


def with_optics(source: WindowSource, share: float) -> WindowSource:
    """`share` of the sides are blurred, and as many are compressed."""

    def degrade(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if rng.random() < share:
            image = cv2.GaussianBlur(image, None, rng.uniform(0.3, 1.2))
        if rng.random() < share:
            _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 98))])
            image = cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED)
        return image

    def draw(rng: np.random.Generator) -> LabelledWindow:
        window = source(rng)
        return replace(window, color=degrade(window.color, rng), golden=degrade(window.golden, rng))

    return draw
