"""Find the cells at which a teaching board is unlike most others, so that its look there is not learnt."""

from collections.abc import Iterator

import cv2
import numpy as np

from ....geometry import square
from .limits import SPREAD_FLOOR, Tolerance

LEAST_VOTERS = 5  # fewer real boards are all unlike each other
OVER_ORDINARY = 2.2  # times a typical board's strongest dissent; good boards of two real designs reach 2.1
FRINGE = 0.6
REACH_CELLS = 2


def outvoted(
    distances: np.ndarray, judged: np.ndarray, tolerance: Tolerance, scores: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """Each such board with a bool mask of its cells. `scores` are those of the boards when each is left out.

    Leaving one out finds the faintest flaws. The distance to a majority also finds a plain one that a few boards share.
    """
    if len(distances) < LEAST_VOTERS:
        return
    apart = from_majority(distances)
    usual = np.median(apart, axis=0)
    spread = cv2.GaussianBlur(np.median(np.abs(apart - usual), axis=0), (0, 0), 1.5)
    dissents = (apart - cv2.dilate(usual, None)) / (spread + SPREAD_FLOOR * np.median(usual[judged]) + 1e-6) * judged
    limit = OVER_ORDINARY * max(float(np.median(dissents.max((1, 2)))), 1)
    for board, dissent in enumerate(dissents):
        cells = (dissent > FRINGE * limit) & (dissent.max() > limit)
        if scores[board] > 1:
            heat = tolerance.heat(np.delete(distances[board], board, axis=0).min(0))
            cells |= heat >= FRINGE * heat.max()
        if cells.any():
            yield board, cv2.dilate(cells.view(np.uint8), square(REACH_CELLS)) > 0


def from_majority(distances: np.ndarray) -> np.ndarray:
    """The distance (boards, rows, columns) within which over half of the boards lie, itself included."""
    return np.sort(distances, axis=1)[:, len(distances) // 2]
