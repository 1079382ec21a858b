"""Tell the board from the belt in a golden image."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..geometry import square
from ..geometry.fitting import quadratic_terms, robust_fit, robust_sigma
from ..geometry.pyramid import Pyramid, level_within

SEARCH_PIXELS = 500_000
BOARD_THICKNESS_M = 0.0003  # the least that lifts a board off its belt


def find_board(golden: Pyramid, depth_m: np.ndarray | None, size_wh: tuple[int, int]) -> np.ndarray | None:
    """A mask of the board at `size_wh`, or None if no belt surrounds it.

    What is left out is never inspected, so the evidence must be plain: one solid object, clear of the frame's edge,
    with next to nothing else round it.
    """
    image = golden[level_within(golden[0].shape, SEARCH_PIXELS)]
    for foreground in _foregrounds(image, depth_m):
        board = _single_object(foreground.astype(np.uint8))
        if board is not None:
            return cv2.compare(cv2.resize(board, size_wh, interpolation=cv2.INTER_LINEAR), 100, cv2.CMP_GT)
    return None


def _foregrounds(image: np.ndarray, depth_m: np.ndarray | None) -> Iterator[np.ndarray]:
    """What stands out from the frame's rim, by ever more liberal tests."""
    if depth_m is not None:
        depth_m = cv2.resize(depth_m, image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        belt_m, sigma = _rim_surface(depth_m, 1e-5)
        raised = belt_m - depth_m > max(BOARD_THICKNESS_M, 5 * sigma)
        # Depth is lost beside tall parts and on solder. Such holes belong to the board where it encloses them.
        yield raised | (np.isnan(depth_m) & (cv2.morphologyEx(raised.astype(np.uint8), cv2.MORPH_CLOSE, square(8)) > 0))

    values = np.atleast_3d(cv2.GaussianBlur(image, (3, 3), 0)).astype(np.float32) + 8
    belt = np.dstack([_rim_surface(channel, 1)[0] for channel in values.transpose(2, 0, 1)]).clip(4)
    shade = (values * belt).sum(2) / (belt * belt).sum(2)
    tint = np.linalg.norm(values - shade[..., None] * belt, axis=2)
    rim = _rim(image.shape)
    tinted = tint > max(12, 6 * robust_sigma(tint[rim]))
    yield (tint > np.maximum(0.25 * np.linalg.norm(values, axis=2), 12)) & tinted | (shade < 0.3) | (shade > 1.7)
    yield tinted | (shade < 0.5) | (shade > 1.4)  # shadows are darker than the belt, but of its colour
    yield tinted | (np.abs(shade - 1) > max(0.12, 5 * robust_sigma(shade[rim] - 1)))


def _rim(shape: tuple[int, ...]) -> np.ndarray:
    width = max(2, min(shape[:2]) // 50)
    rim = np.ones(shape[:2], bool)
    rim[width:-width, width:-width] = False
    return rim


def _rim_surface(values: np.ndarray, noise_floor: float) -> tuple[np.ndarray, float]:
    """A smooth surface through the frame's rim, continued inwards, and the rim's scatter round it."""
    places = np.argwhere(_rim(values.shape) & np.isfinite(values))[::7]
    if len(places) < 20:
        return np.full(values.shape, np.nan), 0.0
    terms, known = quadratic_terms(places[:, ::-1], values.shape), values[places[:, 0], places[:, 1]]
    weights = robust_fit(terms, known, np.array([np.median(known), 0, 0, 0, 0, 0]), noise_floor)
    coarse = quadratic_terms(np.indices((32, 32)).T.swapaxes(0, 1), (32, 32)) @ weights
    return cv2.resize(coarse.astype(np.float32), values.shape[::-1]), robust_sigma(known - terms @ weights)


def _single_object(foreground: np.ndarray) -> np.ndarray | None:
    joined = cv2.morphologyEx(foreground, cv2.MORPH_CLOSE, square(2))
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return None
    outline = max(outlines, key=cv2.contourArea)
    board = cv2.drawContours(np.zeros_like(foreground), [outline], -1, 255, cv2.FILLED)
    on_board = board > 0
    area = on_board.sum()
    edge = np.concatenate([on_board[0], on_board[-1], on_board[:, 0], on_board[:, -1]])
    plain = (
        area > 0.02 * board.size
        and edge.mean() < 0.02
        and foreground[on_board].mean() > 0.75
        and foreground[~on_board].sum() < min(0.03 * area, 0.02 * (board.size - area))
        and area > 0.6 * cv2.contourArea(cv2.convexHull(outline))
    )
    return board if plain else None
