"""The worst mistakes, each cut from its capture and from the golden board."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...geometry import centers, map_boxes, sample, scaling, sizes, translation
from ...result import Verdict
from .matching import BoardOutcome, Match

SHOWN = 24
TILE_PX = 192
_SHOWN_PER_BOARD = 3  # so that one bad board does not hide the rest
_LEAST_FIELD_PX = 64


@dataclass(frozen=True, eq=False)
class Mistake:
    severity: tuple[int, float]
    board: str
    caption: str
    color: np.ndarray  # BGR (TILE_PX, TILE_PX, 3)
    golden: np.ndarray | None  # the same place; None where the board was not registered
    true_box_xyxy: np.ndarray | None = None  # in the tile
    called_box_xyxy: np.ndarray | None = None


class Gallery:
    """Keeps small tiles only, so that its memory does not grow with the set."""

    def __init__(self) -> None:
        self.mistakes: list[Mistake] = []

    def add(self, outcome: BoardOutcome, color: np.ndarray, golden: np.ndarray | None) -> None:
        if outcome.result.verdict == Verdict.ERROR:
            tile_from_image = _tile_from_image(np.array([0, 0, *color.shape[1::-1]]), 1)
            caption = f"error: {outcome.result.reason}"
            new = [Mistake((3, 0), outcome.name, caption, _tile(color, tile_from_image), None)]
        else:
            wrong = [match for match in outcome.matches if match.finding in ("missed", "false_call", "misnamed")]
            wrong.sort(key=lambda match: _severity(match, outcome), reverse=True)
            new = [_mistake(match, outcome, color, golden) for match in wrong[:_SHOWN_PER_BOARD]]
        self.mistakes = sorted(self.mistakes + new, key=lambda mistake: mistake.severity, reverse=True)[:SHOWN]


def _severity(match: Match, outcome: BoardOutcome) -> tuple[int, float]:
    """A defective board that passed, then errors, other missed defects, and the surest wrong calls."""
    if match.call is None:
        return 4 if outcome.result.verdict == Verdict.PASS else 2, 0
    return 1, match.call.score


def _mistake(match: Match, outcome: BoardOutcome, color: np.ndarray, golden: np.ndarray | None) -> Mistake:
    called = match.call and f"{match.call.label} {match.call.score:.2f}"
    caption = {
        "missed": f"missed {match.true_label}" + (", board PASSED" if outcome.result.verdict == Verdict.PASS else ""),
        "false_call": f"false call: {called}",
        "misnamed": f"{match.true_label} called {called}",
    }[match.finding]
    boxes = [
        None if box is None else np.array(box) for box in (match.true_box_xyxy, match.call and match.call.box_xyxy)
    ]
    tile_from_image = _tile_from_image(next(box for box in boxes if box is not None), 2)
    golden_from_image, golden_tile = outcome.result.golden_from_image, None
    if golden is not None and golden_from_image is not None:
        golden_tile = _tile(golden, tile_from_image @ np.linalg.inv(golden_from_image))
    tile_boxes = (None if box is None else map_boxes(tile_from_image, box) for box in boxes)
    return Mistake(
        _severity(match, outcome), outcome.name, caption, _tile(color, tile_from_image), golden_tile, *tile_boxes
    )


def _tile_from_image(box_xyxy: np.ndarray, field_over_box: float) -> np.ndarray:
    field_px = max(_LEAST_FIELD_PX, field_over_box * sizes(box_xyxy).max())
    return scaling(TILE_PX / field_px) @ translation(*(field_px / 2 - centers(box_xyxy)))


def _tile(image: np.ndarray, tile_from_image: np.ndarray) -> np.ndarray:
    tile = sample(image, np.linalg.inv(tile_from_image), (TILE_PX, TILE_PX), outside=0)
    return tile if tile.ndim == 3 else cv2.cvtColor(tile, cv2.COLOR_GRAY2BGR)
