"""Whole designs: seeded ones, and panels of them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..errors import InputError
from .artwork import copper, silkscreen, substrate, tooling
from .chance import Chance
from .design import Floor, Part, populate
from .shapes import Group, Pose, disc

if TYPE_CHECKING:
    from ..cad.placements import Placement

MAX_SIDE_MM = 700
_RIM_MM = 0.8  # along the board's edge, kept free of parts and copper
_MARK_MM = 1.2


@dataclass(frozen=True)
class Design:
    """About its own centre, with y down."""

    size: complex
    bare: list[Group]
    parts: list[Part]
    marks: list[complex] = field(default_factory=list)  # where each unit of a panel would be marked bad

    def placements(self) -> list[Placement]:
        """As a placement file would have them. Those of a panel are its first unit's."""
        from ..cad.placements import Placement

        parts = self.parts[: len(self.parts) // max(len(self.marks), 1)]
        return [
            Placement(p.designator, p.pose.origin.real, -p.pose.origin.imag, -p.pose.angle_deg % 360, "top")
            for p in parts
        ]


def seeded_design(size: complex, chance: Chance) -> Design:
    if max(size.real, size.imag) > MAX_SIDE_MM:
        raise InputError(f"a simulated board is at most {MAX_SIDE_MM} mm a side")
    floor = Floor(size - 2 * complex(_RIM_MM, _RIM_MM), gap=0.6)
    holes = tooling(floor)
    populate(floor, chance)
    if not floor.parts:
        raise InputError(f"a board of {size.real:.3g}×{size.imag:.3g} mm has no room for parts")
    traces = copper(floor, chance, chance.uniform(0.15, 0.22), most=1000, poured=chance.happens(0.5))
    return Design(size, [Group([substrate(0j, size), *traces, *holes, *silkscreen(floor, chance, 0.65)])], floor.parts)


def panel_of(unit: Design, rows: int, columns: int) -> Design:
    """Each unit has a white dot beside it, on a strip of its own, which ink would cover to mark it bad."""
    pitch = unit.size + 2 * _MARK_MM
    size = complex(columns * pitch.real, rows * pitch.imag)
    bare, parts, marks = [Group([substrate(0j, size)])], [], []
    for row in range(rows):
        for column in range(columns):
            corner = complex(column * pitch.real, row * pitch.imag) - size / 2
            pose = Pose(corner + 2 * _MARK_MM + unit.size / 2)
            marks.append(corner + complex(_MARK_MM, 3 * _MARK_MM))
            bare += [
                *(Group(group.shapes, pose, abs(unit.size)) for group in unit.bare),
                Group([disc(marks[-1], _MARK_MM, "silk", 0.01)]),
            ]
            parts += [replace(part, pose=pose.after(part.pose)) for part in unit.parts]
    return Design(size, bare, parts, marks)
