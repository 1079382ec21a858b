"""Set tolerances and limits by leaving one board out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import cv2
import numpy as np

from ..checks.surface.appearance import Appearance, teach_appearance
from ..checks.surface.comparison import Comparison
from ..checks.surface.snapshots import Framing
from ..checks.surface.spots import find_spots
from ..checks.surface.tolerances import Tolerances
from ..recipe.settings import Settings
from ..register.golden import Golden
from .boards import Board, BoardFile
from .consensus import dissents, mended_golden, notes_on, outvoted_note, overrule, usual_look
from .extremes import Population

VARIED_SCORE = 2.5
VARIED_BY_BOARDS = (10, 30), (4.5, VARIED_SCORE)  # a few boards span less, so the next lies further out
COPIES_SCORE = 0.5
VARIED_SPOTS = 8
ENOUGH_VARIED = 15


@dataclass(frozen=True)
class Trial:
    """One board against all the others."""

    peaks: np.ndarray
    scores: np.ndarray  # the peaks over their default limits
    spots: int

    @property
    def differs_widely(self) -> bool:
        return self.spots >= VARIED_SPOTS and bool(self.scores[:2].max() > 2 * VARIED_SCORE)


def learn(
    golden: Golden, settings: Settings, boards: BoardFile, earlier: Tolerances | None = None
) -> tuple[Golden, Tolerances, list[str], bool]:
    """The golden without its flaws, the tolerances, notes for the user, and whether colour varies too much for them."""
    if not earlier and len(boards) == 1:
        return golden, Population(boards).tolerances(), [], False
    iridescent = bool(earlier and earlier.iridescent)
    trials = _leave_each_out(golden, settings, boards, earlier, iridescent)
    if len(trials) >= 3 and not earlier and _color_score(trials) > 1:
        untinted = _leave_each_out(golden, settings, boards, earlier, True)
        if iridescent := _color_score(untinted) < min(1, _color_score(trials) / 2):
            trials = untinted

    usual = usual_look(boards, earlier)
    found = dissents(
        golden, Comparison(golden, usual, settings, by_tint=not iridescent), boards, earlier.boards if earlier else 0
    )
    # Nothing tells a defect from variation where no look has a majority, so such a place must not loosen the limits.
    unsettled = tuple(tuple(each.box_xyxy.tolist()) for each in found if not each.is_outvoted)
    elsewhere = settings.model_copy(update={"ignore_xyxy": settings.ignore_xyxy + unsettled})
    if found:
        overrule(golden, boards, usual.look, [each for each in found if each.is_outvoted])
        trials = _leave_each_out(golden, elsewhere, boards, earlier, iridescent)
    if varied := bool(earlier and earlier.appearance) or _varied(golden, elsewhere, boards, trials, iridescent):
        found = [each for each in found if each.in_height]
    if not earlier:
        flaws = [each.box_xyxy for each in found if each.is_outvoted and each.number == 1]
        golden = mended_golden(golden, usual.look, flaws)
    peaks = np.vstack([*([earlier.peaks] if earlier else []), *(trial.peaks for trial in trials)]).astype(np.float32)
    return (
        golden,
        replace(Population(boards, earlier).tolerances(), peaks=peaks, iridescent=iridescent),
        notes_on(found),
        varied,
    )


def with_appearance(
    tolerances: Tolerances,
    golden: Golden,
    boards: BoardFile,
    older: list[np.ndarray],
    earlier: Appearance | None = None,
) -> tuple[Tolerances, list[str]]:
    """Learn the appearance from the snapshots of `older` boards and the new ones, and note those that stand out."""
    snapshots = _Decoded([*older, *boards.snapshots])
    framing = Framing(golden)
    appearance = teach_appearance(snapshots, framing.region(), earlier.backbone if earlier else None)
    notes = []
    for index, number in enumerate(boards.numbers, len(older)):
        if index in appearance.outvoted:
            notes.append(outvoted_note(number, framing.in_golden(*appearance.outvoted[index])))
        elif (score := appearance.teaching_scores[index]) > 1:
            notes.append(
                f"teaching board {number} differs from the others ({score:.1f} times the limit), and these are too few "
                "to outvote it. Its look will pass: check that it is good, and teach from more"
            )
    advice = (
        f". Teach {ENOUGH_VARIED} or more: with fewer, subtle defects escape" if len(snapshots) < ENOUGH_VARIED else ""
    )
    notes.append(f"the good boards differ widely from each other, so colour is judged by learnt appearance{advice}")
    appearance = appearance.with_variants_of(earlier, len(older)) if earlier else appearance
    return replace(tolerances, appearance=appearance), notes


def _leave_each_out(
    golden: Golden, settings: Settings, boards: BoardFile, earlier: Tolerances | None, iridescent: bool
) -> list[Trial]:
    population = Population(boards, earlier)
    return [
        _trial(Comparison(golden, replace(population.tolerances(board), iridescent=iridescent), settings), board)
        for board in boards
    ]


def _trial(comparison: Comparison, board: Board) -> Trial:
    scores = comparison.of_aligned(board.color, board.sensor, board.heights)
    spots = find_spots(scores.either, comparison.cell_px, 3)
    return Trial(scores.peaks, scores.peaks / comparison.default_limits, len(spots))


def _color_score(trials: list[Trial]) -> float:
    return float(np.median([trial.scores[:2].max() for trial in trials]))


def _varied(golden: Golden, settings: Settings, boards: BoardFile, trials: list[Trial], iridescent: bool) -> bool:
    """Whether good boards differ so much in colour that a new one would leave the range of all of these."""
    if len(trials) < 4:
        return bool(trials) and all(trial.differs_widely for trial in trials)
    score = _color_score(trials)
    if score > COPIES_SCORE:
        return bool(score > np.interp(len(trials), *VARIED_BY_BOARDS))
    # A board photographed twice hides behind its copy when it is left out, but not when set against the first alone.
    first = Comparison(golden, Population(islice(boards, 1)).tolerances(), settings, by_tint=not iridescent)
    others = islice(boards, len(boards) // 2, None, max(1, len(boards) // 6))
    return bool(np.mean([_trial(first, board).differs_widely for board in others]) > 0.5)


class _Decoded(Sequence[np.ndarray]):
    def __init__(self, snapshots: list[np.ndarray]) -> None:
        self._snapshots = snapshots

    def __len__(self) -> int:
        return len(self._snapshots)

    def __getitem__(self, index: int) -> np.ndarray:  # type: ignore[override]
        return cv2.imdecode(self._snapshots[index], cv2.IMREAD_UNCHANGED)
