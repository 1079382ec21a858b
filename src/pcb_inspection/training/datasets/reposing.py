"""Photograph a pair again: a fresh pose, light and noise on each side.

Some sets paint their defects on the very pixels of the golden image, so that plain subtraction solves them.
"""

import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from statistics import NormalDist

import cv2
import numpy as np

from ...capture import Capture
from ...geometry import map_boxes, resizing, sample, translation
from .pairs import Dataset, LabelledPair

MAX_TURN_DEG = 5.0
MAX_SHIFT = 0.01  # of the longer side
MAX_LIGHT_CHANGE = 0.15
NOISE_SIGMA = 3.0  # grey levels
BELT_GREY = 40


def reposed(dataset: Dataset, seed: int = 0) -> Dataset:
    """The set with every pair reposed."""
    return replace(dataset, pairs=[reposed_pair(pair, seed) for pair in dataset.pairs], name=f"{dataset.name}, reposed")


def reposed_pair(pair: LabelledPair, seed: int = 0) -> LabelledPair:
    """The pair on a belt, whole in view, with its boxes carried along. Only `seed` and the pair's name set how."""
    capture_seed, *golden_seeds = ((seed, zlib.crc32(pair.name.encode()), n) for n in range(2 + len(pair.more_goldens)))
    canvas_from_image, canvas_wh = _pose(pair.size_wh, np.random.default_rng(capture_seed))
    golden, *more = (
        partial(_retake, *side) for side in zip((pair.golden, *pair.more_goldens), golden_seeds, strict=True)
    )
    return replace(
        pair,
        golden_key=f"{pair.golden_key} for {pair.name}, seed {seed}",
        boxes_xyxy=map_boxes(canvas_from_image, pair.boxes_xyxy).astype(np.float32),
        size_wh=canvas_wh,
        capture=partial(_retake, pair.capture, capture_seed),
        golden=golden,
        more_goldens=tuple(more),
    )


def _pose(size_wh: tuple[int, int], rng: np.random.Generator) -> tuple[np.ndarray, tuple[int, int]]:
    """A random `canvas_from_image`, and the canvas. That fits every pose, as a fixed camera's field would."""
    size = np.array(size_wh)
    reach = MAX_SHIFT * size.max()
    canvas = np.ceil(size + size[::-1] * np.sin(np.radians(MAX_TURN_DEG)) + 2 * reach).astype(int) + 2
    turn = cv2.getRotationMatrix2D(tuple((size - 1) / 2), rng.uniform(-MAX_TURN_DEG, MAX_TURN_DEG), 1)
    shift = (canvas - size) / 2 + rng.uniform(-reach, reach, 2)
    return translation(*shift) @ np.vstack([turn, [0, 0, 1]]), (int(canvas[0]), int(canvas[1]))


def _retake(read: Callable[[], Capture], seed: tuple[int, ...]) -> Capture:
    capture, rng = read(), np.random.default_rng(seed)
    canvas_from_image, canvas_wh = _pose(capture.color.shape[1::-1], rng)
    color = cv2.warpAffine(capture.color, canvas_from_image[:2], canvas_wh, borderValue=(BELT_GREY,) * 3)
    noise = cv2.LUT(np.frombuffer(rng.bytes(color.size), np.uint8).reshape(color.shape), _noise_levels())
    gain = 1 + rng.uniform(-MAX_LIGHT_CHANGE, MAX_LIGHT_CHANGE)
    color = cv2.addWeighted(color, gain, noise, NOISE_SIGMA / 32, -4 * NOISE_SIGMA, dst=color)
    if capture.depth_m is None:
        return replace(capture, color=color)

    width, height = np.rint(np.divide(canvas_wh, capture.color.shape[1::-1]) * capture.depth_m.shape[::-1]).astype(int)
    old_from_new = (
        resizing(capture.color.shape, capture.depth_m.shape)
        @ np.linalg.inv(canvas_from_image)
        @ resizing((height, width), color.shape)
    )
    depth_m = sample(capture.depth_m, old_from_new, (width, height), cv2.INTER_NEAREST, outside=np.nan)
    return replace(capture, color=color, depth_m=depth_m)


@cache
def _noise_levels() -> np.ndarray:
    """Turns random bytes into a normal distribution, mean 128 and σ 32: ten times faster than drawing from one."""
    return np.rint([NormalDist(128, 32).inv_cdf((level + 0.5) / 256) for level in range(256)]).astype(np.uint8)
