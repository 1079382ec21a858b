"""The way of one capture: register, check, weigh."""

import logging
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from ..cad.layout import with_designator
from ..capture import Capture
from ..checks import Findings
from ..checks.detector.calls import Network
from ..checks.detector.references import WindowCutter
from ..checks.detector.windows import around, window_side_px
from ..checks.units import unit_at, units_in
from ..errors import CaptureError
from ..geometry import as_boxes, map_boxes
from ..judge import Ruling, weigh
from ..models import load_detector
from ..recipe import View
from ..register.golden import RegisteredBoard
from ..result import BoardPose, Box, Defect, PartReading, Reason
from .checklist import checks_for

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class ViewResult:
    """The ruling on one view, and what else a `Result` reports. It holds none of the capture's pixels."""

    ruling: Ruling
    golden_from_image: np.ndarray | None = None
    pose: BoardPose | None = None
    parts: list[PartReading] = field(default_factory=list)
    serial: str = ""
    heat_map: np.ndarray | None = None
    network_share: float = 0.0
    timings_ms: dict[str, float] = field(default_factory=dict)
    simulated: bool = False


class ViewInspector:
    def __init__(self, view: View, min_score: float | None, dense: bool, device: str) -> None:
        self._view, golden, settings = view, view.golden, view.settings
        self.detector = load_detector(settings.model, device)
        golden.prepare()
        spec = self.detector.spec
        self._network = Network(
            self.detector,
            WindowCutter(golden, view.tolerances, spec),
            spec.min_score if min_score is None else max(min_score, 0.001),
            window_side_px(golden, settings.kind, settings.mm_per_px, spec),
        )
        self._checks = list(checks_for(view, self._network, dense))
        self._units = units_in(settings.units or (), golden)

    def inspect(self, capture: Capture) -> tuple[ViewResult, RegisteredBoard | None]:
        """Also the registered capture, if it could be checked. Never raises."""
        clock, board = _Clock(), None
        try:
            result, board = self._inspect(capture, clock)
        except CaptureError as error:
            result = self.unseen(error)
        except Exception as error:
            _log.exception("inspection failed")
            result = self.unseen(CaptureError(Reason.INTERNAL_ERROR, f"{type(error).__name__}: {error}"))
        return replace(result, timings_ms=clock.stop(), simulated=getattr(capture, "simulated", False)), board

    def unseen(self, error: CaptureError) -> ViewResult:
        """For a capture that proves nothing. The error is copied, since its traceback holds the frames."""
        return ViewResult(Ruling(doubts=[CaptureError(error.reason, str(error))], units=self._units))

    def enhanced(self, capture: Capture) -> list[tuple[Box, np.ndarray, np.ndarray, np.ndarray]]:
        result, board = self.inspect(capture)
        if not (result.ruling.defects and board):
            return []
        windows = around(as_boxes(defect.box_xyxy for defect in result.ruling.defects), self._network.golden_side_px)
        pairs = self._network.cutter.cut(board, windows)
        boxes = map(tuple, map_boxes(board.golden_from_image, windows).tolist())
        return list(zip(boxes, pairs.color, *self.detector.enhance(pairs), strict=True))

    def _inspect(self, capture: Capture, clock: "_Clock") -> tuple[ViewResult, RegisteredBoard]:
        if not isinstance(capture, Capture):
            raise CaptureError(Reason.BAD_IMAGE, f"pass Capture(color, depth_m), not {type(capture).__name__}")
        board = self._view.golden.register(capture, self._view.settings.mm_per_px)
        clock.lap("register")
        findings = Findings(doubts=board.doubts)
        for check in self._checks:
            findings += check(board, findings)
            clock.lap(check.stage)
        defects, tolerated = (list(map(self._placed, found)) for found in weigh(findings.evidence))
        clock.lap("measure")
        marked = frozenset(findings.marked_units)
        return ViewResult(
            Ruling(defects, tolerated, findings.doubts, findings.is_widespread, self._units, marked),
            board.golden_from_image,
            board.pose,
            findings.parts,
            findings.serial,
            findings.maps.score if findings.maps else None,
            findings.network_share,
        ), board

    def _placed(self, defect: Defect) -> Defect:
        """With its part and its unit. What was measured on the whole board has neither."""
        if defect.golden_box_xyxy == tuple(self._view.golden.box_xyxy.tolist()):
            return defect
        unit = unit_at(defect.golden_box_xyxy, self._view.settings.units or ())
        return replace(with_designator(defect, self._view.layouts), unit=unit)


class _Clock:
    def __init__(self) -> None:
        self._start = self._last = time.perf_counter()
        self._laps_ms: defaultdict[str, float] = defaultdict(float)

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self._laps_ms[stage] += 1000 * (now - self._last)
        self._last = now

    def stop(self) -> dict[str, float]:
        return {**self._laps_ms, "total": 1000 * (time.perf_counter() - self._start)}
