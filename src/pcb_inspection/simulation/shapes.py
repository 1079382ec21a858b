"""The kinds of shape that every scene is made of.

Points of the plane are complex numbers, x + iy with y down, so that turning is a product. Lengths are in mm.
Pixel coordinates run along pixel edges: the first pixel's centre is 0.5 + 0.5i.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..cad.layers import Layer
from ..result import Box

Finish = tuple[float, float, float, float]  # blue, green and red albedo, and gloss, each 0 to 1
Material = str | Finish  # a name in the style's palette, or a finish of its own


class Pose(NamedTuple):
    """The map z -> origin + turn * z. The size of `turn` is the scale."""

    origin: complex = 0j
    turn: complex = 1 + 0j

    @property
    def angle_deg(self) -> float:
        """Clockwise, as y runs down."""
        return float(np.angle(self.turn, deg=True))

    def apply(self, point: complex) -> complex:
        return self.origin + self.turn * point

    def after(self, inner: Pose) -> Pose:
        return Pose(self.apply(inner.origin), self.turn * inner.turn)

    def inverse(self) -> Pose:
        return Pose(-self.origin / self.turn, 1 / self.turn)

    def matrix(self) -> np.ndarray:
        """The 3×3 matrix of a map into pixels, on pixel centres as in OpenCV."""
        origin, turn = self.origin - (0.5 + 0.5j), self.turn
        return np.array([[turn.real, -turn.imag, origin.real], [turn.imag, turn.real, origin.imag], [0, 0, 1]])


class Solid(NamedTuple):
    """A rounded rectangle whose length lies along `heading`.

    `heights` are evenly spaced along the length. Within `bevel` of the edge the top falls away, by the share `droop`.
    A solid stands on the board, unless it is a `film`, whose height adds to whatever lies under it.
    """

    center: complex
    length: float
    width: float
    material: Material
    heights: tuple[float, ...]
    heading: complex = 1 + 0j
    radius: float = 0.0
    bevel: float = 0.0
    droop: float = 0.0
    film: bool = False
    opacity: float = 1.0

    def box(self, pose: Pose) -> Box:
        center, axis = pose.apply(self.center), pose.turn * self.heading
        along, across = self.length / 2 - self.radius, self.width / 2 - self.radius
        cos, sin, corner = abs(axis.real), abs(axis.imag), self.radius * abs(axis)
        half_x, half_y = along * cos + across * sin + corner, along * sin + across * cos + corner
        return center.real - half_x, center.imag - half_y, center.real + half_x, center.imag + half_y


class Strokes(NamedTuple):
    """A film of lines with round ends. `segments` is complex, (n, 2); a segment of no length is a dot."""

    segments: np.ndarray
    width: float
    material: Material
    height: float = 0.0
    opacity: float = 1.0

    def box(self, pose: Pose) -> Box:
        points = pose.origin + pose.turn * self.segments
        x, y, half = points.real, points.imag, self.width * abs(pose.turn) / 2
        return float(x.min()) - half, float(y.min()) - half, float(x.max()) + half, float(y.max()) + half


class Plot(NamedTuple):
    """A film wherever all these layers of artwork are dark."""

    layers: tuple[Layer, ...]
    material: Material
    height: float
    opacity: float = 1.0

    def box(self, pose: Pose) -> Box:
        x1, y1, x2, y2 = self.layers[0].box_xyxy.tolist()
        return Solid(complex(x1 + x2, y1 + y2) / 2, x2 - x1, y2 - y1, self.material, ()).box(pose)


Shape = Solid | Strokes | Plot


class Group(NamedTuple):
    """Shapes that move together, painted in order. None lies further than `reach` from the pose's origin."""

    shapes: Sequence[Shape]
    pose: Pose = Pose()
    reach: float = float("inf")


def disc(center: complex, diameter: float, material: Material, height: float) -> Solid:
    return Solid(center, diameter, diameter, material, (height,), radius=diameter / 2)


def path(points: Sequence[complex] | np.ndarray) -> np.ndarray:
    """The (n - 1, 2) segments that join n points."""
    return np.array([points[:-1], points[1:]], complex).T


def box_of(groups: Iterable[Group], view: Pose) -> Box:
    """The smallest upright box round the groups, in the view's coordinates."""
    boxes = [shape.box(view.after(group.pose)) for group in groups for shape in group.shapes]
    left, top, right, bottom = zip(*boxes, strict=True)
    return min(left), min(top), max(right), max(bottom)


def boxes_touch(first: Box, second: Box, gap: float = 0.0) -> bool:
    return (
        first[0] < second[2] + gap
        and second[0] < first[2] + gap
        and first[1] < second[3] + gap
        and second[1] < first[3] + gap
    )
