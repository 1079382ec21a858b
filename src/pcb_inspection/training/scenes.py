"""The parts of labelled boards that windows are cut from, small enough to keep in memory."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..errors import CaptureError, InputError
from ..models import ModelSpec
from ..result import Reason
from .alignment import AlignedPair, Aligner
from .datasets import Dataset, LabelledPair

SCENE_WINDOWS = 3  # a scene's side, in windows
WHOLE_UP_TO_PIXELS = 1_000_000
SPOTS_PER_PAIR = 64
GOOD_SCENES_PER_PAIR = 2
SPOT_CELL_PX = 8
MAX_READERS = 4
MAX_REFUSED_SHARE = 0.25
UNREADABLE = (Reason.BAD_IMAGE, Reason.BAD_DEPTH, Reason.TOO_LARGE)


@dataclass(frozen=True, eq=False)
class Scene:
    """`spots_xy` are places without a defect that a screen might send on: they differ, or have edges."""

    pair: AlignedPair
    spots_xy: np.ndarray


def load_scenes(dataset: Dataset, spec: ModelSpec, on_pair: Callable[[str | None], object]) -> list[Scene]:
    """Reads and aligns every pair, and calls `on_pair` for each, with the reason if it is left out.

    A board that the inspector would refuse is left out. Raises InputError if many are, or if a file cannot be read.
    """
    align = Aligner(dataset, spec)

    def load(pair: LabelledPair) -> list[Scene] | str:
        try:
            return _scenes_of(align(pair), spec.window_px)
        except InputError as error:
            if isinstance(error, CaptureError) and error.reason in UNREADABLE:
                raise
            return f"{pair.name} is left out: {error}"

    scenes, refusals = [], []
    readers = ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), MAX_READERS))
    try:
        for outcome in readers.map(load, dataset.pairs):
            if isinstance(outcome, str):
                refusals.append(outcome)
            else:
                scenes += outcome
            on_pair(outcome if isinstance(outcome, str) else None)
            if len(refusals) > MAX_REFUSED_SHARE * len(dataset.pairs):
                raise InputError(f"{dataset.name}: too many boards cannot be laid over their golden. {refusals[0]}")
    finally:
        readers.shutdown(cancel_futures=True)
    return scenes


def _scenes_of(pair: AlignedPair, window_px: int) -> list[Scene]:
    spots_xy = _good_spots(pair)
    height, width = pair.color.shape[:2]
    if height * width <= WHOLE_UP_TO_PIXELS:
        return [Scene(pair, spots_xy)]
    side_px = SCENE_WINDOWS * window_px
    places = [((box[:2] + box[2:]) / 2, max(side_px, 3 * (box[2:] - box[:2]).max())) for box in pair.boxes_xyxy]
    places += [(spot, side_px) for spot in spots_xy[:GOOD_SCENES_PER_PAIR]]
    crops = [_crop(pair, center_xy, side) for center_xy, side in places]
    return [Scene(crop, _good_spots(crop)) for crop in crops]


def _crop(pair: AlignedPair, center_xy: np.ndarray, side_px: float) -> AlignedPair:
    """Copies the parts, so that the rest is freed."""
    left, top = np.maximum(center_xy - side_px / 2, 0).astype(int)
    area = np.s_[top : top + int(side_px), left : left + int(side_px)]
    color = pair.color[area].copy()
    boxes = pair.boxes_xyxy - np.array([left, top, left, top], np.float32)
    centers = (boxes[:, :2] + boxes[:, 2:]) / 2
    inside = ((centers >= 0) & (centers < color.shape[1::-1])).all(1)
    return replace(
        pair,
        color=color,
        golden=pair.golden[area] if pair.golden_is_shared else pair.golden[area].copy(),
        height_mm=None if pair.height_mm is None else pair.height_mm[area].copy(),
        golden_height_mm=None if pair.golden_height_mm is None else pair.golden_height_mm[area].copy(),
        boxes_xyxy=boxes[inside],
        labels=tuple(label for label, kept in zip(pair.labels, inside, strict=True) if kept),
    )


def _good_spots(pair: AlignedPair) -> np.ndarray:
    def by_cell(image: np.ndarray) -> np.ndarray:
        cells = cv2.resize(image, None, fx=1 / SPOT_CELL_PX, fy=1 / SPOT_CELL_PX, interpolation=cv2.INTER_AREA)
        return cells.reshape(*cells.shape[:2], -1).mean(2, dtype=np.float32)

    edges = np.abs(cv2.Laplacian(by_cell(pair.golden), cv2.CV_32F))
    weights = by_cell(cv2.absdiff(pair.color, pair.golden)).astype(float) ** 2 + edges / 4 + 0.1
    for left, top, right, bottom in np.maximum(pair.boxes_xyxy // SPOT_CELL_PX, 0).astype(int):
        weights[top : bottom + 1, left : right + 1] = 1e-6
    cells = np.random.default_rng(0).choice(weights.size, SPOTS_PER_PAIR, p=weights.ravel() / weights.sum())
    rows, columns = np.unravel_index(cells, weights.shape)
    return (np.stack([columns, rows], 1) + 0.5) * SPOT_CELL_PX
