"""The standard packages of simulated boards, and made-up ones for training."""

from dataclasses import replace

from .chance import Chance
from .packages import FOOT_MM, LAND_MM, Package, block, chip, connector, electrolytic, leaded, melf, tabbed
from .shapes import Solid

_QUAD = (1 + 0j, 1j, -1 + 0j, -1j)

CATALOGUE = {
    "r0402": chip("R", 1.0, 0.5, 0.35, "resistor"),
    "c0402": chip("C", 1.0, 0.5, 0.5, "ceramic", 0.24),
    "r0603": chip("R", 1.6, 0.8, 0.45, "resistor", 0.17),
    "c0603": chip("C", 1.6, 0.8, 0.8, "ceramic"),
    "r0805": chip("R", 2.0, 1.25, 0.55, "resistor", 0.17),
    "c0805": chip("C", 2.0, 1.25, 1.0, "ceramic"),
    "r1206": chip("R", 3.2, 1.6, 0.6, "resistor", 0.14),
    "tantalum": chip("C", 3.2, 1.6, 1.6, "tantalum", 0.1),
    "melf": melf(3.5, 1.4),
    "sot23": leaded("Q", 2.9 + 1.3j, 1.0, {1j: 2, -1j: 1}, 1.9, 0.65 + 0.42j),
    "sot23_6": leaded("U", 2.9 + 1.6j, 1.1, {1j: 3, -1j: 3}, 0.95, 0.7 + 0.4j),
    "sot223": tabbed(6.5 + 3.5j, 1.6, 2.3, 1.7 + 0.7j),
    "soic8": leaded("U", 4.9 + 3.9j, 1.5, {1j: 4, -1j: 4}, 1.27, 1.05 + 0.42j),
    "soic14": leaded("U", 8.65 + 3.9j, 1.5, {1j: 7, -1j: 7}, 1.27, 1.05 + 0.42j),
    "tssop16": leaded("U", 5.4 + 4.4j, 1.1, {1j: 8, -1j: 8}, 0.65, 1.0 + 0.27j),
    "qfp32": leaded("U", 7 + 7j, 1.4, dict.fromkeys(_QUAD, 8), 0.8, 1.0 + 0.36j),
    "qfp44": leaded("U", 10 + 10j, 2.0, dict.fromkeys(_QUAD, 11), 0.8, 1.3 + 0.34j),
    "qfp48": leaded("U", 7 + 7j, 1.4, dict.fromkeys(_QUAD, 12), 0.5, 1.0 + 0.22j),
    "electrolytic4": electrolytic(4.0, 5.4),
    "electrolytic5": electrolytic(5.0, 5.4),
    "connector4": connector(4, 1.25, 3.2, 3.4),
    "connector6": connector(6, 1.0, 2.9, 2.9),
    "inductor": block(3 + 3j, 1.5, "ferrite", 0.4),
    "crystal": block(3.2 + 2.5j, 0.8, "can", 0.25),
}
HELD_OUT_PACKAGES = ("melf", "sot223", "qfp44")
TRAINING_PACKAGES = {name: package for name, package in CATALOGUE.items() if name not in HELD_OUT_PACKAGES}
_BODY_MATERIALS = ("plastic", "plastic", "ceramic", "resistor", "tantalum", "housing", "ferrite", "can")


def training_package(chance: Chance, pins: bool) -> Package:
    """A standard or a made-up package. With `pins`, it has leads that stand side by side."""
    if chance.happens(0.35):
        return chance.choice([package for package in TRAINING_PACKAGES.values() if bool(package.neighbours) == pins])
    return _made_up_leaded(chance) if pins else _made_up_leadless(chance)


def _made_up_leaded(chance: Chance) -> Package:
    pitch = chance.log_uniform(0.45, 2.0)
    count = chance.randint(2, 9 if pitch < 1 else 5)
    if chance.happens(0.1):
        return connector(count, max(pitch, 0.8), chance.uniform(2, 4), chance.uniform(1.5, 3.5))
    width = pitch * chance.uniform(0.3, 0.65)
    pin_size = complex(min(2.5, max(0.5, width * chance.log_uniform(1.2, 5))), width)
    length = (count + chance.uniform(0, 1.5)) * pitch
    sides = chance.choices([(1j, -1j), _QUAD, (1j,)], [6, 2, 1])[0]
    size = complex(length, length if sides == _QUAD else max(1.0, length * chance.uniform(0.35, 1.2)))
    material = "plastic" if chance.happens(0.75) else chance.choice(_BODY_MATERIALS)
    return leaded("U", size, chance.log_uniform(0.6, 3), dict.fromkeys(sides, count), pitch, pin_size, material)


def _made_up_leadless(chance: Chance) -> Package:
    material, kind = chance.choice(_BODY_MATERIALS), chance.random()
    if kind < 0.1:
        return electrolytic(chance.uniform(2.5, 7), chance.uniform(2, 8))
    length, height = chance.log_uniform(0.9, 6), chance.log_uniform(0.25, 2.5)
    if kind < 0.35:
        return block(complex(length, length * chance.uniform(0.4, 1)), height, material, chance.choice([0, 0.2, 1]))
    width = length * chance.uniform(0.35, 0.75)
    return chip("R", length, width, min(height, 1.5 * width), material, chance.uniform(0.1, 0.3))


def boxy(package: Package, chance: Chance) -> Package:
    """The package as a plain drawing would show it: square corners, level tops, and flat lands or none."""

    def square(solid: Solid, height: float) -> Solid:
        circle = solid.radius >= min(solid.length, solid.width) / 2
        return solid._replace(heights=(height,), bevel=0.0, radius=solid.radius if circle else 0.0)

    pin_mm = chance.uniform(0.5 * FOOT_MM, max(FOOT_MM, 0.45 * min(package.height, 1.5)))
    land_mm = chance.choice([0.0, LAND_MM, 0.5 * pin_mm])
    lands = [square(solid, land_mm)._replace(material="pad") for solid in package.lands]
    body = [square(solid, max(solid.heights)) for solid in package.body]
    if chance.happens(0.3):
        body = [solid for solid in body if not solid.film]
    return replace(
        package,
        body=body,
        pins=[square(pin, pin_mm) for pin in package.pins],
        lands=lands if chance.happens(0.6) else [],
        marking_size=package.marking_size if chance.happens(0.3) else 0j,
    )
