"""Seeded board designs: which parts go where."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ..result import Box
from .catalogue import CATALOGUE
from .chance import Chance
from .lettering import ADVANCE, CHARACTERS, lettering
from .packages import Package
from .shapes import Pose, Strokes, boxes_touch

HEADINGS = (1 + 0j, 1j, -1 + 0j, -1j)
_SHADOW_PER_HEIGHT = 0.15  # extra room beside tall parts, so that the depth sensor can see their neighbours
_CHIPS = ("r0402", "c0402", "r0603", "r0603", "c0603", "c0603", "r0805", "c0805", "r1206")
_FEATURED = (
    ("qfp32", "qfp44", "qfp48"),
    ("soic8", "soic14", "tssop16"),
    ("connector4", "connector6"),
    ("electrolytic4", "electrolytic5"),
    ("sot23_6",),
    ("sot23",),
    ("soic8", "tssop16", "sot223"),
    ("melf", "tantalum"),
    ("crystal", "inductor"),
    ("sot23", "sot23_6"),
    ("sot223", "soic8", "electrolytic4"),
    ("melf", "tantalum", "sot23"),
)


@dataclass(frozen=True)
class Part:
    package: Package
    pose: Pose  # board from part
    marking: Strokes | None
    designator: str = ""


class Floor:
    """A rectangle about the origin that hands out room, with `gap` between any two things on it."""

    def __init__(self, size: complex, gap: float) -> None:
        self.size, self.gap = size, gap
        self.taken: list[Box] = []
        self.parts: list[Part] = []
        self._numbers: Counter[str] = Counter()

    def claim(self, center: complex, size: complex, gap: float | None = None) -> bool:
        """Take this room, if it is free. Flat things may ask for a smaller `gap`."""
        gap = self.gap if gap is None else gap
        half_x, half_y = abs(size.real) / 2, abs(size.imag) / 2
        if abs(center.real) + half_x > self.size.real / 2 or abs(center.imag) + half_y > self.size.imag / 2:
            return False
        box = (center.real - half_x, center.imag - half_y, center.real + half_x, center.imag + half_y)
        if any(boxes_touch(box, other, gap) for other in self.taken):
            return False
        self.taken.append(box)
        return True

    def place(self, package: Package, pose: Pose, chance: Chance) -> bool:
        """Put a part here, at one of `HEADINGS`, if there is room."""
        room = package.size + (2 + 2j) * _SHADOW_PER_HEIGHT * max(0.0, package.height - 1)
        if not self.claim(pose.origin, room * pose.turn):
            return False
        self._numbers[package.prefix] += 1
        self.parts.append(
            Part(package, pose, marking(package, chance), f"{package.prefix}{self._numbers[package.prefix]}")
        )
        return True

    def place_row(self, package: Package, count: int, region: complex, chance: Chance, tries: int) -> None:
        """Look for room in a region about the origin, then put up to `count` parts side by side."""
        for _ in range(tries):
            pose = Pose(chance.point(region), chance.choice(HEADINGS))
            if self.place(package, pose, chance):
                step = 1j * pose.turn * (package.size.imag + self.gap + 0.1)
                for index in range(1, count):
                    self.place(package, Pose(pose.origin + index * step, pose.turn), chance)
                return


def marking(package: Package, chance: Chance) -> Strokes | None:
    """Random lettering for the top of a package, if it has room for any."""
    room = package.marking_size
    if not room:
        return None
    count = 3 if room.real < 2.6 else 6
    height = min(room.imag, room.real / (count * ADVANCE))
    text = "".join(chance.choices(CHARACTERS[:10] if count == 3 else CHARACTERS, k=count))
    return Strokes(lettering(text, 0j, height), 0.13 * height, package.marking_material)


def populate(floor: Floor, chance: Chance) -> None:
    """Fill a board with a QFP where one fits, a spread of other packages, and rows of chips."""
    area = floor.size.real * floor.size.imag
    for index, names in enumerate(_FEATURED[: max(6, round(area / 110))]):
        fitting = [name for name in names if abs(CATALOGUE[name].size) < 0.6 * floor.size.imag] or names[:1]
        region = floor.size * (0.4 if index == 0 else 1)
        floor.place_row(CATALOGUE[chance.choice(fitting)], 1, region, chance, tries=200)
    for _ in range(round(area / 34)):
        floor.place_row(CATALOGUE[chance.choice(_CHIPS)], chance.randint(1, 4), floor.size, chance, tries=30)
