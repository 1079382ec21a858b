"""The parts of a design, where they lie in a golden image."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np

from ..geometry import as_xy, centers, map_points
from ..result import Defect
from ..support.schema import Strict

Side = Literal["top", "bottom"]
Point = tuple[float, float]
_Row = tuple[float, float, float]
NEAR_MM = 0.5  # a defect this close to a part is that part's


class Land(Strict):
    pin: str = ""
    corners_xy: tuple[Point, Point, Point, Point]


class Part(Strict):
    """In the placement file's millimetres."""

    designator: str
    center_xy: Point
    rotation_deg: float
    package: str = ""
    lands: tuple[Land, ...] = ()
    body_xy: tuple[Point, ...] = ()  # the corners round what stands on the golden board there


class Layout(Strict):
    side: Side
    golden_from_cad: tuple[_Row, _Row, _Row]  # onto pixel centres
    parts: tuple[Part, ...]
    unit: int = 0  # of a panel

    @property
    def transform(self) -> np.ndarray:
        return np.array(self.golden_from_cad)

    @property
    def mm_per_px(self) -> float:
        return float(abs(np.linalg.det(self.transform[:2, :2])) ** -0.5)

    @property
    def places_xy(self) -> np.ndarray:
        return np.array([part.center_xy for part in self.parts])

    def changed(self, **values: object) -> "Layout":
        return Layout.model_validate({name: getattr(self, name) for name in Layout.model_fields} | values)

    def moved(self, new_from_golden: np.ndarray) -> "Layout":
        return self.changed(golden_from_cad=(new_from_golden @ self.transform).tolist())

    def nearest(self, golden_xy: np.ndarray) -> tuple[float, Part]:
        """The part at this place, and how far from it in mm. Of parts that overlap there, the smallest."""
        point = map_points(np.linalg.inv(self.transform), golden_xy)
        turns, low, high = self._extents
        local = _local(point, turns)
        distances = np.linalg.norm(np.maximum(np.maximum(low - local, local - high), 0), axis=1)
        index = int(np.lexsort(((high - low).prod(1), distances))[0])
        return float(distances[index]), self.parts[index]

    def pins_in(self, part: Part, golden_box_xyxy: np.ndarray, most: int) -> str:
        """The pins whose lands are nearest to the box's middle, such as `7`, or `7-8` for two."""
        middle = map_points(np.linalg.inv(self.transform), centers(golden_box_xyxy) - 0.5)
        lands = sorted(part.lands, key=lambda land: float(np.linalg.norm(np.mean(land.corners_xy, 0) - middle)))[:most]
        return "-".join(sorted({land.pin for land in lands if land.pin}, key=lambda pin: (len(pin), pin)))

    @cached_property
    def _extents(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each part's turn, and the box round its body and lands along its own axes."""
        turns = np.exp(1j * np.radians([part.rotation_deg for part in self.parts]))
        boxes = []
        for part, turn in zip(self.parts, turns, strict=True):
            points = [*part.body_xy, *(corner for land in part.lands for corner in land.corners_xy)]
            local = _local(np.array(points or np.add(part.center_xy, [[-NEAR_MM] * 2, [NEAR_MM] * 2])), turn)
            boxes.append((local.min(0), local.max(0)))
        return turns, np.array(boxes)[:, 0], np.array(boxes)[:, 1]


def with_designator(defect: Defect, layouts: Sequence[Layout]) -> Defect:
    box = np.array(defect.golden_box_xyxy)
    found = [(*layout.nearest(centers(box) - 0.5), layout) for layout in layouts if layout.parts]
    distance_mm, part, layout = min(found, key=lambda each: each[0], default=(np.inf, None, None))
    if defect.designator or not (part and layout) or distance_mm > NEAR_MM:
        return defect
    pins = {"lifted_pin": 1, "solder_bridging": 2}.get(defect.label, 0)
    return replace(defect, designator=part.designator, pin=layout.pins_in(part, box, pins))


def _local(points_xy: np.ndarray, turns: np.ndarray) -> np.ndarray:
    return as_xy((points_xy @ [1, 1j]) / turns)
