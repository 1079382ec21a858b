"""More variety from two-level scans of bare boards, in which copper is black."""

from dataclasses import replace

import cv2
import numpy as np

from .windows import LabelledWindow, WindowSource

# Swapping copper and substrate turns each defect into its opposite.
OPPOSITES = {"open": "short", "mouse_bite": "spur", "pin_hole": "spurious_copper"}
OPPOSITES |= {opposite: label for label, opposite in OPPOSITES.items()}
INVERTED_SHARE = 0.25
ETCHED_SHARE = 0.15


def with_etching(source: WindowSource, labels: tuple[str, ...]) -> WindowSource:
    """Varies the golden's line width, thresholds resampled edges again, and swaps copper and substrate."""
    invertible = all(OPPOSITES.get(label) in labels for label in labels)

    def draw(rng: np.random.Generator) -> LabelledWindow:
        window = source(rng)
        color, golden, names = window.color, window.golden, window.labels
        if rng.random() < ETCHED_SHARE:
            golden = _threshold(cv2.GaussianBlur(golden, (5, 5), 1.0), rng.uniform(50, 205))
        elif rng.random() < 0.3:
            golden = _threshold(golden, 127)
        if rng.random() < 0.8:
            color = _threshold(color, 127)
        if invertible and rng.random() < INVERTED_SHARE:
            color, golden, names = ~color, ~golden, [OPPOSITES[name] for name in names]
        return replace(window, color=color, golden=golden, labels=names)

    return draw


def painted(source: WindowSource) -> WindowSource:
    """As a colour camera might see the board: copper lighter than the substrate, under a mask or bare."""

    def draw(rng: np.random.Generator) -> LabelledWindow:
        window = source(rng)
        size = window.color.shape[0]
        hue = rng.uniform(0, 1, 3) ** 2 + 0.03
        hue /= hue.max()
        substrate = hue * rng.uniform(15, 150)
        copper = substrate + rng.uniform(18, 100) * (hue if rng.random() < 0.7 else rng.uniform(0.4, 1, 3))
        relief = rng.normal(0, 0.25, (3, 3)).astype(np.float32) * rng.integers(2)
        relief -= relief.mean()
        blur_px = rng.uniform(0.5, 1.6)
        grain = cv2.resize(rng.normal(1, rng.uniform(0, 0.06), (rng.integers(3, 48),) * 2), (size, size))

        def paint(scan: np.ndarray) -> np.ndarray:
            cover = cv2.GaussianBlur(1 - scan.astype(np.float32) / 255, None, blur_px)
            cover += 2 * cv2.filter2D(cover, -1, relief)
            planes = [(low + cover * (high - low)) * grain for low, high in zip(substrate, copper, strict=True)]
            return np.dstack(planes).clip(0, 255).astype(np.uint8)

        return replace(window, color=paint(window.color), golden=paint(window.golden))

    return draw


def _threshold(image: np.ndarray, level: float) -> np.ndarray:
    return cv2.threshold(image, level, 255, cv2.THRESH_BINARY)[1]
