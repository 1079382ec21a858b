"""Gather the views of one board, as they come one by one."""

from dataclasses import replace

from ..cameras.board import Board, Trigger
from ..capture import Capture
from ..result import Reason, Verdict
from ..views import Surveyor
from .evidence import MOST_DEFECTS
from .inspected import Inspected


class Gathering:
    """The first view must come with an id or a goal. Later ones repeat that id, or have none."""

    def __init__(self, surveyor: Surveyor) -> None:
        self.surveyor = surveyor
        self._views: list[Inspected] = []

    @property
    def count(self) -> int:
        return len(self._views)

    @property
    def is_whole(self) -> bool:
        return self.count == len(self.surveyor.inspectors) or not self._views[0].board.trigger

    def takes(self, board: Board) -> bool:
        return not board.trigger or (board.board_id == self._views[0].board.board_id and not board.trigger.request)

    def add(self, view: Inspected) -> None:
        """Only the first view's pixels are held."""
        if self._views:
            view = replace(view, capture=None, board=replace(view.board, color=None, depth=None))
        self._views.append(view)

    def merged(self) -> Inspected:
        first = self._views[0]
        result = self.surveyor.merge([view.result for view in self._views])
        if not first.board.trigger and len(self.surveyor.inspectors) > 1:
            message = "a view came without a board id or a goal before it, so nothing tells which view it is"
            result = replace(result, verdict=Verdict.ERROR, reason=Reason.VIEW_MISSING, message=message)
        evidence = {
            (number, defect.box_xyxy): picture
            for number, view in enumerate(self._views, 1)
            for defect, picture in zip(view.result.defects, view.evidence, strict=False)
        }
        pictures = []
        for defect in result.defects[:MOST_DEFECTS]:
            if (defect.view, defect.box_xyxy) not in evidence:
                break
            pictures.append(evidence[defect.view, defect.box_xyxy])
        triggers: list[Trigger] = [view.board.trigger for view in self._views if view.board.trigger]
        announced_ns = tuple(time_ns for trigger in triggers for time_ns in trigger.announced_ns)
        board = replace(
            first.board, trigger=first.board.trigger and replace(first.board.trigger, announced_ns=announced_ns)
        )
        return replace(first, board=board, result=result, recipe=self.surveyor.recipe, evidence=pictures)


def on_whole_board(inspected: Inspected) -> Inspected:
    """To be drawn: the defects on the picture of the whole golden board."""
    assert inspected.recipe is not None
    return replace(inspected, result=inspected.result.on_golden(), capture=Capture(inspected.recipe.golden))
