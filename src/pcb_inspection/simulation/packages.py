"""Component packages, each about its own centre with its length along x."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from .shapes import Group, Pose, Shape, Solid, box_of, disc

LAND_MM = 0.04  # a bare land's height over the mask
FOOT_MM = 0.2  # the top of a seated lead's foot


@dataclass(frozen=True)
class Package:
    """`lands` are the soldered pads, which stay when the part moves. `pins` are the leads that can lift or be
    bridged: they head away from the body, in order along each side."""

    prefix: str  # of its designator
    body: list[Solid]
    lands: list[Solid]
    pins: list[Solid] = field(default_factory=list)
    marking_size: complex = 0j  # the room for lettering on top
    marking_material: str = "marking"

    @cached_property
    def shapes(self) -> list[Shape]:
        return [*self.pins, *self.body]

    @cached_property
    def size(self) -> complex:
        """Of the courtyard: a rectangle about the centre that holds the part and its lands."""
        left, top, right, bottom = box_of([Group([*self.lands, *self.shapes])], Pose())
        return 2 * complex(max(-left, right), max(-top, bottom))

    @cached_property
    def height(self) -> float:
        return max(max(solid.heights) for solid in self.body)

    @cached_property
    def neighbours(self) -> list[int]:
        """Each index i for which pins i and i + 1 stand side by side."""
        pairs = enumerate(pairwise(self.pins))
        return [i for i, (a, b) in pairs if a.heading == b.heading and abs(a.center - b.center) < 3.6 * a.width]


def land(center: complex, length: float, width: float, heading: complex, heights: tuple[float, ...]) -> Solid:
    small = min(length, width)
    return Solid(center, length, width, "solder", heights, heading, 0.22 * small, 0.45 * small, 0.7)


def chip(prefix: str, length: float, width: float, height: float, material: str, cap_share: float = 0.2) -> Package:
    """A two-terminal part. `cap_share` is each metal end's share of the length."""
    cap, toe = cap_share * length, 0.14 + 0.08 * length
    edge = min(0.08, cap / 2, width / 4)
    body = [Solid(0j, length - cap, 0.96 * width, material, (0.96 * height,), 1, 0, edge, 0.1)]
    lands = []
    fillet = min(0.7 * height, 0.5)
    for end in (-1 + 0j, 1 + 0j):
        body.append(Solid(end * (length - cap) / 2, cap, width, "lead", (height,), end, edge / 2, edge, 0.12))
        slope = (0.3 * fillet, fillet, fillet, 0.55 * fillet, 0.3 * fillet)
        lands.append(land(end * (length + toe - cap) / 2, cap + toe, 1.12 * width, end, slope))
    marked = material == "resistor" and width > 0.7
    return Package(prefix, body, lands, [], complex(length - 2.3 * cap, 0.6 * width) if marked else 0j, "silk")


def melf(length: float, diameter: float) -> Package:
    """A glass cylinder with a cathode band."""
    square = chip("D", length, diameter, diameter, "tantalum", 0.14)
    body = [solid._replace(bevel=diameter / 2, droop=0.4) for solid in square.body]
    band = Solid(-0.22 * length + 0j, 0.13 * length, 0.94 * diameter, "plastic", (0.0,), film=True)
    return Package("D", [*body, band], square.lands)


