"""One layer of artwork as polygons, and its picture."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from ..geometry import corners, map_points, scaling

_ARC_ERROR_MM = 0.002
_SUBPIXEL_BITS = 4
_OVERSAMPLE = 3  # OpenCV fills every pixel that an outline touches
_STRIP_PX = 1024


@dataclass(frozen=True, eq=False)
class Layer:
    """Polygons (n, 2) in mm, painted in order. One that is not dark erases."""

    polygons: list[np.ndarray] = field(default_factory=list)
    dark: list[bool] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.polygons)

    @cached_property
    def boxes_xyxy(self) -> np.ndarray:
        return np.array([[*polygon.min(0), *polygon.max(0)] for polygon in self.polygons]).reshape(-1, 4)

    @property
    def box_xyxy(self) -> np.ndarray:
        return np.concatenate([self.boxes_xyxy[:, :2].min(0), self.boxes_xyxy[:, 2:].max(0)])

    def render(self, image_from_mm: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
        """How much of each pixel is covered, from 0 to 255."""
        width, height = size_wh
        image = np.zeros((height, width), np.uint8)
        places = map_points(image_from_mm, corners(self.boxes_xyxy))
        low, high = places.min(1), places.max(1)
        fine_from_mm = scaling(_OVERSAMPLE) @ image_from_mm
        for top in range(0, height, _STRIP_PX):
            rows = min(_STRIP_PX, height - top)
            strip = np.zeros((rows * _OVERSAMPLE, width * _OVERSAMPLE), np.uint8)
            for index in np.flatnonzero(((high >= (-1, top - 1)) & (low <= (width, top + rows))).all(1)):
                points = self.polygons[index] @ fine_from_mm[:2, :2].T + (fine_from_mm[:2, 2] - (0, top * _OVERSAMPLE))
                fixed = np.rint(points * 2**_SUBPIXEL_BITS).astype(np.int32)
                cv2.fillPoly(strip, [fixed], 255 * self.dark[index], cv2.LINE_8, _SUBPIXEL_BITS)
            image[top : top + rows] = cv2.resize(strip, (width, rows), interpolation=cv2.INTER_AREA)
        return image


def layer_of(objects: list[Any]) -> Layer:
    """From gerbonara's objects. Its own conversion of arcs and turned rectangles to polygons is wrong in 1.5."""
    from gerbonara.utils import MM

    primitives = [primitive for item in objects for primitive in item.to_primitives(MM)]
    shapes = [(points, primitive.polarity_dark) for primitive in primitives if len(points := _outline(primitive))]
    return Layer([np.column_stack([points.real, points.imag]) for points, _ in shapes], [dark for _, dark in shapes])


def _outline(shape: Any) -> np.ndarray:
    """As complex numbers."""
    kind = type(shape).__name__
    if kind == "Circle":
        return _arc(center := complex(shape.x, shape.y), center + shape.r, center + shape.r, False)
    if kind == "Rectangle":
        half = np.array([1, -1, -1, 1]) * shape.w / 2 + 0.5j * shape.h * np.array([1, 1, -1, -1])
        return complex(shape.x, shape.y) + half * np.exp(1j * shape.rotation)
    if kind == "ArcPoly":
        points = [complex(*point) for point in shape.outline]
        runs = [np.array([point]) for point in points]
        for index, arc in enumerate(shape.arc_centers[: len(points)]):
            if arc and arc[0] is not None:
                runs[index] = _arc(complex(*arc[1]), points[index], points[(index + 1) % len(points)], arc[0])
        return np.concatenate(runs) if runs else np.zeros(0)
    ends = np.array([complex(shape.x1, shape.y1), complex(shape.x2, shape.y2)])
    return _stroke(
        _arc(complex(shape.cx, shape.cy), ends[0], ends[1], shape.clockwise) if kind == "Arc" else ends, shape.width
    )


def _arc(center: complex, start: complex, end: complex, clockwise: bool) -> np.ndarray:
    """A whole circle if it ends where it starts."""
    if (radius := abs(start - center)) < 1e-9:
        return np.array([start, end])
    sense = -1 if clockwise else 1
    sweep = 2 * np.pi if abs(end - start) < 1e-7 else sense * np.angle((end - center) / (start - center)) % (2 * np.pi)
    steps = 2 + int(sweep * np.sqrt(radius / (8 * _ARC_ERROR_MM)))
    return center + (start - center) * np.exp(1j * sense * sweep / steps * np.arange(steps + 1))


def _stroke(path: np.ndarray, width: float) -> np.ndarray:
    """The outline of a line with round ends."""
    aside = 0.5j * width * np.exp(1j * np.angle(np.gradient(path)))
    left, right = path + aside, path - aside
    if abs(path[0] - path[-1]) < 1e-7 and len(path) > 2:  # a ring's ends would overlap, and so leave a hole
        return np.concatenate([left, right[::-1]])
    return np.concatenate(
        [left, _arc(path[-1], left[-1], right[-1], True), right[::-1], _arc(path[0], right[0], left[0], True)]
    )
