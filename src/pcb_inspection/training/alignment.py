"""Lay a labelled capture and its golden over each other, as the inspector would."""

import threading
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ..checks.detector.windows import window_side_px
from ..geometry import corners, map_points, resizing, sample
from ..models import ModelSpec
from ..register.golden import Golden
from ..teaching.golden_board import golden_from
from .datasets import Dataset, LabelledPair

ALREADY_ALIGNED_PX = 2.0  # training adds as much misregistration anyway, and resampling would blur the golden
GOLDENS_KEPT = 8


@dataclass(frozen=True, eq=False)
class AlignedPair:
    """In the capture's frame, at the model's scale. Height is in mm above the bare board, NaN where invalid."""

    color: np.ndarray
    golden: np.ndarray
    height_mm: np.ndarray | None
    golden_height_mm: np.ndarray | None
    boxes_xyxy: np.ndarray
    labels: tuple[str, ...]
    bilevel: bool = False
    golden_is_shared: bool = False  # with other pairs, so that a view of it costs no memory


class Aligner:
    """Safe to call from several threads. Only `spec`'s window and scale are read."""

    def __init__(self, dataset: Dataset, spec: ModelSpec) -> None:
        readers = {pair.golden_key: pair.golden for pair in dataset.pairs}
        self._locks = {key: threading.Lock() for key in readers}
        self._golden = lru_cache(GOLDENS_KEPT)(lambda key: _prepared(golden_from(readers[key](), dataset.kind)))
        self._dataset = dataset
        self._spec = spec

    def __call__(self, pair: LabelledPair) -> AlignedPair:
        """Raises InputError where the inspector could not teach from the golden, or could not inspect the capture."""
        with self._locks[pair.golden_key]:
            golden = self._golden(pair.golden_key)
        view = golden.register(pair.capture())
        color, reference, shape = view.pyramid[0], golden.image, view.pyramid[0].shape
        zoom = window_side_px(golden, self._dataset.kind, self._dataset.mm_per_px, self._spec) / self._spec.window_px
        size_wh = round(shape[1] / zoom), round(shape[0] / zoom)
        image_from_scene = resizing(size_wh[::-1], shape)
        golden_from_scene = view.golden_from_image @ image_from_scene

        if size_wh != shape[1::-1]:
            color = cv2.resize(color, size_wh, interpolation=cv2.INTER_AREA if zoom > 1 else cv2.INTER_LINEAR)
        frame_xy = corners(np.array([0, 0, *size_wh]))
        drift_px = np.abs(map_points(golden_from_scene, frame_xy) - frame_xy).max()
        if reference.shape != color.shape or drift_px > ALREADY_ALIGNED_PX:
            reference = golden.pyramid.sample(golden_from_scene, size_wh)
        height = golden_height = None
        if golden.heights and view.heights:
            grid_from_scene = resizing(golden.image.shape, golden.heights.mm.shape) @ golden_from_scene
            height, golden_height = (
                sample(side.mm, grid_from_scene, size_wh) for side in (view.heights, golden.heights)
            )
        boxes = (pair.boxes_xyxy * np.tile(np.divide(size_wh, shape[1::-1]), 2)).astype(np.float32)
        return AlignedPair(
            color, reference, height, golden_height, boxes, pair.labels, golden.bilevel, reference is golden.image
        )


def _prepared(golden: Golden) -> Golden:
    golden.prepare()
    return golden
