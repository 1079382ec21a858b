"""From a board's captures to its one result."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..capture import Capture
from ..errors import CaptureError, InputError
from ..geometry import map_points
from ..judge import SKIPPED, on_board, verdict_on
from ..recipe import Recipe
from ..recipe.plan import Plan
from ..result import Box, PartReading, Reason, Result, Verdict
from .view import ViewInspector, ViewResult


class Inspector:
    """Inspects boards against one recipe. It keeps nothing from board to board, and threads may share it.

    `min_score` replaces the model's own threshold. `dense` sends every window to the network, for comparison.
    `device` is auto, cpu, cuda, cuda:N or torch. Raises InputError for a bad setting or model.
    """

    def __init__(
        self, recipe: Recipe, min_score: float | None = None, dense: bool = False, device: str = "auto"
    ) -> None:
        if min_score is not None and not 0 <= min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, not {min_score}")
        self.recipe = recipe
        self._views = [ViewInspector(view, min_score, dense, device) for view in recipe.views]
        self.detector = self._views[0].detector
        self._recipe_id = recipe.id

    def inspect(self, captures: Capture | Iterable[Capture]) -> Result:
        """One board: its capture, or its views in the recipe's order, which are read one at a time.

        Never raises: a capture that cannot be inspected gives an `error` result.
        """
        if not isinstance(captures, Iterable) or isinstance(captures, np.ndarray | str):
            captures = [captures]  # type: ignore[list-item]
        return self.conclude([self.view(index).inspect(capture)[0] for index, capture in enumerate(captures)])

    def view(self, index: int) -> ViewInspector:
        """The last one takes any further captures, for which `conclude` gives an error."""
        return self._views[min(index, len(self._views) - 1)]

    def conclude(self, views: Sequence[ViewResult]) -> Result:
        """The verdict on the board. With a plan, golden boxes and millimetres are those of the whole board."""
        if len(views) != len(self._views):  # so no view is surely the one that it was taken for
            message = f"{len(views)} views came, and the recipe has {len(self._views)}"
            return self._signed(Result(Verdict.ERROR, Reason.VIEW_MISSING, message), views)
        return self._on_whole_board(views, self.recipe.plan) if self.recipe.plan else self.result_of(views[0])

    def result_of(self, view: ViewResult) -> Result:
        """As if this view were the whole board."""
        result = verdict_on([view.ruling], lambda by_view: by_view[0])
        result = replace(result, golden_from_image=view.golden_from_image, pose=view.pose, heat_map=view.heat_map)
        return self._signed(result, [view])

    def enhanced(self, capture: Capture, view: int = 0) -> list[tuple[Box, np.ndarray, np.ndarray, np.ndarray]]:
        """For each defect: its window's box in the golden image, the window, RefDiffNet's output and its gate."""
        return self.view(view).enhanced(capture)

    def _on_whole_board(self, views: Sequence[ViewResult], plan: Plan) -> Result:
        """The pose is that in the first view."""
        transforms = np.array(plan.picture_from_goldens)
        rulings = [
            replace(view.ruling, doubts=[_in_view(doubt, number) for doubt in view.ruling.doubts])
            for number, view in enumerate(views, 1)
        ]
        result = verdict_on(rulings, partial(on_board, picture_from_goldens=transforms, mm_per_px=plan.mm_per_px))
        if (first := views[0]).pose and first.golden_from_image is not None:
            golden_from_image = transforms[0] @ first.golden_from_image
            x, y = map_points(np.linalg.inv(golden_from_image), self.recipe.outline_xy.mean(0)).tolist()
            result = replace(result, golden_from_image=golden_from_image, pose=replace(first.pose, center_px=(x, y)))
        return self._signed(result, views)

    def _signed(self, result: Result, views: Sequence[ViewResult]) -> Result:
        """With what was measured beside the verdict, and what judged it."""
        timings_ms: defaultdict[str, float] = defaultdict(float)
        for stage, ms in (item for view in views for item in view.timings_ms.items()):
            timings_ms[stage] += ms
        skipped = {unit.number for unit in result.units if unit.verdict == SKIPPED}
        return replace(
            result,
            parts=[part for part in _once_each(views) if part.unit not in skipped],
            serial=next((view.serial for view in views if view.serial), ""),
            anomaly_score=max(
                (float(view.heat_map.max()) for view in views if view.heat_map is not None), default=None
            ),
            network_share=sum(view.network_share for view in views) / max(len(views), 1),
            timings_ms=dict(timings_ms),
            recipe_id=self._recipe_id,
            model_id=self.detector.id,
            simulated=any(view.simulated for view in views),
        )


def _in_view(doubt: CaptureError, number: int) -> CaptureError:
    reason = Reason.VIEW_MISSING if doubt.reason == Reason.COLOR_MISSING else doubt.reason
    return CaptureError(reason, f"view {number}: {doubt}")


def _once_each(views: Sequence[ViewResult]) -> list[PartReading]:
    """A view that has found a part wins over one that has not."""
    if len(views) == 1:
        return views[0].parts
    parts = sorted((part for view in views for part in view.parts), key=lambda part: part.present is not None)
    return list({(part.unit, part.designator): part for part in parts}.values())
