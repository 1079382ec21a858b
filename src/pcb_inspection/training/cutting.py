"""Cut windows from scenes, placed and scaled as loosely as the inspector might."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from .alignment import AlignedPair
from .box_convention import BoxConvention
from .scenes import Scene
from .windows import LabelledWindow

DEFECT_SHARE = 0.7
OFF_CENTER_SHARE = 0.4  # of windows on a defect; these may cut it
MISREGISTRATION_PX = 0.7  # standard deviation; one in five windows gets twice that
TURNED_SHARE = 0.3
STRETCH = 0.12  # of each axis on its own, in windows that are resampled anyway
MIN_VISIBLE_SHARE = 0.3


class SceneWindows:
    """A `WindowSource`. `zoom_range` is in scene pixels for each window pixel.

    Where boxes keep a margin round the defect, it stays the same in window pixels at every zoom, and nothing is turned,
    so that boxes stay exact. With `varied` off, windows are centred, unscaled unless too small, and registered as is.
    """

    def __init__(
        self,
        scenes: Sequence[Scene],
        window_px: int,
        convention: BoxConvention,
        zoom_range: tuple[float, float],
        varied: bool,
    ) -> None:
        self._scenes = scenes
        self._defects = [(scene, box) for scene in scenes for box in scene.pair.boxes_xyxy]
        self._size = window_px
        self._convention = convention
        self._log_zoom_range = np.log(zoom_range)
        self._varied = varied

    def __call__(self, rng: np.random.Generator) -> LabelledWindow:
        scene, center_xy, zoom = self._place(rng)
        turned = self._varied and not self._convention.margin_px and rng.random() < TURNED_SHARE
        angle = rng.uniform(-math.pi, math.pi) if turned else 0.0
        linear = zoom * np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        if self._varied and zoom != 1:
            linear *= np.exp(rng.uniform(-STRETCH, STRETCH, 2))
        corner_xy = np.round(center_xy - linear @ np.full(2, self._size / 2))
        slip_xy = np.zeros(2)
        if self._varied:
            corner_xy += rng.uniform(-0.5, 0.5, 2) * rng.integers(2)
            slip_xy = rng.normal(0, MISREGISTRATION_PX * (0, 1, 1, 1, 2)[rng.integers(5)], 2)

        pair = scene.pair
        color, height = (self._cut(image, linear, corner_xy) for image in (pair.color, pair.height_mm))
        golden, golden_height = (
            self._cut(image, linear, corner_xy + slip_xy) for image in (pair.golden, pair.golden_height_mm)
        )
        assert color is not None
        assert golden is not None
        return LabelledWindow(color, golden, height, golden_height, *self._boxes(pair, linear, corner_xy))

    def _place(self, rng: np.random.Generator) -> tuple[Scene, np.ndarray, float]:
        zoom = math.exp(rng.uniform(*self._log_zoom_range)) if self._varied and rng.random() < 0.7 else 1.0
        if self._defects and rng.random() < DEFECT_SHARE:
            scene, box = self._defects[rng.integers(len(self._defects))]
            side_px = (box[2:] - box[:2]).max()
            zoom = max(zoom, side_px / self._size)
            center_xy, reach_px = (box[:2] + box[2:]) / 2, (zoom * self._size - side_px) / 2
            if self._varied and rng.random() < OFF_CENTER_SHARE:
                reach_px = zoom * self._size / 2
        else:
            scene = self._scenes[int(rng.integers(len(self._scenes)))]
            center_xy, reach_px = rng.choice(scene.spots_xy), zoom * self._size / 3
        center_xy = center_xy + rng.uniform(-1, 1, 2) * reach_px * (1 if self._varied else 0.5)
        return scene, np.clip(center_xy, 0, scene.pair.color.shape[1::-1]), zoom

    def _cut(self, image: np.ndarray | None, linear: np.ndarray, corner_xy: np.ndarray) -> np.ndarray | None:
        """A window point p, measured along pixel edges, shows the scene at `corner_xy + linear @ p`."""
        if image is None:
            return None
        samples = min(max(round(math.hypot(*linear[0])), 1), 4)  # for each pixel and axis, against aliasing
        step = linear / samples
        scene_from_sample = np.column_stack([step, corner_xy + step.sum(1) / 2 - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = (self._size * samples,) * 2
        window = cv2.warpAffine(image, scene_from_sample, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return cv2.resize(window, (self._size,) * 2, interpolation=cv2.INTER_AREA) if samples > 1 else window

    def _boxes(self, pair: AlignedPair, linear: np.ndarray, corner_xy: np.ndarray) -> tuple[np.ndarray, list[str]]:
        boxes = pair.boxes_xyxy - self._convention.offset_px
        margin_px = self._convention.margin_px
        inverse = np.linalg.inv(linear)
        centers = ((boxes[:, :2] + boxes[:, 2:]) / 2 - corner_xy) @ inverse.T
        # A turned box is the box round its inscribed ellipse: the one round its corners would be too loose.
        reaches = np.sqrt(np.maximum((boxes[:, 2:] - boxes[:, :2]) / 2 - margin_px, 0.5) ** 2 @ (inverse**2).T)
        visible = (centers + reaches).clip(0, self._size) - (centers - reaches).clip(0, self._size)
        kept = visible.prod(1) >= MIN_VISIBLE_SHARE * (2 * reaches).prod(1)
        boxes = np.hstack([centers - reaches - margin_px, centers + reaches + margin_px]).clip(0, self._size)
        return boxes[kept], [label for label, keep in zip(pair.labels, kept, strict=True) if keep]
