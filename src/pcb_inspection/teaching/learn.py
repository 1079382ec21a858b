"""Set tolerances and limits by leaving one board out, and set aside a board that differs from the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import cv2
import numpy as np

from ..appearance import Appearance, teach_appearance
from ..geometry import centers
from ..golden import Golden
from ..screen.screen import Screen
from ..screen.snapshots import Framing
from ..screen.spots import find_spots
from ..screen.tolerances import Tolerances
from ..settings import Settings
from .boards import Board, Shelf
from .extremes import Population

# A board is odd when its strongest difference exceeds the default limit, and the typical board's, by these factors.
ODD_SCORE = 1.5
ODD_FACTOR = 3
VARIED_SCORE = 2.5
VARIED_BY_BOARDS = (10, 30), (4.5, VARIED_SCORE)  # a few boards span less, so the next lies further out
TWINS_SCORE = 0.5
VARIED_SPOTS = 8
ENOUGH_VARIED = 15


@dataclass(frozen=True)
class Trial:
    """One board against all the others."""

    number: int
    peaks: np.ndarray
    scores: np.ndarray  # the peaks over their default limits
    spots: int
    worst_xy: np.ndarray

    @property
    def differs_widely(self) -> bool:
        return self.spots >= VARIED_SPOTS and bool(self.scores[:2].max() > 2 * VARIED_SCORE)


def learn(
    golden: Golden, settings: Settings, shelf: Shelf, earlier: Tolerances | None = None
) -> tuple[Tolerances, list[str], bool]:
    """The tolerances, notes for the user, and whether colour varies too much for them. Odd boards leave the shelf."""
    known = earlier.peaks if earlier else np.zeros((0, 4), np.float32)
    notes: list[str] = []
    iridescent = bool(earlier and earlier.iridescent)

    def leave_each_out(iridescent: bool) -> list[Trial]:
        tried: Iterable[Board] = shelf if earlier or len(shelf) > 1 else []
        return [
            _trial(Screen(golden, replace(population.tolerances(board), iridescent=iridescent), settings), board)
            for board in tried
        ]

    while True:
        population = Population(shelf, earlier)
        trials = leave_each_out(iridescent)
        if len(trials) >= 3 and not iridescent and not earlier and _color_score(trials) > 1:
            untinted = leave_each_out(True)
            if iridescent := _color_score(untinted) < min(1, _color_score(trials) / 2):
                trials = untinted
        varied = bool(earlier and earlier.appearance) or _varied(golden, settings, shelf, trials)
        peaks = np.vstack([known, *(trial.peaks for trial in trials)])
        judged = slice(2, 4) if varied else slice(0, 4)
        typical = np.sort(peaks, 0)[(len(peaks) - 1) // 2] if trials else 0
        odd = [t for t in trials if ((t.scores > ODD_SCORE) & (t.peaks > ODD_FACTOR * typical))[judged].any()]
        if not odd or len(peaks) < 3 or (len(odd) >= len(shelf) / 2 and not earlier):
            break
        notes += [f"{_differs(trial)}, so it was left out. If it is good, teach it as a variant" for trial in odd]
        shelf.remove({trial.number for trial in odd})
    worst = max(trials, key=lambda trial: (trial.scores.max(), trial.number), default=None)
    if len(peaks) < 3 and not varied and worst and worst.scores.max() > ODD_SCORE:
        notes.append(f"{_differs(worst)}. Both looks will pass: check that both boards are good")
        peaks = known  # nothing tells a defect from variation here, so it must not loosen the limits elsewhere
    return replace(population.tolerances(), peaks=peaks.astype(np.float32), iridescent=iridescent), notes, varied


def with_appearance(
    tolerances: Tolerances, golden: Golden, shelf: Shelf, older: list[np.ndarray], earlier: Appearance | None = None
) -> tuple[Tolerances, list[str]]:
    """Learn the appearance from the snapshots of `older` boards and the shelf's, and note those that stand out."""
    snapshots = _Decoded([*older, *shelf.snapshots])
    appearance = teach_appearance(snapshots, Framing(golden).region(), earlier.backbone if earlier else None)
    notes = [
        f"teaching board {number} differs from the others ({score:.1f} times the limit), and its look will pass. "
        "If it is not a good board, teach again without it"
        for number, score in zip(shelf.numbers, appearance.teaching_scores[len(older) :], strict=True)
        if score > 1
    ]
    advice = (
        f". Teach {ENOUGH_VARIED} or more: with fewer, subtle defects escape" if len(snapshots) < ENOUGH_VARIED else ""
    )
    notes.append(f"the good boards differ widely from each other, so colour is judged by learnt appearance{advice}")
    return replace(tolerances, appearance=appearance), notes


def _trial(screen: Screen, board: Board) -> Trial:
    differences = screen.compare_aligned(board.color, board.sensor, board.heights)
    spots = find_spots(differences.clarity, differences.cell_px, 3)
    worst_xy = centers(spots.boxes_xyxy[0]) if len(spots) else np.zeros(2)
    return Trial(board.number, differences.peaks, differences.peaks / screen.default_limits, len(spots), worst_xy)


def _color_score(trials: list[Trial]) -> float:
    return float(np.median([trial.scores[:2].max() for trial in trials]))


def _varied(golden: Golden, settings: Settings, shelf: Shelf, trials: list[Trial]) -> bool:
    """Whether good boards differ so much in colour that a new one would leave the range of all of these."""
    if len(trials) < 4:
        return bool(trials) and all(trial.differs_widely for trial in trials)
    score = _color_score(trials)
    if score > TWINS_SCORE:
        return bool(score > np.interp(len(trials), *VARIED_BY_BOARDS))
    # A board photographed twice hides behind its twin when it is left out, but not when set against the first alone.
    first = Screen(golden, Population(islice(shelf, 1)).tolerances(), settings)
    others = islice(shelf, len(shelf) // 2, None, max(1, len(shelf) // 6))
    return bool(np.mean([_trial(first, board).differs_widely for board in others]) > 0.5)


def _differs(trial: Trial) -> str:
    x, y = trial.worst_xy
    return f"teaching board {trial.number} differs from the others at ({x:.0f}, {y:.0f}) of the golden image"


class _Decoded(Sequence[np.ndarray]):
    def __init__(self, snapshots: list[np.ndarray]) -> None:
        self._snapshots = snapshots

    def __len__(self) -> int:
        return len(self._snapshots)

    def __getitem__(self, index: int) -> np.ndarray:  # type: ignore[override]
        return cv2.imdecode(self._snapshots[index], cv2.IMREAD_UNCHANGED)
