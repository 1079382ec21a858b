"""Hold each part's measurements to their limits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...errors import CaptureError
from ...geometry import as_boxes, as_xy, grow, intersections, translation, turning
from ...register.golden import RegisteredBoard
from ...result import LIFTED, MISSING, SHIFT, Box, Defect, PartReading, Reason
from ..defects import defect_in_golden
from ..evidence import HEIGHT, MOVE, Evidence, Findings, Move
from ..limits import Limits
from .gauge import Gauge, Measured, Sizes

VISIBLE_MM = 0.03  # from here a part's move shows as a difference
NOTICEABLE_MM, NOTICEABLE_LIFT_MM = 0.07, 0.05  # a smaller change is ordinary
SURROUNDINGS_MM = 0.1  # a part's shadow and solder differ this far from it
SAME_SHADOWS_DEG = 15  # turned by less than this, a board has its shadows where the golden had them
_MOST_NAMED = 5
_SHIFTED = "shifted by {:.2f} mm, limit {:.2f}"


class PartsCheck:
    """Parts that touch a box of `exempt_xyxy` are measured, but not held to the limits."""

    stage = "gauge"

    def __init__(self, gauge: Gauge, datum: Sizes, limits: Limits, exempt_xyxy: Sequence[Box]) -> None:
        self._gauge, self._marks, self._datum, self._limits = gauge, gauge.marks, datum, limits
        self._held = ~intersections(as_boxes(map(_box, gauge.marks.body)), as_boxes(exempt_xyxy)).any(1)

    def __call__(self, board: RegisteredBoard, earlier: Findings) -> Findings:
        marks = self._marks
        measured = self._gauge.measure(board)
        change = measured.sizes - self._datum
        readings = self._gauge.readings(measured, change)
        held = self._held & [reading.unit not in earlier.marked_units for reading in readings]
        overhangs_mm = self._gauge.overhangs_mm(change)
        outlines = measured.poses.moved(marks.outline, marks.center)
        evidence, moves = [], []
        for index in np.flatnonzero(held).tolist():
            reading, zone = readings[index], _box(np.concatenate([marks.outline[index], outlines[index]]))
            if reading.present is False:
                evidence.append(Evidence(self._defect(board, zone, MISSING, reading, "missing"), np.inf))
            if not reading.present:
                continue
            excess, note = _worst(reading, overhangs_mm[marks.terminal_of == index].max(), self._limits)
            shift, turn = change.shifts[index], np.nan_to_num(change.turns[index])
            arms = marks.outline[index] - marks.center[index]
            moved_mm = np.abs(shift + 1j * arms * turn).max() * self._gauge.mm_per_px
            if excess >= 1:
                held[index] = False  # its leads are no further defects
                evidence.append(Evidence(self._defect(board, zone, SHIFT, reading, note), excess))
            elif moved_mm > VISIBLE_MM:
                moves.append(Move(as_xy(marks.outline[index]), zone, _moving(marks.center[index], shift, turn)))
                evidence.append(self._tolerable_shift(board, zone, reading, excess, moved_mm))
        evidence += self._lifts(board, measured, change, readings, held)
        return Findings(evidence, self._doubts(board, measured, readings, held), parts=readings, moves=moves)

    def _tolerable_shift(
        self, board: RegisteredBoard, zone: np.ndarray, reading: PartReading, excess: float, moved_mm: float
    ) -> Evidence:
        note = _SHIFTED.format(_offset_mm(reading), self._limits.offset_mm)
        defect = self._defect(board, grow(zone, SURROUNDINGS_MM / self._gauge.mm_per_px), SHIFT, reading, note)
        lifts_are_known = all(lift_mm is not None for _, lift_mm in reading.lifts_mm)
        allows = frozenset([MOVE, SHIFT, *[LIFTED] * lifts_are_known])
        return Evidence(defect, excess, allows=allows, zone_xyxy=defect.box_xyxy, is_ordinary=moved_mm <= NOTICEABLE_MM)

    def _lifts(
        self, board: RegisteredBoard, measured: Measured, change: Sizes, readings: list[PartReading], held: np.ndarray
    ) -> Iterator[Evidence]:
        marks, limit_mm = self._marks, self._limits.lift_mm
        leads = measured.poses.moved(marks.terminal_points, marks.center, marks.terminal_of)
        lifted = (change.lifts_mm > min(NOTICEABLE_LIFT_MM, limit_mm)) & held[marks.terminal_of]
        for lead in np.flatnonzero(lifted).tolist():
            lift_mm = float(change.lifts_mm[lead])
            box = grow(_box(leads[lead]), marks.terminal_widths_mm[lead, 0] / 2 / self._gauge.mm_per_px)
            note = f"lifted by {lift_mm:.2f} mm, limit {limit_mm:.2f}"
            defect = self._defect(board, box, LIFTED, readings[marks.terminal_of[lead]], note, self._gauge.pin_of(lead))
            yield Evidence(defect, lift_mm / limit_mm, allows=frozenset([LIFTED, HEIGHT]), zone_xyxy=defect.box_xyxy)

    def _doubts(
        self, board: RegisteredBoard, measured: Measured, readings: list[PartReading], held: np.ndarray
    ) -> list[CaptureError]:
        """Tops and leads that the golden board shows well, and that return no depth."""
        marks, found = self._marks, held & measured.poses.found
        lost = self._gauge.well_seen_leads & np.isnan(measured.sizes.lifts_mm) & found[marks.terminal_of]
        if lost.any() and abs(board.rotation_deg) > SAME_SHADOWS_DEG:
            # The shadows have moved. They all fall to one side of their parts.
            outward = marks.terminal_points.mean(1) - marks.center[marks.terminal_of]
            along = 1j * marks.terminal_across
            outward = along * np.sign((outward * along.conj()).real)
            lost &= (outward * outward[lost].mean().conj()).real < 0.25
        unseen = found & np.isfinite(self._datum.heights_mm) & np.isnan(measured.sizes.heights_mm)
        unseen[marks.terminal_of[lost]] = True
        names = [readings[index].designator for index in np.flatnonzero(unseen)]
        listed = ", ".join(names[:_MOST_NAMED]) + " and more" * (len(names) > _MOST_NAMED)
        return [CaptureError(Reason.DEPTH_HOLED, f"the top or some leads of {listed} have no depth")] if names else []

    @staticmethod
    def _defect(
        board: RegisteredBoard, golden_xyxy: np.ndarray, label: str, reading: PartReading, note: str, pin: str = ""
    ) -> Defect:
        return replace(defect_in_golden(board, label, golden_xyxy), designator=reading.designator, pin=pin, note=note)


def _moving(center: np.ndarray, shift: np.ndarray, turn: float) -> np.ndarray:
    return translation(*as_xy(center + shift)) @ turning(np.exp(1j * turn)) @ translation(*-as_xy(center))


def _box(points: np.ndarray) -> np.ndarray:
    return np.concatenate([as_xy(points).min(0), as_xy(points).max(0)]) + 0.5


def _offset_mm(part: PartReading) -> float:
    return float(np.hypot(part.offset_x_mm or 0, part.offset_y_mm or 0))


def _worst(part: PartReading, overhang_mm: float, limits: Limits) -> tuple[float, str]:
    """The highest value over its limit, and that in words."""
    values = [
        (_offset_mm(part), limits.offset_mm, _SHIFTED),
        (part.rotation_deg, limits.rotation_deg, "turned by {:.1f}°, limit {:.1f}"),
        (part.overhang_percent, limits.overhang_percent, "overhangs its land by {:.0f}%, limit {:.0f}"),
        (overhang_mm, limits.overhang_mm, "overhangs its land by {:.2f} mm, limit {:.2f}"),
        (part.height_change_mm, limits.height_mm, "height off by {:+.2f} mm, limit {:.2f}"),
        (part.tilt_deg, limits.tilt_deg, "tilted by {:.1f}°, limit {:.1f}"),
    ]
    return max(
        (abs(value) / max(limit, 1e-9), words.format(value, limit))
        for value, limit, words in values
        if value is not None
    )
