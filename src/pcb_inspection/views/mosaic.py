"""Piece the first board's views together, and share the board out between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from ..capture import Capture
from ..errors import InputError
from ..geometry import (
    corners,
    grow,
    map_boxes,
    map_points,
    resizing,
    sample,
    scaling,
    sizes,
    square,
    translation,
    turning,
)
from ..geometry.pyramid import Pyramid, to_grey
from ..register.golden import Golden
from ..register.height import golden_heights
from ..register.intake import checked_depth
from ..teaching.belt import find_board

LONGEST_PX = 2400
SEARCH_MM = 1.0  # a view may lie this far from its stated place
SHARED_MM = 0.6  # each view is inspected this far into its neighbour's part
RIM_MM = 0.3


@dataclass(frozen=True, eq=False)
class Mosaic:
    """The board, upright and filling the picture."""

    picture: np.ndarray
    depth_m: np.ndarray | None
    board: np.ndarray  # a mask
    mm_per_px: float
    picture_from_views: list[np.ndarray]
    has_edge: bool  # whether a belt was found all round

    def golden(self, box_xyxy: np.ndarray) -> Golden:
        """The picture with only the board within this box, to find a design in."""
        region = np.zeros_like(self.board)
        x1, y1, x2, y2 = box_xyxy.round().astype(int).clip(0)
        region[y1:y2, x1:x2] = self.board[y1:y2, x1:x2]
        heights = None if self.depth_m is None else golden_heights(self.depth_m, region)
        if heights:
            heights.mm[region == 0] = 0
        golden = Golden(self.picture, region, False, heights, 0.0)
        return Golden(self.picture, cv2.resize(region, golden.pyramid[golden.level].shape[1::-1]), False, heights, 0.0)

    def regions(self, shapes: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
        """For each view, a mask over its image of what it must inspect. Raises InputError if the views leave a gap."""
        owners = _owners(self.picture_from_views, shapes, self.board.shape)
        regions = []
        for index, (transform, shape) in enumerate(zip(self.picture_from_views, shapes, strict=True)):
            share = cv2.dilate((owners == index).view(np.uint8), square(round(SHARED_MM / self.mm_per_px))) * self.board
            frame = grow(np.array([0, 0, *shape[1::-1]]), -RIM_MM / self.mm_per_px / np.hypot(*transform[0, :2]))
            seen = cv2.fillPoly(np.zeros_like(share), [map_points(transform, corners(frame)).astype(np.int32)], 255)
            if len(shapes) > 1 and self.has_edge and cv2.subtract(share, seen).any():
                raise InputError(
                    f"view {index + 1} leaves a gap to its neighbours; let the views overlap by 3 mm or more"
                )
            size = (shape[1] // 2, shape[0] // 2)
            regions.append(sample(share & seen, transform @ resizing(size[::-1], shape), size, outside=0))
            if regions[-1].mean() < 0.03 * 255:
                raise InputError(f"view {index + 1} shows next to nothing that the others do not; leave it out")
        if not self.has_edge and (owners[self.board > 0] < 0).mean() > 0.02:
            raise InputError("the views leave gaps between them; let them overlap by 3 mm or more")
        return regions


def piece_together(captures: Sequence[Capture], centers_mm: np.ndarray, mm_per_px: float) -> Mosaic:
    """`centers_mm` is where the camera stood for each, with x to the right and y down the image."""
    pyramids, shapes = [Pyramid(c.color) for c in captures], [capture.color.shape for capture in captures]
    step_mm = max(mm_per_px, (np.ptp(centers_mm, axis=0).max() + max(shapes[0]) * mm_per_px) / LONGEST_PX)
    places = [
        translation(*(center / step_mm)) @ scaling(mm_per_px / step_mm) @ translation(*-np.divide(shape[1::-1], 2))
        for center, shape in zip(centers_mm, shapes, strict=True)
    ]
    places = _refined(places, pyramids, round(SEARCH_MM / step_mm))
    frames = np.array(
        [map_boxes(place, np.array([0, 0, *shape[1::-1]])) for place, shape in zip(places, shapes, strict=True)]
    )
    places = [translation(*-frames[:, :2].min(0)) @ place for place in places]
    size = tuple((frames[:, 2:].max(0) - frames[:, :2].min(0)).astype(int).tolist())
    picture, depth_m = _painted(captures, pyramids, places, size)
    board = find_board(Pyramid(picture), depth_m, size)
    if board is None:
        return Mosaic(picture, depth_m, np.full(size[::-1], 255, np.uint8), step_mm, places, False)

    outline = cv2.boxPoints(cv2.minAreaRect(cv2.findNonZero(board))) @ [1, 1j]
    across = max(outline - np.roll(outline, 1), key=lambda side: side.real / abs(side))
    turned = outline * (turn := abs(across) / across)
    upright = translation(-turned.real.min(), -turned.imag.min()) @ turning(turn)
    size = (round(np.ptp(turned.real)) + 1, round(np.ptp(turned.imag)) + 1)
    places = [upright @ place for place in places]
    return Mosaic(
        *_painted(captures, pyramids, places, size),
        sample(board, np.linalg.inv(upright), size, cv2.INTER_NEAREST, 0),
        step_mm,
        places,
        True,
    )


def _refined(places: list[np.ndarray], pyramids: list[Pyramid], reach: int) -> list[np.ndarray]:
    """By what neighbours both show, in one least-squares fit that leans a little on the stated places."""
    count = len(places)
    frames = [
        map_boxes(place, np.array([0, 0, *pyramid[0].shape[1::-1]]))
        for place, pyramid in zip(places, pyramids, strict=True)
    ]
    rows, shifts = list(0.01 * np.eye(count)), [np.zeros(2)] * count
    for a, b in combinations(range(count), 2):
        shared = np.concatenate([np.maximum(frames[a], frames[b])[:2], np.minimum(frames[a], frames[b])[2:]])
        if sizes(shared).min() > 2 * reach + 8 and sizes(shared).max() > 10 * reach:
            size = tuple(sizes(shared).astype(int).tolist())
            first, second = (
                to_grey(pyramids[i].sample(np.linalg.inv(places[i]) @ translation(*shared[:2]), size)) for i in (a, b)
            )
            scores = cv2.matchTemplate(first, second[reach:-reach, reach:-reach], cv2.TM_CCOEFF_NORMED)
            _, score, _, peak = cv2.minMaxLoc(scores)
            if score > 0.7 and (scores > score - 0.01).sum() < reach:  # a bare edge would fit all along itself
                rows.append(np.eye(count)[b] - np.eye(count)[a])
                shifts.append(np.subtract(peak, reach))
    fitted = np.linalg.lstsq(np.array(rows), np.array(shifts), rcond=None)[0]
    return [translation(*shift) @ place for shift, place in zip(fitted, places, strict=True)]


def _owners(places: Sequence[np.ndarray], shapes: Sequence[tuple[int, ...]], shape: tuple[int, ...]) -> np.ndarray:
    """For each pixel, the view whose frame's edge is furthest from it; -1 where none shows it."""
    owners, best = np.full(shape[:2], -1, np.int8), np.zeros(shape[:2], np.float32)
    ramp = np.minimum(np.arange(64), np.arange(64)[::-1]).astype(np.float32) + 0.5
    for index, (place, own) in enumerate(zip(places, shapes, strict=True)):
        inwards = sample(
            np.outer(ramp, ramp), resizing(own, (64, 64)) @ np.linalg.inv(place), (shape[1], shape[0]), outside=0
        )
        owners[inwards > best] = index
        best = np.maximum(best, inwards)
    return owners


def _painted(
    captures: Sequence[Capture], pyramids: list[Pyramid], places: list[np.ndarray], size: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray | None]:
    owners = _owners(places, [capture.color.shape for capture in captures], size[::-1])
    picture = np.zeros((*size[::-1], *captures[0].color.shape[2:]), np.uint8)
    depth_m = None if captures[0].depth_m is None else np.full(size[::-1], np.nan, np.float32)
    for index, (capture, pyramid, place) in enumerate(zip(captures, pyramids, places, strict=True)):
        own, view_from_picture = (owners == index).view(np.uint8), np.linalg.inv(place)
        cv2.copyTo(pyramid.sample(view_from_picture, (size[0], size[1])), own, picture)
        if depth_m is not None:
            view_m = checked_depth(capture.depth_m)
            grid = resizing(capture.color.shape, view_m.shape) @ view_from_picture
            cv2.copyTo(sample(view_m, grid, (size[0], size[1]), cv2.INTER_NEAREST), own, depth_m)
    return picture, depth_m
