"""Divide a panel into its units."""

from dataclasses import dataclass

import numpy as np

from ..checks.units import Unit
from ..errors import InputError
from ..geometry import corners, grow, map_boxes, map_points

MAX_UNITS = 200
MARK_MM = 0.7  # the side of the square in which a bad mark is read


@dataclass(frozen=True)
class Panel:
    """Equal units in a grid. Lengths are in mm from the top left corner, as the first board lies."""

    rows: int
    columns: int
    rails_mm: tuple[float, float] = (0, 0)  # at each side and at top and bottom, which belong to no unit
    mark_mm: tuple[float, float] | None = None  # the first unit's bad mark, from the panel's corner

    def boxes_mm(self, size_mm: np.ndarray) -> np.ndarray:
        """The units (n, 4), along the rows. Raises InputError."""
        counts = np.array([self.columns, self.rows])
        if counts.min() < 1 or counts.prod() > MAX_UNITS:
            raise InputError(f"a panel has 1 to {MAX_UNITS} units")
        pitch = (size_mm - 2 * np.array(self.rails_mm)) / counts
        if pitch.min() < 1 or min(self.rails_mm) < 0:
            raise InputError("the rails leave no room for units on a panel of {:.1f}×{:.1f} mm".format(*size_mm))
        starts = self.rails_mm + np.indices((self.columns, self.rows)).T.reshape(-1, 2) * pitch
        return np.hstack([starts, starts + pitch])

    def units(self, size_mm: np.ndarray, golden_from_mm: np.ndarray) -> tuple[Unit, ...]:
        boxes, units = self.boxes_mm(size_mm), []
        if self.mark_mm and not (
            np.greater(self.mark_mm, 0).all() and (self.mark_mm + boxes[-1, :2] - boxes[0, :2] < size_mm).all()
        ):
            raise InputError(f"with a bad mark at {self.mark_mm} mm, some unit's would lie off the panel")
        for number, box in enumerate(boxes, 1):
            mark = None
            if self.mark_mm:
                square_mm = grow(np.tile(self.mark_mm + box[:2] - boxes[0, :2], 2), MARK_MM / 2)
                mark = map_boxes(golden_from_mm, square_mm + 0.5).round(1).tolist()
            units.append(
                Unit(
                    number=number, corners_xy=map_points(golden_from_mm, corners(box)).round(1).tolist(), mark_xyxy=mark
                )
            )
        return tuple(units)
