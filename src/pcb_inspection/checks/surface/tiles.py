"""A capture's colour in the golden's frame and light, made a tile at a time so that each stays in the cache."""

import math
from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np

from ...geometry import IntBox, centers, corners, crop, inside, map_points, translation
from ...geometry.pyramid import full_from_level
from ...register.golden import Golden, RegisteredBoard
from ...register.light import SATURATED
from ...support.threads import pool
from .envelope import Sensor

MAX_TILE_PX = 700
MAX_GAIN_STEP = 0.04  # across a tile, which has one gain
NOISE_SIGMAS = 4
SMOOTHED_NOISE = 0.4  # what a 3×3 Gaussian leaves of it


class Tiles:
    """The board at the screening level. A noisy capture is smoothed, which hides less than a wider margin would."""

    def __init__(self, golden: Golden, board: RegisteredBoard, color_margin: float) -> None:
        self._golden = golden
        self._board = board
        self._image_from_level = board.image_from_golden @ full_from_level(golden.level)
        self._boxes = _tile_boxes(golden, board)
        self._smooth = NOISE_SIGMAS * board.noise > color_margin
        ceiling = (SATURATED - 5) * self._gains(self._boxes).min() + board.light.offset
        margin = NOISE_SIGMAS * board.noise * (SMOOTHED_NOISE if self._smooth else 1)
        self.sensor = Sensor(margin, float(ceiling), board.rotation_deg)

    def pixels(self, box: IntBox, moved_from_taught: np.ndarray | None = None) -> np.ndarray:
        """With a move in the golden's pixels, as if that had been undone."""
        transform = self._image_from_level
        if moved_from_taught is not None:
            transform = self._board.image_from_golden @ moved_from_taught @ full_from_level(self._golden.level)
        return self._pixels(box, self._gains(np.array([box]))[0], transform)

    def map[T](self, work: Callable[[np.ndarray, IntBox, np.ndarray | None], T]) -> list[T]:
        """Call `work(pixels, box, seen)` on every tile, on all cores.

        `seen` masks the pixels that the capture shows; it is None when it shows them all.
        """
        gains = self._gains(self._boxes)
        reach_xy = map_points(self._image_from_level, corners(self._boxes) - 0.5)
        in_view = inside(reach_xy, self._board.pyramid[0].shape, -0.01).min(1)

        def one(index: int) -> T:
            box = tuple(self._boxes[index].tolist())
            return work(
                self._pixels(box, gains[index], self._image_from_level),
                box,
                None if in_view[index] else self._seen(box),
            )

        if len(self._boxes) == 1:
            return [one(0)]
        return list(pool().map(one, range(len(self._boxes))))

    def joined(self) -> np.ndarray:
        """The whole frame, with the golden's own pixels where the capture shows no board."""
        board = self._golden.pyramid[self._golden.level].copy()

        def paste(pixels: np.ndarray, box: IntBox, seen: np.ndarray | None) -> None:
            target = crop(board, box)
            target[:] = cv2.copyTo(pixels, seen, target.copy())

        self.map(paste)
        return board

    def _gains(self, boxes: np.ndarray) -> np.ndarray:
        return self._board.light.gains_at(centers(boxes) * 2**self._golden.level)

    def _pixels(self, box: IntBox, gains: np.ndarray, image_from_level: np.ndarray) -> np.ndarray:
        pixels = self._board.pyramid.sample(image_from_level, (box[2] - box[0], box[3] - box[1]), box[:2])
        return self._board.light.matched(cv2.GaussianBlur(pixels, (3, 3), 0) if self._smooth else pixels, gains)

    def _seen(self, box: IntBox) -> np.ndarray:
        height, width = self._board.pyramid[0].shape[:2]
        tile_from_image = np.linalg.inv(self._image_from_level @ translation(*box[:2]))
        frame = map_points(tile_from_image, corners(np.array([0.5, 0.5, width - 1.5, height - 1.5])))
        mask = np.zeros((box[3] - box[1], box[2] - box[0]), np.uint8)
        return cv2.fillConvexPoly(mask, np.rint(frame).astype(np.int32), 255)


def _tile_boxes(golden: Golden, board: RegisteredBoard) -> np.ndarray:
    x1, y1, x2, y2 = golden.box_xyxy / 2**golden.level
    cx, cy, cxx, cxy, cyy = np.abs(board.light.field) / board.light.gains.mean()
    edges = []
    for first, last, side, slope in (
        (x1, x2, golden.region.shape[1], cx + 2 * cxx + cxy),
        (y1, y2, golden.region.shape[0], cy + 2 * cyy + cxy),
    ):
        for_light = min(2 * slope * (last - first) / side / MAX_GAIN_STEP, 12, (last - first) / 16)
        count = math.ceil(max((last - first) / MAX_TILE_PX, for_light))
        edges.append(list(pairwise(np.linspace(first, last, count + 1).astype(int))))
    return np.array([(left, top, right, bottom) for top, bottom in edges[1] for left, right in edges[0]])
