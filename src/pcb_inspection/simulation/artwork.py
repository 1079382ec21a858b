"""The bare board under a set of parts: copper, vias, silkscreen, holes and fiducials."""

import cmath
import math
from itertools import pairwise

import numpy as np

from .chance import Chance
from .design import Floor
from .lettering import ADVANCE, lettering
from .packages import LAND_MM
from .shapes import Shape, Solid, Strokes, disc, path

THICKNESS_MM = 1.6
_CELL_MM = 0.45  # of the grid on which traces keep clear of one another
_STEP_MM = 0.3
_BEND = cmath.rect(1, math.pi / 4)


def substrate(center: complex, size: complex) -> Solid:
    return Solid(center, size.real, size.imag, "mask", (0.0,), radius=1.0)


def tooling(floor: Floor) -> list[Shape]:
    """Mounting holes in the corners, and three fiducials. Call it first: it takes its room on the floor."""
    shapes: list[Shape] = []
    inset = floor.size / 2 - (1.6 + 1.6j)
    for index, corner in enumerate((inset, -inset, inset.conjugate(), -inset.conjugate())):
        floor.claim(corner, 3 + 3j)
        hole = disc(corner, 1.8, "belt", -THICKNESS_MM - LAND_MM)._replace(film=True)
        shapes += [disc(corner, 3.0, "pad", LAND_MM), hole]
        fiducial = corner - math.copysign(3.2, corner.real)
        if index and floor.claim(fiducial, 1.8 + 1.8j):
            shapes += [disc(fiducial, 1.8, "laminate", 0.0), disc(fiducial, 0.9, "pad", LAND_MM)]
    return shapes


def copper(floor: Floor, chance: Chance, width_mm: float, most: int, poured: bool) -> list[Shape]:
    """Up to `most` traces that fan out from the lands and end in vias, in a ground pour if `poured`."""
    starts = [
        (part.pose.apply(land.center), part.pose.turn * land.heading, land.length / 2)
        for part in floor.parts
        for land in part.package.lands or part.package.pins
    ]
    owners = {_cell(start): index for index, (start, _, _) in enumerate(starts)}
    segments: list[tuple[complex, complex]] = []
    vias = []
    for index in chance.sample(range(len(starts)), min(most, round(0.85 * len(starts)))):
        points = _route(*starts[index], index, owners, floor.size, chance)
        segments += pairwise(points)
        if floor.claim(points[-1], complex(width_mm + 0.3, width_mm + 0.3), gap=0.0):  # else it just ends
            vias.append((points[-1], points[-1]))
    if not segments:
        return []
    traces, dots = np.array(segments), np.array(vias)
    shapes: list[Shape] = []
    if poured:
        shapes.append(Solid(0j, floor.size.real, floor.size.imag, "trace", (0.0,), radius=0.6))
        shapes += [
            Solid(part.pose.origin, size.real, size.imag, "mask", (0.0,), part.pose.turn, 0.25)
            for part in floor.parts
            for size in [part.package.size + 0.4 + 0.4j]
        ]
        shapes.append(Strokes(traces, width_mm + 0.45, "mask"))
        if vias:
            shapes.append(Strokes(dots, width_mm + 0.75, "mask"))
    shapes.append(Strokes(traces, width_mm, "trace", 0.012))
    if vias:
        ring = chance.choice(["trace", "pad"])
        shapes += [Strokes(dots, width_mm + 0.36, ring), Strokes(dots, 0.26, "hole", -0.05)]
    return shapes


def _cell(point: complex) -> tuple[float, float]:
    return point.real // _CELL_MM, point.imag // _CELL_MM


def _route(
    start: complex,
    heading: complex,
    land_reach: float,
    net: int,
    owners: dict[tuple[float, float], int],
    size: complex,
    chance: Chance,
) -> list[complex]:
    """Walk out from a land, bending by 45°, until another net or the board's edge is in the way."""
    point = start + heading * land_reach
    points = [start]
    for _ in range(chance.randint(1, 4)):
        for _ in range(chance.randint(2, 12)):
            ahead = point + heading * 2 * _STEP_MM
            outside = abs(ahead.real) > size.real / 2 or abs(ahead.imag) > size.imag / 2
            if outside or owners.get(_cell(ahead), net) != net:
                return [*points, point]
            point += heading * _STEP_MM
            owners[_cell(point)] = owners[_cell(ahead)] = net
        points.append(point)
        heading *= _BEND if chance.happens(0.5) else _BEND.conjugate()
    return points


def silkscreen(floor: Floor, chance: Chance, text_mm: float) -> list[Shape]:
    """Corner marks round the larger parts, and a designator beside each part that has room for one."""
    segments = []
    for part in floor.parts:
        half = part.package.size / 2 + (0.15 + 0.15j)
        if half.imag > 1.2:
            for corner in (half, -half, half.conjugate(), -half.conjugate()):
                arms = [corner - math.copysign(0.7, corner.real), corner, corner - 1j * math.copysign(0.7, corner.imag)]
                segments.append(path([part.pose.apply(point) for point in arms]))
        text = part.designator
        size = complex(len(text) * ADVANCE * text_mm, text_mm)
        heading = 1 + 0j if part.pose.turn.real else -1j
        beside, beyond = 1j * (half.imag + size.imag / 2 + 0.15), half.real + size.real / 2 + 0.1
        for offset in chance.sample([beside, -beside, beyond, -beyond], 4):
            if floor.claim(part.pose.apply(offset), size * heading, gap=0.1):
                segments.append(lettering(text, part.pose.apply(offset), text_mm, heading))
                break
    return [Strokes(np.concatenate(segments), 0.15 * text_mm, "silk", 0.01)] if segments else []
