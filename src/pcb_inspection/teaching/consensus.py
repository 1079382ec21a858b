"""Let the teaching boards outvote one another, place by place, so that one's flaw is not learnt as a good look."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..checks.surface.comparison import TAUGHT_HEADROOM, Comparison
from ..checks.surface.envelope import Span
from ..checks.surface.spots import find_spots
from ..checks.surface.tolerances import Look, Range, Tolerances
from ..geometry import (
    as_boxes,
    centers,
    crop,
    grow,
    map_boxes,
    overlaps,
    pixel_box,
    resizing,
    sample,
    sizes,
    translation,
)
from ..register.golden import Golden
from .boards import BoardFile
from .extremes import Population

LEAST_SCORE = 1 / TAUGHT_HEADROOM  # from here, one board's difference would raise the limit everywhere
OVER_ORDINARY = 3  # a flaw stands out by this factor from the differences that good boards have in many places
BLOCKS = 12  # along each side of the board
ORDINARY_RANK = 6  # among the blocks' peaks. A flaw may straddle four
REACH_CELLS = 6
_STRIP_ROWS = 64


@dataclass(frozen=True, eq=False)
class Dissent:
    """A place at which one board is unlike the usual look."""

    number: int
    box_xyxy: np.ndarray  # in the golden image
    score: float
    in_height: bool
    is_outvoted: bool  # or else no look has a majority there


def usual_look(boards: BoardFile, earlier: Tolerances | None) -> Tolerances:
    """What the recipe has been taught already, or else each pixel's median."""
    if earlier:
        return earlier
    first = Population([next(iter(boards))]).tolerances()

    def median(plane: int, like: Range) -> Range:
        tops = range(0, like.box[3], _STRIP_ROWS)
        values = np.concatenate([_median(boards.rows(plane, top, top + _STRIP_ROWS)) for top in tops])
        return replace(like, span=Span(values, values))

    return replace(first, look=Look(median(0, first.look.color), first.look.height and median(1, first.look.height)))


def dissents(golden: Golden, comparison: Comparison, boards: BoardFile, earlier_boards: int) -> list[Dissent]:
    """`comparison` is with the usual look."""
    cell_px, found = comparison.cell_px, []
    scored = (comparison.of_aligned(board.color, board.sensor, board.heights) for board in boards)
    grids = [(scores.color, scores.height) for scores in scored]
    on_board = pixel_box(golden.box_xyxy / cell_px, grids[0][0].shape)
    ordinary = np.median([[_ordinary(crop(grid, on_board)) for grid in pair] for pair in grids], 0)
    least = np.maximum(LEAST_SCORE, OVER_ORDINARY * ordinary).astype(np.float32)
    excesses = [np.maximum(color / least[0], height / least[1]) for color, height in grids]
    for number, excess, (color, height) in zip(boards.numbers, excesses, grids, strict=True):
        for box in find_spots(excess, cell_px, REACH_CELLS, fringe=0.3).boxes_xyxy:
            cells = pixel_box(box / cell_px, excess.shape)
            peak = crop(excess, cells).max()
            unusual = sum(crop(other, cells).max() >= max(0.5, peak / OVER_ORDINARY) for other in excesses)
            score, rise = float(crop(color, cells).max()), float(crop(height, cells).max())
            is_outvoted = bool(2 * unusual < len(boards) + earlier_boards)
            found.append(Dissent(number, grow(box, 2 * cell_px), max(score, rise), bool(rise >= least[1]), is_outvoted))
    return found


def overrule(golden: Golden, boards: BoardFile, look: Look, outvoted: list[Dissent]) -> None:
    """Give each of these places the usual look."""
    for board in boards if outvoted else ():
        for place in (each.box_xyxy for each in outvoted if each.number == board.number):
            _hold_within(board.color, look.color.span, golden, place)
            if board.heights and look.height:
                _hold_within(board.heights.mm, look.height.span, golden, place)
        boards.overwrite(board)


def mended_golden(golden: Golden, median: Look, places_xyxy: list[np.ndarray]) -> Golden:
    if not places_xyxy:
        return golden
    image, heights = golden.image.copy(), golden.heights and replace(golden.heights, mm=golden.heights.mm.copy())
    for place in places_xyxy:
        box, usual = pixel_box(place, image.shape), median.color.span.low
        to_level = resizing(image.shape, usual.shape) @ translation(*box[:2])
        crop(image, box)[:] = sample(usual, to_level, tuple(sizes(np.array(box)).tolist()), cv2.INTER_CUBIC)
        if heights and median.height:
            _hold_within(heights.mm, median.height.span, golden, place)
    return replace(golden, image=image, heights=heights)


def notes_on(found: list[Dissent]) -> list[str]:
    """On those that would fail a board: the strongest of each board, and each place without a majority."""
    found = sorted((each for each in found if each.score >= 1), key=lambda each: -each.score)
    notes = []
    for number in sorted({each.number for each in found if each.is_outvoted}):
        first, *others = (each for each in found if each.is_outvoted and each.number == number)
        notes.append(outvoted_note(number, centers(first.box_xyxy), len(others)))
    unsettled = [each for each in found if not each.is_outvoted]
    boxes = as_boxes(each.box_xyxy for each in unsettled)
    for index, each in enumerate(unsettled):
        if not overlaps(boxes[index, None], boxes[:index]).any():
            notes.append(
                f"the teaching boards disagree at {_where(centers(each.box_xyxy))}, and no look has a majority. "
                "All will pass there: check that the boards are good, and teach from more"
            )
    return notes


def outvoted_note(number: int, golden_xy: np.ndarray, further_places: int = 0) -> str:
    more = f", and at {further_places} more" if further_places else ""
    return (
        f"teaching board {number} differs from the others at {_where(golden_xy)}{more}, so its look there was left "
        "out. If it is good, teach it as a variant"
    )


def _where(golden_xy: np.ndarray) -> str:
    return "({:.0f}, {:.0f}) of the golden image".format(*golden_xy)


def _ordinary(grid: np.ndarray) -> float:
    peaks = [block.max(initial=0) for row in np.array_split(grid, BLOCKS) for block in np.array_split(row, BLOCKS, 1)]
    return float(np.sort(peaks)[-ORDINARY_RANK])


def _median(stack: np.ndarray) -> np.ndarray:
    """The lower one, along the first axis. It is NaN where over half are."""
    if stack.dtype != np.uint8:
        return np.sort(stack, axis=0)[(len(stack) - 1) // 2]
    median = np.zeros(stack.shape[1:], np.uint8)  # bit by bit, as NumPy is slow to sort short columns
    for bit in np.uint8(128) >> np.arange(8, dtype=np.uint8):
        below = (stack < (median | bit)).view(np.uint8).sum(0, dtype=np.uint8)
        median |= (below <= (len(stack) - 1) // 2).view(np.uint8) * bit
    return median


def _hold_within(values: np.ndarray, span: Span, golden: Golden, golden_xyxy: np.ndarray) -> None:
    box = pixel_box(map_boxes(resizing(golden.image.shape, values.shape), golden_xyxy), values.shape)
    crop(values, box)[:] = np.minimum(np.fmax(crop(values, box), crop(span.low, box)), crop(span.high, box))
