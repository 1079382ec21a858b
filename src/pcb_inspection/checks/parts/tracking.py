"""Follow every part's edges at once, to a small fraction of a pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...geometry import as_xy
from ...geometry.pyramid import Pyramid, level_from_full
from ...register.golden import Golden, RegisteredBoard
from .marks import Marks, edge_level

REACH_MM = 0.7
REACH_DEG = 12
MIN_LIKENESS = 0.8
_MOST_SEARCHED = 30
_STEPS = {2: 2, 1: 3, 0: 4}  # by levels above the finest


@dataclass(frozen=True)
class Poses:
    """Each part is the golden's, turned about its centre and then shifted."""

    shifts: np.ndarray  # complex, in the golden's pixels
    turns: np.ndarray  # radians, clockwise in the image
    found: np.ndarray
    turn_errors: np.ndarray  # standard errors

    def moved(self, points: np.ndarray, centers: np.ndarray, which: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        """`points` (m, k) of the parts `which`."""
        arms = points - centers[which, None]
        return (centers + self.shifts)[which, None] + arms * np.exp(1j * self.turns[which, None])


class Tracker:
    def __init__(self, golden: Golden, marks: Marks, mm_per_px: float) -> None:
        self._marks, self._mm_per_px, self._level = marks, mm_per_px, edge_level(mm_per_px)
        self._arms = marks.edges - marks.center[:, None]
        self._terms = {}
        for above in _STEPS:
            level = self._level + above

            def look(step: complex, level: int = level) -> np.ndarray:
                return _greys(golden.pyramid, np.eye(3), marks.edges + step * 2**level, level)

            slopes = ((look(0.5) - look(-0.5)) + 1j * (look(0.5j) - look(-0.5j))) / 2**level
            grey, by_turn = look(0), (slopes.conj() * 1j * self._arms).real
            self._terms[level] = np.stack([grey, np.ones_like(grey), slopes.real, slopes.imag, by_turn], -1)

    def follow(self, board: RegisteredBoard, is_astray: np.ndarray) -> Poses:
        """Parts that do not match where they should be, or that `is_astray` names, are searched for further off."""
        count = len(self._arms)
        shifts, turns = np.zeros(count, complex), np.zeros(count)
        likeness, errors = self._refine(board, np.arange(count), shifts, turns, self._level + 2)
        doubtful = np.flatnonzero(is_astray | (likeness < 0.5 + MIN_LIKENESS / 2))[:_MOST_SEARCHED]
        if len(doubtful):
            other_shifts, other_turns = shifts.copy(), turns.copy()
            for index in doubtful:
                other_shifts[index], other_turns[index] = self._search(board, index)
            other, other_errors = self._refine(board, doubtful, other_shifts, other_turns, self._level + 1)
            better = other > likeness[doubtful]
            chosen = doubtful[better]
            shifts[chosen], turns[chosen] = other_shifts[chosen], other_turns[chosen]
            likeness[chosen], errors[chosen] = other[better], other_errors[better]
        found = (likeness >= MIN_LIKENESS) & (np.abs(shifts) * self._mm_per_px < 1.5 * REACH_MM)
        return Poses(shifts * found, turns * found, found, errors)

    def _refine(
        self, board: RegisteredBoard, which: np.ndarray, shifts: np.ndarray, turns: np.ndarray, coarsest: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Lucas and Kanade's steps, with gain and bias. Changes the poses, and returns likeness and turn errors."""
        for level in range(coarsest, self._level - 1, -1):
            terms = self._terms[level][which]
            weights = np.ones(terms.shape[:2])
            for _ in range(_STEPS[level - self._level]):
                points = (self._marks.center + shifts)[which, None] + self._arms[which] * np.exp(
                    1j * turns[which, None]
                )
                seen = _greys(board.pyramid, board.image_from_golden, points, level)
                weighted = (terms * weights[..., None]).swapaxes(1, 2)
                inverse = np.linalg.inv(weighted @ terms + 1e-3 * np.eye(5))
                fit = inverse @ (weighted @ seen[..., None])
                misses = seen - (terms @ fit)[..., 0]
                sigma = 1.25 * np.abs(misses).mean(1) + 0.1
                weights = 1 / (1 + (misses / (2 * sigma[:, None])) ** 2)  # solder beside a part does not move with it
                gain = np.maximum(fit[:, 0, 0], 0.2)
                step, turn = (fit[:, 2, 0] + 1j * fit[:, 3, 0]) / gain, fit[:, 4, 0] / gain
                shifts[which] -= step * np.minimum(1, 2**level / (np.abs(step) + 1e-9)) * np.exp(1j * turns[which])
                turns[which] -= turn.clip(-0.05, 0.05)
        return _correlation(seen, terms[..., 0]), sigma * np.sqrt(inverse[:, 4, 4]) / gain

    def _search(self, board: RegisteredBoard, index: int) -> tuple[complex, float]:
        level = self._level + 1
        reach = np.arange(-(steps := round(REACH_MM / self._mm_per_px / 2**level / 1.5)), steps + 1) * 1.5 * 2**level
        shifts, turns = (reach + 1j * reach[:, None]).ravel(), np.radians(np.linspace(-REACH_DEG, REACH_DEG, 9))
        arms = self._arms[index, ::6] * np.exp(1j * turns[:, None])
        points = (self._marks.center[index] + shifts[:, None, None] + arms).reshape(-1, arms.shape[1])
        likeness = _correlation(
            _greys(board.pyramid, board.image_from_golden, points, level), self._terms[level][index, ::6, 0]
        )
        shift, turn = divmod(int(likeness.argmax()), len(turns))
        return shifts[shift], turns[turn]


def _greys(pyramid: Pyramid, image_from_golden: np.ndarray, points: np.ndarray, level: int) -> np.ndarray:
    places = cv2.perspectiveTransform(as_xy(points).astype(np.float32), level_from_full(level) @ image_from_golden)
    values = cv2.remap(pyramid[level], places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(
        np.float32
    )
    return cv2.transform(values, np.full((1, 3), 1 / 3)) if values.ndim == 3 else values


def _correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first, second = (values - values.mean(-1, keepdims=True) for values in (first, second))
    return (first * second).sum(-1) / np.sqrt((first**2).sum(-1) * (second**2).sum(-1) + 1e-6)
