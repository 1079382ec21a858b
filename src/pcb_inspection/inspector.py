"""The whole inspection."""

import logging
import time
from dataclasses import replace

import numpy as np

from .cad.layout import with_designator
from .capture import Capture
from .detect import Findings, Search
from .errors import CaptureError, InputError
from .gauging.copper import with_losses
from .gauging.gauge import Gauge
from .gauging.rulings import Referee, Rulings
from .geometry import map_boxes, sizes
from .golden import View
from .judge import judge
from .measure import board_pose, measure
from .models import load_detector
from .panels import in_unit, marked_bad, unit_verdicts, units_in
from .recipe import Recipe
from .result import Box, Defect, Reason, Result, Verdict
from .screen.screen import Screen
from .serials import read_serial
from .twins import Cutter
from .windows import around, window_side_px

_log = logging.getLogger(__name__)


class Inspector:
    """Inspects captures against one recipe. It keeps nothing from board to board, and threads may share it.

    `min_score` replaces the model's own threshold. `dense` sends every window to the network, for comparison.
    `device` is auto, cpu, cuda, cuda:N or torch. Raises InputError for a bad setting or model.
    """

    def __init__(
        self, recipe: Recipe, min_score: float | None = None, dense: bool = False, device: str = "auto"
    ) -> None:
        if min_score is not None and not 0 <= min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, not {min_score}")
        self.recipe = recipe
        self.detector = load_detector(recipe.settings.model, device)
        self._min_score = self.detector.spec.min_score if min_score is None else max(min_score, 0.001)
        self._dense = dense
        self._golden = recipe.reference
        self._golden.prepare()
        self._screen = Screen(self._golden, recipe.tolerances, recipe.settings)
        self._screen.prepare()
        self._window_px = window_side_px(self._golden, recipe.settings, self.detector.spec)
        self._cutter = Cutter(self._golden, recipe.tolerances, self.detector.spec)
        self._identity = recipe.id
        self._referee = None
        if recipe.gauging and recipe.settings.limits:
            gauge = Gauge(self._golden, recipe.layouts, recipe.gauging.marks)
            self._referee = Referee(
                self._golden, gauge, recipe.gauging.datum, recipe.settings.limits, recipe.exempt_xyxy
            )
        self._units = recipe.settings.units or ()
        self.units_in_view = units_in(self._units, self._golden)

    def inspect(self, capture: Capture) -> Result:
        """Never raises: a capture that cannot be inspected gives an `error` result."""
        return self.examine(capture)[0]

    def examine(self, capture: Capture) -> tuple[Result, View | None]:
        """The result, and the registered capture if the inspection got as far as a search for defects."""
        clock, view = _Clock(), None
        try:
            result, view = self._inspect(capture, clock)
        except CaptureError as error:
            result = Result(Verdict.ERROR, error.reason, str(error))
        except Exception as error:
            _log.exception("inspection failed")
            result = Result(Verdict.ERROR, Reason.INTERNAL_ERROR, f"{type(error).__name__}: {error}")
        simulated = getattr(capture, "simulated", False)
        result = replace(result, recipe_id=self._identity, model_id=self.detector.id, simulated=simulated)
        return replace(result, timings_ms=clock.stop()), view

    def enhanced(self, capture: Capture) -> list[tuple[Box, np.ndarray, np.ndarray, np.ndarray]]:
        """For each defect: its window's box in the golden image, the window, RefDiffNet's output and its gate."""
        result, view = self.examine(capture)
        if not result.defects or not view:
            return []
        windows = around(np.array([defect.box_xyxy for defect in result.defects]), self._window_px)
        pairs = self._cutter.cut(view, windows)
        boxes = map(tuple, map_boxes(view.golden_from_image, windows).tolist())
        return list(zip(boxes, pairs.color, *self.detector.enhance(pairs), strict=True))

    def _inspect(self, capture: Capture, clock: "_Clock") -> tuple[Result, View]:
        if not isinstance(capture, Capture):
            raise CaptureError(Reason.BAD_IMAGE, f"pass Capture(color, depth_m), not {type(capture).__name__}")
        view = self._golden.register(capture)
        clock.lap("register")
        skipped = marked_bad(self._units, self._golden, view)
        differences = self._screen.compare(view, skipped)
        clock.lap("screen")
        rulings = Rulings()
        if self._referee and not differences.widespread:
            rulings = self._referee.rule(view)
            clock.lap("gauge")
        search = Search(
            self._golden,
            view,
            self._cutter,
            self.detector,
            self._window_px,
            self._min_score,
            rulings.excuses,
            rulings.moves,
        )
        findings = search.run(differences, self._dense)
        clock.lap("detect")
        left_out = {unit.number for unit in skipped}
        defects, tolerated = self._described(findings, rulings, view, left_out)
        serial, doubts = self._serial(view)
        doubts = view.doubts + differences.doubts + doubts
        unproved = self.units_in_view if doubts or findings.unfinished else set()
        units = unit_verdicts(sorted(self.units_in_view | left_out), left_out, defects, unproved)
        clock.lap("measure")
        result = Result(
            *judge(defects, findings.unfinished, doubts, units if len(units) == len(self._units) else ()),
            tolerated=tolerated,
            parts=[part for part in rulings.readings if part.unit not in left_out],
            units=units,
            serial=serial,
            defects=defects,
            golden_from_image=view.golden_from_image,
            pose=board_pose(self._golden, view),
            anomaly_score=float(differences.clarity.max()),
            heat_map=differences.clarity,
            network_share=float(sizes(findings.windows_xyxy).prod(1).sum() / sizes(self._golden.box_xyxy).prod()),
        )
        return result, view

    def _described(
        self, findings: Findings, rulings: Rulings, view: View, left_out: set[int]
    ) -> tuple[list[Defect], list[Defect]]:
        """The defects and what is tolerated, each with its measurements, part and unit."""
        settings, tolerated = self.recipe.settings, rulings.tolerated
        defects = rulings.merged(measure(findings, self._golden, view, self._cutter, settings, self.detector.spec))
        if settings.kind == "bare" and settings.limits:
            defects, tolerated = with_losses(defects, self._golden, view, settings.limits)

        def placed(found: list[Defect]) -> list[Defect]:
            named = (in_unit(with_designator(defect, self.recipe.layouts), self._units) for defect in found)
            return [defect for defect in named if defect.unit not in left_out]

        return placed(defects), placed(tolerated)

    def _serial(self, view: View) -> tuple[str, list[CaptureError]]:
        code_xyxy = self.recipe.settings.code_xyxy
        try:
            return read_serial(view, code_xyxy) if code_xyxy else "", []
        except CaptureError as error:
            return "", [error]


class _Clock:
    def __init__(self) -> None:
        self._start = self._last = time.perf_counter()
        self._laps_ms: dict[str, float] = {}

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self._laps_ms[stage] = 1000 * (now - self._last)
        self._last = now

    def stop(self) -> dict[str, float]:
        return {**self._laps_ms, "total": 1000 * (time.perf_counter() - self._start)}
