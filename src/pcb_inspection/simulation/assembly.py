"""One build of a design: each part placed and soldered a little differently."""

from __future__ import annotations

import cmath
from dataclasses import dataclass, field

from .chance import Chance
from .design import Part
from .shapes import Group, Pose, Shape, Solid


@dataclass(frozen=True)
class Variation:
    """Standard deviations between good boards. Every draw is cut off at two of them."""

    placement_mm: float = 0.015  # along each axis
    rotation_rad: float = 0.007  # less for a large part, whose ends move no more than its centre
    seating_mm: float = 0.008  # of a body's height; leads vary half as much
    solder: float = 0.08  # share of the joint's height


@dataclass
class Mounted:
    """A part as built. Defects change these fields."""

    part: Part
    pose: Pose
    lands: list[Solid]
    pins: list[Solid]
    body: list[Solid]
    present: bool = True

    def shapes(self) -> list[Shape]:
        marking = [] if self.part.marking is None else [self.part.marking]
        return [*self.pins, *self.body, *marking]


@dataclass
class Assembly:
    bare: list[Group]
    mounted: list[Mounted]
    extras: list[Group] = field(default_factory=list)  # bridges and dirt

    def scene(self) -> list[Group]:
        """Everything to paint, from the bottom up."""
        lands, parts = [], []
        for item in self.mounted:
            reach = abs(item.part.package.size) / 2 + 0.1
            lands.append(Group(item.lands, item.part.pose, reach))
            if item.present:
                parts.append(Group(item.shapes(), item.pose, reach))
        return [*self.bare, *lands, *parts, *self.extras]


def assemble(bare: list[Group], parts: list[Part], variation: Variation, chance: Chance) -> Assembly:
    """A good board."""
    mounted = []
    for part in parts:
        package = part.package
        rotation = chance.spread(min(variation.rotation_rad, 2 * variation.placement_mm / abs(package.size)))
        pose = part.pose.after(Pose(chance.scatter(variation.placement_mm), cmath.rect(1, rotation)))
        lands = [_soldered(land, 1 + chance.spread(variation.solder)) for land in package.lands]
        pins = [_raised(pin, chance.spread(variation.seating_mm / 2)) for pin in package.pins]
        seating_mm = chance.spread(variation.seating_mm)
        body = [solid if solid.film else _raised(solid, seating_mm) for solid in package.body]
        mounted.append(Mounted(part, pose, lands, pins, body))
    return Assembly(bare, mounted)


def _raised(solid: Solid, rise_mm: float) -> Solid:
    return solid._replace(heights=tuple([height + rise_mm for height in solid.heights]))


def _soldered(land: Solid, amount: float) -> Solid:
    return land._replace(heights=tuple([height * amount for height in land.heights]))