def leaded(
    prefix: str,
    body_size: complex,
    height: float,
    pins_by_side: dict[complex, int],
    pitch: float,
    pin_size: complex,
    material: str = "plastic",
) -> Package:
    """A moulded body with gull-wing leads. The keys of `pins_by_side` are outward directions, such as 1j."""
    reach, width = pin_size.real, pin_size.imag
    shoulder = max(FOOT_MM, min(0.55 * height, 0.8))
    profile = (shoulder, shoulder, 0.5 * (shoulder + FOOT_MM), *[FOOT_MM] * 4)
    land_width = min(width + 0.14, (width + pitch) / 2 - 0.04) if pitch > width else width + 0.14
    pins, lands = [], []
    for side, count in pins_by_side.items():
        wall = (abs(side.real) * body_size.real + abs(side.imag) * body_size.imag) / 2
        for index in range(count):
            root = side * complex(wall, (index - (count - 1) / 2) * pitch)
            pins.append(
                Solid(root + side * reach / 2, reach, width, "lead", profile, side, 0.1 * width, 0.3 * width, 0.1)
            )
            fillet = (0.2, 0.22, 0.17, 0.17, 0.08)
            lands.append(land(root + side * (0.62 * reach + 0.12), 0.76 * reach + 0.24, land_width, side, fillet))
    small = min(body_size.real, body_size.imag)
    body = [Solid(0j, body_size.real, body_size.imag, material, (height,), 1, 0.04 * small, min(0.2, small / 8), 0.15)]
    if small > 2.5:
        corner = complex(0.18 * small, -0.18 * small) - body_size.conjugate() / 2
        body.append(disc(corner, min(0.14 * small, 0.7), "marking", -0.04)._replace(film=True, opacity=0.2))
    return Package(prefix, body, lands, pins, 0.6 * body_size)


def tabbed(body_size: complex, height: float, pitch: float, pin_size: complex) -> Package:
    """Three leads on one side and a wide heat tab on the other, as in SOT-223."""
    leads = leaded("U", body_size, height, {1j: 3}, pitch, pin_size)
    tab = leaded("U", body_size, height, {-1j: 1}, 0, complex(pin_size.real, 0.46 * body_size.real))
    return Package("U", [*tab.pins, *leads.body], leads.lands + tab.lands, leads.pins, leads.marking_size)


def connector(count: int, pitch: float, depth: float, height: float) -> Package:
    """A top-entry socket with one row of leads."""
    length = (count + 1.2) * pitch
    shell = leaded("J", complex(length, depth), height, {1j: count}, pitch, complex(1.5, 0.42 * pitch), "housing")
    well = Solid(0j, length - pitch, 0.55 * depth, "hole", (-0.5 * height,), film=True, opacity=0.45)
    contacts = [
        Solid(complex(pin.center.real), 0.3 * pitch, 0.25 * depth, "pad", (0.3 * height,), film=True)
        for pin in shell.pins
    ]
    return Package("J", [shell.body[0], well, *contacts], shell.lands, shell.pins)


def electrolytic(diameter: float, height: float) -> Package:
    """An aluminium can on a square plastic base."""
    side = 1.05 * diameter
    base = Solid(0j, side, side, "plastic", (0.25 * height,), 1, 0.12 * side, 0.15, 0.15)
    can = disc(0j, diameter, "can", height)._replace(bevel=0.09 * diameter, droop=0.06)
    polarity = Solid(-0.35 * diameter + 0j, 0.17 * diameter, 0.46 * diameter, "print", (0.0,), film=True)
    ends = (-1 + 0j, 1 + 0j)
    tabs = [Solid(end * (side / 2 + 0.2), 0.7, 0.6, "lead", (0.25,), end, 0.05, 0.15, 0.1) for end in ends]
    lands = [land(end * side / 2, 1.8, 1.1, end, (0.2, 0.22, 0.1)) for end in ends]
    body = [*tabs, base, can, polarity._replace(radius=0.08 * diameter)]
    return Package("C", body, lands, [], complex(0.48, 0.5) * diameter, "print")


def block(size: complex, height: float, material: str, roundness: float) -> Package:
    """A part with its terminals underneath, such as an inductor or a crystal. `roundness` is 0 to 1."""
    small = min(size.real, size.imag)
    body = Solid(0j, size.real, size.imag, material, (height,), 1, roundness * small / 2, 0.1 * small, 0.12)
    lands = [land(end * 0.42 * size.real, 0.3 * size.real, 0.6 * size.imag, end, (0.2, 0.2, 0.1)) for end in (-1, 1)]
    return Package("L", [body], lands, [], 0.5 * size, "print" if material == "can" else "marking")
