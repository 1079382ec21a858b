"""Put the five defects into an assembly, and keep what each one's box is drawn round."""

from __future__ import annotations

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass

from ..result import Box
from .assembly import Assembly, Mounted
from .chance import Chance
from .dirt import dirt_shapes, stained
from .packages import LAND_MM
from .raster import ALBEDO, blank, paint
from .shapes import Finish, Group, Pose, Shape, Solid, box_of, boxes_touch

LIFT_MM = (0.08, 0.4)
MIN_SHIFT_MM = 0.2
_GAP_MM = 0.5  # between two defects, so that each is a thing of its own
_PROBE_PX = 6


@dataclass(frozen=True)
class Flaw:
    label: str
    extent: list[Group]


class Spoiler:
    """Spoils an assembly. Each method adds one defect, or returns False and changes nothing if there is no room.

    `mm_per_px` sets the least size that shows. With `varied`, defects also take forms that only drawings have.
    """

    def __init__(
        self, assembly: Assembly, palette: Mapping[str, Finish], mm_per_px: float, chance: Chance, varied: bool = False
    ) -> None:
        self.assembly, self.palette, self.mm_per_px = assembly, palette, mm_per_px
        self.chance, self.varied = chance, varied
        self.flaws: list[Flaw] = []
        self._taken: list[Box] = []

    def add(self, label: str, item: Mounted, point: complex) -> bool:
        """A defect of this kind: dirt at `point`, or any other on the part `item`."""
        package, chance = item.part.package, self.chance
        if label == "component_missing":
            return self.remove(item)
        if label == "component_shift":
            return self.shift(item)
        if label == "lifted_pin":
            return bool(package.pins) and self.lift(item, chance.randrange(len(package.pins)))
        if label == "solder_bridging":
            return bool(package.neighbours) and self.bridge(item, chance.choice(package.neighbours))
        if self.varied:
            size_mm = max(0.05, self.mm_per_px * chance.log_uniform(4, 70))
        else:
            size_mm = max(chance.log_uniform(0.25, 1.5), 6 * self.mm_per_px)
        return self.soil(dirt_shapes(size_mm, self.mm_per_px, chance), point)

    def remove(self, item: Mounted) -> bool:
        if not self._record("component_missing", [Group(item.part.package.shapes, item.part.pose)]):
            return False
        item.present = False
        left = self.chance.choice(["solder", "solder", "paste", "pad"])
        item.lands = [_vacated(land, left) for land in item.lands]
        if self.varied and self.chance.happens(0.15):
            item.lands = []
        return True

    def shift(self, item: Mounted) -> bool:
        package, chance = item.part.package, self.chance
        least = max(MIN_SHIFT_MM, 3 * self.mm_per_px)
        most = max(1.5 * least, 0.6 * min(package.size.imag, package.size.real, 4 if self.varied else 1.6))
        kind = chance.choices(["slide", "turn", "both"], [5, 2, 3])[0]
        slide, angle = 0j, 0.0
        if kind != "turn":
            heading = chance.direction() if chance.happens(0.6) else chance.choice([1, -1, 1j, -1j])
            slide = heading * chance.log_uniform(least, most)
        if kind != "slide":
            # The ends must move as far as a slide would. Turning a round part about its centre would show too little.
            arm = max(package.body[0].length, package.size.real - 0.6) / 2
            angle = chance.choice([-1, 1]) * min(math.pi / 4, 1.2 * chance.log_uniform(least, most) / arm)
            if kind == "turn" and package.body[0].radius > 0.3 * package.body[0].width:
                slide = chance.direction() * chance.log_uniform(least, most)
        pose = item.part.pose.after(Pose(slide, cmath.rect(1, angle)))
        if not self._record("component_shift", [Group(package.shapes, item.part.pose), Group(package.shapes, pose)]):
            return False
        item.pose = pose
        item.lands = [_vacated(land, "solder") for land in item.lands]
        return True

    def lift(self, item: Mounted, *indexes: int) -> bool:
        """Raise these leads, which may stand side by side. Each is a defect of its own."""
        if not self._record("lifted_pin", *([Group([item.pins[index]], item.pose)] for index in indexes)):
            return False
        for index in indexes:
            item.pins[index] = self._lifted(item.pins[index])
        return True

    def _lifted(self, pin: Solid) -> Solid:
        chance = self.chance
        lift_mm = chance.uniform(*LIFT_MM)
        shares = [
            0.75,
            0.8,
            0.85,
            0.9,
            0.95,
            1.0,
            1.0,
        ]  # from the body to the toe; slopes, and so colour, change little
        if self.varied:
            bent = [0.15, 0.35, 0.7, 0.9, 0.95, 1.0, 1.0]
            ramp = [step / 6 for step in range(7)]
            shares = chance.choice([shares, [1.0] * 7, bent, ramp if lift_mm > 0.14 else bent])
            lift_mm *= 2 if chance.happens(0.15) else 1
        seated = pin.heights if len(pin.heights) > 1 else pin.heights * 7
        heights = tuple(height + share * lift_mm for height, share in zip(seated, shares, strict=True))
        return pin._replace(heights=heights)

    def bridge(self, item: Mounted, index: int) -> bool:
        """Join the feet of leads `index` and `index + 1`."""
        first, second, chance = item.pins[index], item.pins[index + 1], self.chance
        pitch = abs(second.center - first.center)
        length = max(first.length * chance.uniform(0.3, 0.9 if self.varied else 0.6), 3 * self.mm_per_px)
        span = pitch + first.width * (chance.uniform(-0.6, 1.2) if self.varied else chance.uniform(0, 0.6))
        outwards = (first.length - length) / 2 * chance.uniform(-0.3 if self.varied else 0.5, 1.1)
        center = (first.center + second.center) / 2 + first.heading * outwards
        small, height = min(length, span), first.heights[-1] + chance.uniform(0.03, 0.15)
        blob = Solid(center, length, span, "solder", (height,), first.heading, 0.45 * small, 0.5 * small, 0.55)
        if self.varied and not first.bevel:
            blob = blob._replace(
                material=chance.choice(["solder", "lead"]),
                heights=(chance.choice([height, first.heights[-1], chance.uniform(0.05, height)]),),
                radius=chance.choice([0, 0.5]) * small,
                bevel=0.0,
            )
        group = Group([blob], item.pose)
        if not self._record("solder_bridging", [group]):
            return False
        self.assembly.extras.append(group)
        return True

    def soil(self, shapes: list[Shape], point: complex) -> bool:
        group = Group(shapes, Pose(point))
        if not self._record("dirt", [group]):
            return False
        left, top, right, bottom = self._taken[-1]
        scale = _PROBE_PX / max(right - left, bottom - top)
        probe = blank(self.palette["mask"], 0.0, _PROBE_PX, _PROBE_PX)
        view = Pose(complex(_PROBE_PX, _PROBE_PX) / 2 - scale * point, scale)
        paint(probe, self.assembly.scene(), view, self.palette)
        shapes = stained(shapes, probe[ALBEDO].reshape(3, -1), 0.13 if self.varied else 0.25, self.chance)
        self.assembly.extras.append(Group(shapes, group.pose))
        return True

    def _record(self, label: str, *extents: list[Group]) -> bool:
        boxes = [box_of(extent, Pose()) for extent in extents]
        if any(boxes_touch(box, other, _GAP_MM) for box in boxes for other in self._taken):
            return False
        self._taken += boxes
        self.flaws += [Flaw(label, extent) for extent in extents]
        return True


def _vacated(land: Solid, material: str) -> Solid:
    """A land with no terminal to draw the solder up."""
    if land.material != "solder":
        return land
    return land._replace(material=material, heights=(LAND_MM if material == "pad" else 0.13,))
