"""What the measurements say about a board: defects of their own, and differences that are within the limits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from ..geometry import as_xy, grow, intersections, resizing, sample, scaling, sizes, square, translation, turning
from ..golden import Golden, View
from ..labels import ANOMALY, BRIDGE, LIFTED, MISSING, SHIFT
from ..measure import defect_at
from ..result import Box, Defect, PartReading
from ..twins import Move
from .gauge import Gauge, Sizes
from .limits import Limits
from .tracking import Poses

NOTICEABLE_MM, NOTICEABLE_LIFT_MM = 0.07, 0.05  # a smaller change is ordinary, and explains no difference
VISIBLE_MM = 0.03  # from here a part's move may mislead the network
_STRAY_MM, _STRAY_LEVELS, _STRAY_PIXELS = 0.12, 50, 5  # what shows that a shifted part has something else wrong


@dataclass(frozen=True)
class Rulings:
    readings: list[PartReading] = field(default_factory=list)
    defects: list[Defect] = field(default_factory=list)
    tolerated: list[Defect] = field(default_factory=list)
    excuses: list[Defect] = field(default_factory=list)  # the calls that those would give rise to
    moves: list[Move] = field(default_factory=list)  # of parts within their limits

    def merged(self, found: list[Defect]) -> list[Defect]:
        """A measurement adds its words to the defect that was found there, or else stands as one of its own."""
        merged = list(found)
        for measured in self.defects:
            box = np.array([measured.golden_box_xyxy])
            others = np.reshape([defect.golden_box_xyxy for defect in merged], (-1, 4))
            shares = intersections(box, others)[0] / np.minimum(sizes(box).prod(), sizes(others).prod(1))
            alike = [i for i in np.argsort(-shares) if shares[i] > 0.4 and not merged[i].note]
            alike = [i for i in alike if merged[i].label == measured.label] or [
                i for i in alike if merged[i].label == ANOMALY
            ]
            if alike:
                words = {name: getattr(measured, name) for name in ("label", "designator", "pin", "note")}
                merged[alike[0]] = replace(merged[alike[0]], **words)
            else:
                merged.append(measured)
        return merged


class Referee:
    def __init__(self, golden: Golden, gauge: Gauge, datum: Sizes, limits: Limits, ignored_xyxy: Sequence[Box]) -> None:
        self._golden, self._gauge, self._datum, self._limits = golden, gauge, datum, limits
        self._exempt = (
            intersections(np.array(list(map(_box, gauge.marks.body))), np.reshape(ignored_xyxy, (-1, 4))).sum(1) > 0
        )

    def rule(self, view: View) -> Rulings:
        gauge, marks, limits = self._gauge, self._gauge.marks, self._limits
        measured = gauge.measure(view)
        change = measured.sizes - self._datum
        rulings = Rulings(gauge.readings(measured, change))
        overhangs_mm = gauge.overhangs_mm(change)
        outlines = measured.poses.moved(marks.outline, marks.center)
        leads = measured.poses.moved(marks.terminal_points, marks.center, marks.terminal_of)

        def at(
            points: np.ndarray, margin_mm: float, label: str, reading: PartReading, note: str, pin: str = ""
        ) -> Defect:
            box = grow(_box(points), margin_mm / gauge.mm_per_px)
            defect = defect_at(box, label, self._golden, view, gauge.mm_per_px)
            return replace(defect, designator=reading.designator, pin=pin, note=note)

        judged = ~self._exempt  # the leads of a part that has failed are no further defects
        for index, reading in enumerate(rulings.readings):
            swept = np.concatenate([marks.outline[index], outlines[index]])
            if self._exempt[index]:
                continue
            if reading.present is False:
                rulings.defects.append(at(swept, 0, MISSING, reading, "missing"))
            elif reading.present:
                beyond, within = _compared(reading, overhangs_mm[marks.terminal_of == index].max(), limits)
                arms = marks.outline[index] - marks.center[index]
                move = change.shifts[index], np.nan_to_num(change.turns[index])
                moved_mm = np.abs(move[0] + 1j * arms * move[1]).max() * gauge.mm_per_px
                if not beyond and moved_mm > VISIBLE_MM:
                    rulings.moves.append(Move(_box(swept), _moving(marks.center[index], *move)))
                if beyond:
                    judged[index] = False
                    rulings.defects.append(at(swept, 0, SHIFT, reading, beyond))
                elif moved_mm > NOTICEABLE_MM and self._is_only_moved(view, index, measured.poses):
                    rulings.tolerated.append(shift := at(swept, 0.1, SHIFT, reading, within))
                    disproved = [LIFTED] * all(lift is not None for _, lift in reading.lifts_mm) + [BRIDGE] * (
                        not reading.lifts_mm
                    )
                    rulings.excuses.extend(replace(shift, label=label) for label in (SHIFT, *disproved))
        for terminal in np.flatnonzero(
            (change.lifts_mm > min(NOTICEABLE_LIFT_MM, limits.lift_mm)) & judged[marks.terminal_of]
        ).tolist():
            reading, lift_mm = rulings.readings[marks.terminal_of[terminal]], change.lifts_mm[terminal]
            note = f"lifted by {lift_mm:.2f} mm, limit {limits.lift_mm:.2f}"
            lead = at(
                leads[terminal],
                marks.terminal_widths_mm[terminal, 0] / 2,
                LIFTED,
                reading,
                note,
                gauge.pin_of(terminal),
            )
            (rulings.defects if lift_mm > limits.lift_mm else rulings.tolerated).append(lead)
            rulings.excuses.extend([lead] * bool(lift_mm <= limits.lift_mm))
        return rulings

    def _is_only_moved(self, view: View, index: int, poses: Poses) -> bool:
        """Nothing new stands beside it, and its top looks as it should."""
        golden, marks = self._golden, self._gauge.marks
        assert golden.heights is not None
        assert view.heights is not None
        center, shift, turn = marks.center[index], poses.shifts[index], poses.turns[index]
        moved = _moving(center, shift, turn)
        box = grow(_box(marks.outline[index]), abs(shift) + 2)
        golden_from_piece = translation(*box[:2]) @ scaling(step := max(1, 0.03 / self._gauge.mm_per_px))
        size = tuple(np.ceil(sizes(box) / step).astype(int).tolist())
        grid_from_golden = resizing(golden.image.shape, golden.heights.mm.shape)
        depth_px = 1 / (step * grid_from_golden.diagonal()[:2].min())

        def heights(mm: np.ndarray, transform: np.ndarray) -> np.ndarray:
            return sample(mm, grid_from_golden @ transform @ golden_from_piece, size, cv2.INTER_NEAREST)

        expected = np.maximum(*(heights(golden.heights.mm, t) for t in (np.eye(3), np.linalg.inv(moved))))
        highest = cv2.dilate(np.nan_to_num(expected, nan=1e3), square(int(depth_px) + 1))
        strays = (heights(view.heights.mm, np.eye(3)) > highest + _STRAY_MM).sum() / depth_px**2

        gains = view.light.gains_at(as_xy(center)[None])[0]
        seen = view.light.matched(view.pyramid.sample(view.image_from_golden @ moved @ golden_from_piece, size), gains)
        taught = golden.pyramid.sample(golden_from_piece, size)
        off = np.maximum(cv2.subtract(seen, cv2.dilate(taught, None)), cv2.subtract(cv2.erode(taught, None), seen))
        top = cv2.fillPoly(
            np.zeros(size[::-1], np.uint8), [((as_xy(marks.body[index]) - box[:2]) / step).astype(np.int32)], 1
        )
        stains = (np.atleast_3d(off).max(2) > _STRAY_LEVELS) & (cv2.erode(top, square(2)) > 0)
        return bool(max(strays, stains.sum()) < _STRAY_PIXELS)


def _moving(center: np.ndarray, shift: np.ndarray, turn: float) -> np.ndarray:
    return translation(*as_xy(center + shift)) @ turning(np.exp(1j * turn)) @ translation(*-as_xy(center))


def _box(points: np.ndarray) -> np.ndarray:
    return np.concatenate([as_xy(points).min(0), as_xy(points).max(0)]) + 0.5


def _compared(part: PartReading, overhang_mm: float, limits: Limits) -> tuple[str, str]:
    """What is furthest beyond its limit, in words, and the offset in words."""
    offset_mm = float(np.hypot(part.offset_x_mm or 0, part.offset_y_mm or 0))
    checks = [
        (offset_mm, limits.offset_mm, "shifted by {:.2f} mm, limit {:.2f}"),
        (part.rotation_deg, limits.rotation_deg, "turned by {:.1f}°, limit {:.1f}"),
        (part.overhang_percent, limits.overhang_percent, "overhangs its land by {:.0f}%, limit {:.0f}"),
        (overhang_mm, limits.overhang_mm, "overhangs its land by {:.2f} mm, limit {:.2f}"),
        (part.height_change_mm, limits.height_mm, "height off by {:+.2f} mm, limit {:.2f}"),
        (part.tilt_deg, limits.tilt_deg, "tilted by {:.1f}°, limit {:.1f}"),
    ]
    beyond = [
        (abs(value) / max(limit, 1e-9), words.format(value, limit))
        for value, limit, words in checks
        if value is not None and abs(value) > limit
    ]
    return max(beyond, default=(0, ""))[1], checks[0][2].format(*checks[0][:2])
