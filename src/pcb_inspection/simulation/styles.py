"""How a scene looks: the named styles of boards, and random ones for training."""

import colorsys
from dataclasses import dataclass
from typing import Literal

from .chance import Chance
from .shapes import Finish

_COMMON: dict[str, Finish] = {
    "belt": (0.17, 0.16, 0.15, 0.0),
    "laminate": (0.2, 0.3, 0.3, 0.0),
    "hole": (0.04, 0.05, 0.04, 0.0),
    "silk": (0.86, 0.89, 0.88, 0.0),
    "pad": (0.36, 0.66, 0.8, 0.5),
    "solder": (0.7, 0.69, 0.68, 1.0),
    "paste": (0.46, 0.46, 0.46, 0.1),
    "lead": (0.72, 0.73, 0.74, 0.7),
    "plastic": (0.14, 0.135, 0.13, 0.12),
    "resistor": (0.1, 0.09, 0.09, 0.15),
    "ceramic": (0.33, 0.48, 0.63, 0.1),
    "tantalum": (0.16, 0.56, 0.82, 0.12),
    "ferrite": (0.27, 0.26, 0.26, 0.05),
    "housing": (0.68, 0.78, 0.82, 0.1),
    "can": (0.74, 0.73, 0.72, 0.45),
    "marking": (0.48, 0.52, 0.54, 0.0),
    "print": (0.16, 0.1, 0.08, 0.1),
}


@dataclass(frozen=True)
class Style:
    palette: dict[str, Finish]
    lighting: Literal["lamp", "tricolor"] = "lamp"
    relief: float = 1.0  # 0 shows the albedo alone
    lamp: complex = -0.25 - 0.35j  # towards the lamp, as the tangent of its angle from the vertical
    ambient: float = 0.45
    glint: float = 0.55
    occlusion: float = 0.4
    texture: Literal["grain", "weave"] = "grain"
    texture_depth: float = 0.035
    texture_mm: float = 0.035
    bumps: float = 0.14  # roughness of metal, as a slope; it differs from board to board


def _masked(mask: tuple[float, float, float], trace: tuple[float, float, float], **others: Finish) -> Style:
    return Style({**_COMMON, "mask": (*mask, 0.15), "trace": (*trace, 0.15), **others})


HELD_OUT_STYLE = "tricolor"
STYLES = {
    "green": _masked((0.17, 0.31, 0.05), (0.22, 0.45, 0.1)),
    "blue": _masked((0.42, 0.19, 0.05), (0.58, 0.3, 0.08)),
    "red": _masked((0.11, 0.1, 0.5), (0.14, 0.17, 0.68)),
    "black": _masked((0.08, 0.075, 0.07), (0.13, 0.125, 0.12), belt=(0.42, 0.45, 0.36, 0.0)),
    "white": _masked((0.8, 0.83, 0.82), (0.87, 0.88, 0.9), silk=(0.1, 0.1, 0.1, 0.0)),
    HELD_OUT_STYLE: Style(
        {
            **_COMMON,
            "belt": (0.55, 0.6, 0.62, 0.0),
            "mask": (0.36, 0.12, 0.28, 0.1),
            "trace": (0.44, 0.22, 0.47, 0.1),
            "silk": (0.35, 0.85, 0.9, 0.0),
            "pad": (0.35, 0.5, 0.8, 0.6),
            "plastic": (0.2, 0.25, 0.3, 0.1),
            "resistor": (0.45, 0.3, 0.08, 0.1),
            "ceramic": (0.55, 0.62, 0.55, 0.1),
            "housing": (0.2, 0.45, 0.2, 0.1),
        },
        lighting="tricolor",
        texture="weave",
        texture_depth=0.07,
        texture_mm=0.06,
    ),
}
ORDINARY_STYLES = tuple(name for name in STYLES if name != HELD_OUT_STYLE)


def random_style(chance: Chance, flat: bool) -> Style:
    """Any palette under the lamp, from matt to glossy. A `flat` style has no shading."""
    palette = dict(STYLES[chance.choice(("green", *ORDINARY_STYLES))].palette)
    freedom, glossiness = chance.choice([0.0, 0.15, 0.5, 1.0]), chance.uniform(0.2, 1.2)
    for name, usual in palette.items():
        if chance.happens(freedom / 3 if name in ("solder", "lead") else freedom):
            color = any_color(chance)
        else:
            gain = chance.uniform(0.7, 1.3)
            color = [min(1.0, max(0.0, gain * channel + chance.uniform(-0.04, 0.04))) for channel in usual[:3]]
        palette[name] = (color[0], color[1], color[2], min(1.0, usual[3] * glossiness))
    if chance.happens(0.6):
        blue, green, red, gloss = palette["mask"]
        gain = chance.uniform(0.7, 1.6)
        palette["trace"] = (min(1.0, blue * gain), min(1.0, green * gain), min(1.0, red * gain), gloss)
    if flat and chance.happens(0.5):
        palette["pad"] = palette[chance.choice(["lead", "solder"])]
    return Style(
        palette,
        relief=0.0 if flat else chance.choice([1.0, chance.uniform(0.2, 1)]),
        lamp=chance.direction() * chance.uniform(0, 1.1),
        ambient=chance.uniform(0.2, 0.8),
        glint=chance.uniform(0, 1),
        occlusion=chance.uniform(0, 0.6),
        texture_depth=0.0 if chance.happens(0.6 if flat else 0.1) else chance.log_uniform(0.01, 0.12),
        texture_mm=chance.log_uniform(0.015, 0.3),
        bumps=chance.uniform(0, 0.2),
    )


def any_color(chance: Chance) -> list[float]:
    return list(colorsys.hsv_to_rgb(chance.random(), chance.random(), chance.uniform(0.05, 1)))
