"""How far a good board may lie from its closest look-alike, learnt by leaving boards out.

`distances` is always (boards, boards, rows, columns): from the first board's cells to the second board.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

FALSE_CALL_RATE = 0.025
# The largest of many cells follows Gumbel's law. This is its quantile, in standard deviations above its mean.
LIMIT_SIGMAS = (-math.log(-math.log(1 - FALSE_CALL_RATE)) - np.euler_gamma) * math.sqrt(6) / math.pi
ODD_SIGMAS = 3.5
COPY_SHARE = 0.6  # of the usual distance between two boards
SPREAD_FLOOR = 0.2  # of the usual distance, so that a speck on a quiet place is no defect
MIN_USUAL_DISTANCE = 4.0  # whitening puts the usual distance above this, unless the boards are copies

# A few boards say little about scatter, so each estimate starts from what real good boards show.
PRIOR_BOARDS = 3
PRIOR_RELATIVE_SPREAD = 0.12
PRIOR_SCORE, PRIOR_SCORE_SIGMA = 1.6, 0.4


@dataclass(frozen=True)
class Tolerance:
    """A cell's score is its distance above `usual`, over `allowed`. Both are (rows, columns).

    `allowed` is infinite where nothing is judged.
    """

    usual: np.ndarray
    allowed: np.ndarray

    def heat(self, distance: np.ndarray) -> np.ndarray:
        return np.maximum(distance - self.usual, 0) / self.allowed


def fit_tolerance(distances: np.ndarray, judged: np.ndarray) -> tuple[Tolerance, np.ndarray]:
    """A tolerance whose heat is 1 at the limit, and each board's highest heat when it is left out."""
    everyone = np.arange(len(distances))
    boards = _without_copies(distances, judged)
    scores = _left_out_scores(distances, judged, boards, boards)
    scatter = max(PRIOR_SCORE_SIGMA, 1.4826 * np.median(np.abs(scores - np.median(scores))))
    # An odd board would widen both its places and the limit.
    boards = boards[scores <= np.median(scores) + ODD_SIGMAS * scatter]

    scores = _left_out_scores(distances, judged, everyone, boards)
    limit = _limit(scores[boards])
    spread = _spread(distances, judged, boards)
    return Tolerance(spread.usual, spread.allowed * limit), scores / limit


def _without_copies(distances: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """One of each set of near copies. A board that is left out while its copy stays in proves nothing."""
    apart = distances.mean((2, 3), where=judged)
    usual = np.median(apart[~np.eye(len(apart), dtype=bool)])
    kept = [0]
    for board in range(1, len(apart)):
        if apart[board, kept].min() >= COPY_SHARE * usual:
            kept.append(board)
    return np.array(kept if len(kept) > 1 else [0, 1])


def _left_out_scores(distances: np.ndarray, judged: np.ndarray, tried: np.ndarray, boards: np.ndarray) -> np.ndarray:
    """The score of each of `tried` under a tolerance from the others in `boards`."""
    scores = np.full(len(tried), PRIOR_SCORE, np.float32)  # stays where only one other is left: it has no spread
    for index, board in enumerate(tried):
        others = boards[boards != board]
        if len(others) > 1:
            scores[index] = _spread(distances, judged, others).heat(distances[board, others].min(0)).max()
    return scores


def _spread(distances: np.ndarray, judged: np.ndarray, boards: np.ndarray) -> Tolerance:
    closest = np.stack([distances[board, boards[boards != board]].min(0) for board in boards])
    mean = closest.mean(0)
    sigma = _pooled_sigma(closest, PRIOR_RELATIVE_SPREAD * mean)
    floor = SPREAD_FLOOR * max(float(np.median(mean[judged])), MIN_USUAL_DISTANCE)
    # What varies at one cell on these boards may vary at its neighbour on the next.
    neighbours = np.ones((3, 3), np.uint8)
    allowed = cv2.GaussianBlur(cv2.dilate(sigma, neighbours), (0, 0), 1.5) + floor
    allowed[~judged] = np.inf
    return Tolerance(cv2.dilate(mean, neighbours), allowed)


def _limit(scores: np.ndarray) -> float:
    sigma = _pooled_sigma(scores, PRIOR_SCORE_SIGMA) * math.sqrt(1 + 1 / len(scores))  # the mean is uncertain too
    return float(scores.mean() + LIMIT_SIGMAS * sigma)


def _pooled_sigma(samples: np.ndarray, prior_sigma: np.ndarray | float) -> np.ndarray:
    squares = len(samples) * samples.var(0) + PRIOR_BOARDS * prior_sigma**2
    return np.sqrt(squares / (len(samples) - 1 + PRIOR_BOARDS))
