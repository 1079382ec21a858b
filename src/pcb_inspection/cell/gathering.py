"""Inspect the views of one board, as they come one by one. Most boards have one."""

import logging
import time
from dataclasses import replace

from ..cameras.board import Board
from ..capture import Capture
from ..errors import CaptureError
from ..inspector import Inspector, ViewResult
from ..result import Box, Reason, Result, Verdict
from ..store.record import Evidence
from .evidence import MOST_DEFECTS, evidence_of
from .inspected import Inspected

MOST_HELD_BYTES = 500 * 10**6  # of the later views, until the verdict says whether they are to be kept

_log = logging.getLogger(__name__)


class Gathering:
    """Of several views, the first must come with an id or a goal. Later ones repeat that id, or have none."""

    def __init__(self, inspector: Inspector) -> None:
        self._inspector = inspector
        self._views: list[ViewResult] = []
        self._pictures: dict[tuple[int, Box], Evidence] = {}
        self._announced_ns: list[int] = []
        self._inspected: Inspected  # from the first view on

    @property
    def is_whole(self) -> bool:
        return len(self._views) == len(self._inspector.recipe.views) or not self._inspected.board.trigger

    def takes(self, board: Board) -> bool:
        return not board.trigger or (board.board_id == self._inspected.board.board_id and not board.trigger.request)

    def add(self, board: Board) -> None:
        if not self._views:
            self._inspected = Inspected(board, Result(Verdict.ERROR), self._inspector.recipe)
        self._announced_ns += board.trigger.announced_ns if board.trigger else ()
        try:
            view = self._inspect(board)
        except Exception as error:
            view = self._inspector.view(len(self._views)).unseen(as_capture_error(board, error))
            self._inspected.later_views = None
        self._views.append(replace(view, simulated=board.simulated))

    def concluded(self) -> Inspected:
        board, count = self._inspected.board, len(self._inspector.recipe.views)
        result = self._inspector.conclude(self._views)
        if not board.trigger and count > 1:
            message = "a view came without a board id or a goal before it, so nothing tells which view it is"
            result = replace(result, verdict=Verdict.ERROR, reason=Reason.VIEW_MISSING, message=message)
        pictures = []
        for defect in result.defects[:MOST_DEFECTS]:
            if not (picture := self._pictures.get((max(defect.view, 1), defect.box_xyxy))):
                break
            pictures.append(picture)
        if board.trigger and count > 1:
            board = replace(board, trigger=replace(board.trigger, announced_ns=tuple(self._announced_ns)))
        return replace(self._inspected, board=board, result=result, evidence=pictures)

    def _inspect(self, board: Board) -> ViewResult:
        started_s, index = time.monotonic(), len(self._views)
        capture = board.capture(with_depth=self._inspector.recipe.uses_depth)
        decoded_s = time.monotonic()
        view, registered = self._inspector.view(index).inspect(capture)
        inspected_s, defects = time.monotonic(), view.ruling.defects
        for defect, picture in zip(defects, evidence_of(defects, registered) if registered else [], strict=False):
            self._pictures[index + 1, defect.box_xyxy] = picture
        if index:
            self._hold(capture)
        else:
            self._inspected.capture, self._inspected.lens = capture, board.lens(capture.color)
            self._inspected.timings_ms = {
                "queue": 1000 * (started_s - max(frame.arrived_s for frame in board.frames)),
                "decode": 1000 * (decoded_s - started_s),
                "evidence": 1000 * (time.monotonic() - inspected_s),
            }
        return view

    def _hold(self, capture: Capture) -> None:
        if (held := self._inspected.later_views) is not None:
            fits = sum(each.nbytes for each in (*held, capture)) <= MOST_HELD_BYTES
            self._inspected.later_views = [*held, capture] if fits else None


def as_capture_error(board: Board, error: Exception) -> CaptureError:
    if isinstance(error, CaptureError):
        return error
    _log.error("Board %r could not be inspected", board.board_id, exc_info=error)
    return CaptureError(Reason.INTERNAL_ERROR, f"{type(error).__name__}: {error}")


def on_whole_board(inspected: Inspected) -> Inspected:
    """To be drawn: the defects on the picture of the whole golden board."""
    assert inspected.recipe is not None
    return replace(inspected, result=inspected.result.on_golden(), capture=Capture(inspected.recipe.golden))
