"""A scrap of a made-up board, laid out round the place that a training window looks at."""

from dataclasses import dataclass

from .artwork import THICKNESS_MM, copper, silkscreen
from .catalogue import boxy, training_package
from .chance import Chance
from .design import HEADINGS, Floor, Part
from .packages import LAND_MM, Package
from .shapes import Pose, Shape, Solid, disc

PIN_LABELS = ("lifted_pin", "solder_bridging")
MM_PER_PX = (0.012, 0.1)
_PIN_WIDTH_PX = (3, 32)
_LARGE_PART_SHARE = (0.3, 0.8)  # of the window's side


@dataclass(frozen=True)
class Patch:
    """The place for the defect is the origin. The first part is the one to get it, on its lead `pin` if need be."""

    bare: list[Shape]
    parts: list[Part]
    pin: int
    mm_per_px: float
    has_edge: bool


def lay_patch(label: str, size_px: int, drawn: bool, with_artwork: bool, chance: Chance) -> Patch:
    """A patch that suits this defect. If it is `drawn`, its parts are plain boxes."""

    def package(pins: bool) -> Package:
        picked = training_package(chance, pins)
        return boxy(picked, chance) if drawn else picked

    subject = package(label in PIN_LABELS or chance.happens(0.35))
    mm_per_px = _scale(label, subject, size_px, chance)
    pin, focus = 0, 0j
    if label in PIN_LABELS:
        pin = chance.choice(subject.neighbours) if label == "solder_bridging" else chance.randrange(len(subject.pins))
        focus = subject.pins[pin].center
    elif label == "dirt" and chance.happens(0.6):  # it is hardest to tell from a glint on leads and solder
        focus = chance.choice([*subject.lands, *subject.pins, *subject.body]).center + chance.scatter(0.15)
    elif label == "dirt":
        focus = chance.point(subject.size + (3 + 3j))

    side_mm = size_px * mm_per_px
    floor = Floor((1 + 1j) * (2 * side_mm + 2 * abs(subject.size) + 12), gap=chance.uniform(0.3, 1))
    floor.place(subject, Pose(-focus), chance)
    beyond_edge = _beyond_edge(floor, chance) if chance.happens(0.08) else []
    for _ in range(chance.randint(1, min(8, 3 + round(side_mm / 2)))):
        other = subject if chance.happens(0.2) else package(chance.happens(0.15))
        floor.place_row(other, 1 if other.pins else chance.randint(1, 3), (1 + 1j) * (side_mm + 2), chance, tries=8)
    bare = _artwork(floor, side_mm, chance) if with_artwork else []
    return Patch([*bare, *beyond_edge], floor.parts, pin, mm_per_px, bool(beyond_edge))


def _scale(label: str, package: Package, size_px: int, chance: Chance) -> float:
    finest, coarsest = MM_PER_PX
    if label in PIN_LABELS:
        pin = package.pins[0]
        finest = max(finest, pin.width / _PIN_WIDTH_PX[1], max(pin.length, 4 * pin.width) / (0.7 * size_px))
        coarsest = max(finest, min(coarsest, pin.width / _PIN_WIDTH_PX[0]))
    mm_per_px = finest * (coarsest / finest) ** (chance.triangular() if chance.happens(0.5) else chance.random())
    extent_mm = max(package.size.real, package.size.imag)
    if label in ("component_missing", "component_shift") and extent_mm > _LARGE_PART_SHARE[1] * size_px * mm_per_px:
        return extent_mm / (chance.uniform(*_LARGE_PART_SHARE) * size_px)
    return mm_per_px


def _beyond_edge(floor: Floor, chance: Chance) -> list[Shape]:
    """End the board a little way below the first part."""
    edge_y = max(floor.taken[0][3], 0.3) + chance.uniform(0.1, 1)
    side = floor.size.real
    floor.taken.append((-side, edge_y, side, side))
    return [Solid(1j * (edge_y + side / 2), side, side, "belt", (-THICKNESS_MM,), film=True)]


def _artwork(floor: Floor, side_mm: float, chance: Chance) -> list[Shape]:
    shapes: list[Shape] = []
    if chance.happens(0.8):
        shapes += copper(floor, chance, chance.log_uniform(0.1, 0.35), most=14, poured=chance.happens(0.25))
    for _ in range(chance.randint(0, 3)):  # long traces that only pass through
        width, center = chance.log_uniform(0.1, 0.8), chance.point((1 + 1j) * side_mm)
        heading = chance.choice(HEADINGS) if chance.happens(0.7) else chance.direction()
        shapes.append(Solid(center, side_mm * chance.uniform(0.4, 2), width, "trace", (0.0,), heading))
    for _ in range(chance.randint(0, 2)):  # test points and holes, which are round like dirt but on both boards
        center, diameter = chance.point((1 + 1j) * side_mm), chance.log_uniform(0.4, 2.5)
        if floor.claim(center, complex(diameter, diameter)):
            shapes.append(disc(center, diameter, "pad", LAND_MM))
            if chance.happens(0.6):
                depth = chance.choice([LAND_MM, THICKNESS_MM])
                shapes.append(disc(center, 0.55 * diameter, "hole", -depth)._replace(film=True))
    if chance.happens(0.6):
        shapes += silkscreen(floor, chance, chance.uniform(0.5, 1.2))
    return shapes
