"""A panel's units."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from ..geometry import centers, within_polygon
from ..register.golden import Golden
from ..result import Box
from ..support.schema import BoxWithArea, Strict

_Point = tuple[float, float]


class Unit(Strict):
    """In the golden image."""

    number: int = Field(ge=1)
    corners_xy: tuple[_Point, _Point, _Point, _Point]
    mark_xyxy: BoxWithArea | None = None


def units_in(units: Sequence[Unit], golden: Golden) -> frozenset[int]:
    """The numbers of those of which this golden inspects a part."""
    if not units:
        return frozenset()
    step = 1 + max(golden.region.shape) // 200
    points_xy = np.argwhere(golden.region[::step, ::step])[:, ::-1] * step * 2**golden.level
    return frozenset(unit.number for unit in units if within_polygon(points_xy, np.array(unit.corners_xy)).any())


def unit_at(golden_xyxy: Box, units: Sequence[Unit]) -> int:
    """The number of the unit under the box's middle, or 0."""
    middle = centers(np.array([golden_xyxy]))
    return next((unit.number for unit in units if within_polygon(middle, np.array(unit.corners_xy))[0]), 0)
