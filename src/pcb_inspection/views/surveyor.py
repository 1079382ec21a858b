"""Inspect each view with its own recipe, and merge the results in the board's millimetres."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..capture import Capture
from ..errors import CaptureError
from ..geometry import centers, intersections, map_boxes, map_points, sizes
from ..inspector import Inspector
from ..judge import judge
from ..labels import ANOMALY
from ..panels import SKIPPED, unit_verdicts
from ..recipe import Recipe
from ..result import Defect, Reason, Result, Verdict
from .survey import Survey

_SAME = 0.2  # of the smaller box


class Surveyor:
    """As `Inspector`, for a `Survey`."""

    def __init__(
        self, recipe: Survey, min_score: float | None = None, dense: bool = False, device: str = "auto"
    ) -> None:
        self.recipe = recipe
        self.inspectors = [Inspector(view, min_score, dense, device) for view in recipe.views]
        self.detector = self.inspectors[0].detector
        self._transforms = np.array(recipe.plan.picture_from_goldens)

    def inspect(self, captures: Iterable[Capture]) -> Result:
        """One board's views, in the recipe's order. They are read one at a time."""
        last = len(self.inspectors) - 1
        return self.merge(
            [self.inspectors[min(index, last)].inspect(capture) for index, capture in enumerate(captures)]
        )

    def merge(self, results: Sequence[Result]) -> Result:
        """Golden boxes and millimetres are then those of the whole board, and the pose is that in the first view."""
        timings_ms: Counter[str] = Counter()
        for result in results:
            timings_ms.update(result.timings_ms)
        facts = Result(
            Verdict.ERROR,
            timings_ms=dict(timings_ms),
            recipe_id=self.recipe.id,
            model_id=self.detector.id,
            simulated=any(result.simulated for result in results),
        )
        if len(results) != len(self.inspectors):  # so no view is surely the one that it was taken for
            message = f"{len(results)} views came, and the recipe has {len(self.inspectors)}"
            return replace(facts, reason=Reason.VIEW_MISSING, message=message)

        skipped = {unit.number for result in results for unit in result.units if unit.verdict == SKIPPED}
        doubts, unproved, widespread = [], set(), False
        for number, (result, inspector) in enumerate(zip(results, self.inspectors, strict=True), 1):
            if not (inspector.units_in_view and inspector.units_in_view <= skipped):
                widespread |= result.reason == Reason.WIDESPREAD_DIFFERENCE
                if result.verdict == Verdict.ERROR:
                    cause = Reason.VIEW_MISSING if result.reason == Reason.COLOR_MISSING else result.reason
                    doubts.append(CaptureError(cause, f"view {number}: {result.message}"))
                unproved |= {unit.number for unit in result.units if unit.verdict == Verdict.ERROR}
                unproved |= set() if result.units else inspector.units_in_view
        defects, tolerated = (
            [d for d in self._on_board([getattr(result, name) for result in results]) if d.unit not in skipped]
            for name in ("defects", "tolerated")
        )
        parts = {
            (p.unit, p.designator): p
            for found in (False, True)
            for r in results
            for p in r.parts
            if (p.present is not None) == found
        }
        units = unit_verdicts(
            [unit.number for unit in self.recipe.views[0].settings.units or ()], skipped, defects, unproved
        )
        verdict, reason, message = judge(defects, widespread, doubts, units)
        first = results[0]
        if first.pose and first.golden_from_image is not None:
            golden_from_image = self._transforms[0] @ first.golden_from_image
            x, y = map_points(
                np.linalg.inv(golden_from_image), np.divide(self.recipe.golden.shape[1::-1], 2) - 0.5
            ).tolist()
            facts = replace(facts, golden_from_image=golden_from_image, pose=replace(first.pose, center_px=(x, y)))
        return replace(
            facts,
            verdict=verdict,
            reason=reason,
            message=message,
            defects=defects,
            tolerated=tolerated,
            parts=[part for part in parts.values() if part.unit not in skipped],
            units=units,
            serial=next(filter(None, (result.serial for result in results)), ""),
            anomaly_score=max(result.anomaly_score or 0 for result in results),
            network_share=float(np.mean([result.network_share for result in results])),
        )

    def _on_board(self, by_view: list[list[Defect]]) -> list[Defect]:
        """Each defect once, likeliest first. One that two views show has the box round both."""
        moved = [
            (defect, number, map_boxes(transform, np.array(defect.golden_box_xyxy)))
            for number, (defects, transform) in enumerate(zip(by_view, self._transforms, strict=True), 1)
            for defect in defects
        ]
        kept: list[tuple[Defect, set[int], np.ndarray]] = []
        boxes = np.zeros((len(moved), 4))
        for defect, number, box in sorted(moved, key=lambda each: (each[0].label == ANOMALY, -each[0].score)):
            known = boxes[: len(kept)]
            shares = intersections(box[None], known)[0] / np.minimum(sizes(box).prod(), sizes(known).prod(1))
            twins = (i for i in np.argsort(-shares) if shares[i] > _SAME and number not in kept[i][1])
            if (twin := next((i for i in twins if defect.label in (kept[i][0].label, ANOMALY)), None)) is None:
                boxes[len(kept)] = box
                kept.append((replace(defect, view=number), {number}, boxes[len(kept)]))
            else:
                kept[twin][1].add(number)
                boxes[twin] = *np.minimum(boxes[twin, :2], box[:2]), *np.maximum(boxes[twin, 2:], box[2:])
        scale = self.recipe.mm_per_px
        return [
            replace(
                defect,
                golden_box_xyxy=tuple(box.tolist()),
                center_mm=tuple((centers(box) * scale).tolist()),
                size_mm=tuple((sizes(box) * scale).tolist()) if len(views) > 1 else defect.size_mm,
            )
            for defect, views, box in kept
        ]


def inspector_of(recipe: Recipe | Survey, min_score: float | None, dense: bool, device: str) -> Inspector | Surveyor:
    if isinstance(recipe, Survey):
        return Surveyor(recipe, min_score, dense, device)
    return Inspector(recipe, min_score, dense, device)
