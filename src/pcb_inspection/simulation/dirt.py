"""Specks, spots, fibres, smears and flux."""

import cmath
from collections.abc import Sequence

import numpy as np

from .chance import Chance
from .shapes import Finish, Shape, Solid, Strokes, disc, path
from .styles import any_color

_USUAL_COLORS = (
    (0.05, 0.06, 0.07),
    (0.12, 0.22, 0.36),
    (0.15, 0.48, 0.68),
    (0.5, 0.53, 0.55),
    (0.62, 0.76, 0.82),
    (0.9, 0.92, 0.92),
)


def dirt_shapes(size_mm: float, mm_per_px: float, chance: Chance) -> list[Shape]:
    """One piece of dirt about the origin, roughly `size_mm` across. `stained` gives it its colour."""
    kind = chance.choices(["spot", "speck", "fibre", "smear", "flux"], [3, 3, 2, 1, 1])[0]
    heading = chance.direction()
    height = 0.0 if chance.happens(0.45) else chance.log_uniform(0.02, min(0.35, max(0.03, size_mm)))
    if kind == "spot" or size_mm < 9 * mm_per_px:
        width = max(size_mm * chance.choice([1, chance.uniform(0.4, 1)]), min(size_mm, 4 * mm_per_px))
        return [_ellipse(size_mm, width, heading, height)]
    if kind == "fibre":
        curl = chance.uniform(-0.3, 0.3)
        steps = [heading * cmath.rect(size_mm / 7, curl * index + chance.spread(0.2)) for index in range(10)]
        points = np.cumsum(steps)
        width = max(chance.uniform(0.03, 0.08), 2 * mm_per_px)
        return [Strokes(path(points - points.mean()), width, "hole", min(height, width))]
    if kind == "smear":
        streaks = [
            np.array([[-0.5, 0.5]]) * size_mm * chance.uniform(0.4, 0.8) + chance.scatter(0.09 * size_mm)
            for _ in range(4)
        ]
        segments = np.concatenate(streaks) * heading
        return [Strokes(segments, share * size_mm, "hole", 0.0, 0.5) for share in (0.24, 0.17, 0.1)]
    lumps = np.array([[0j, chance.direction() * size_mm * chance.uniform(0.1, 0.35)] for _ in range(5)])
    if kind == "flux":
        return [Strokes(lumps, 0.5 * size_mm, "hole", 0.2 * height, 0.6), Strokes(lumps, 0.3 * size_mm, "hole", 0, 0.3)]
    crumbs = np.array([[chance.scatter(0.2 * size_mm)] * 2 for _ in range(4)])
    return [Strokes(lumps, 0.3 * size_mm, "hole", height), Strokes(crumbs, 0.2 * size_mm, "hole")]


def speck(diameter_mm: float) -> list[Shape]:
    """A round, flat speck of an exact size."""
    return [disc(0j, diameter_mm, "hole", 0.0)._replace(film=True)]


def _ellipse(length: float, width: float, heading: complex, height: float) -> Solid:
    return Solid(0j, length, width, "hole", (height,), heading, width / 2, width / 3, 0.6, film=True)


def stained(shapes: Sequence[Shape], under: np.ndarray, min_contrast: float, chance: Chance) -> list[Shape]:
    """Give dirt a colour that stands out from most of the (3, n) albedo under it.

    `min_contrast` is a share of full scale, in the colour channel that differs most.
    """
    usual = chance.sample(_USUAL_COLORS, len(_USUAL_COLORS))
    colors = np.array([any_color(chance), *usual] if chance.happens(0.25) else usual)
    opacity = 1 - np.prod([1 - shape.opacity for shape in shapes])
    differences = np.abs(colors[:, :, None] - under).max(axis=1)
    contrast = opacity * np.sort(differences, axis=1)[:, under.shape[1] // 5]
    blue, green, red = colors[np.argmax(np.minimum(contrast, min_contrast))].tolist()  # the first that is enough
    finish: Finish = (blue, green, red, chance.uniform(0, 0.2))
    return [shape._replace(material=finish) for shape in shapes]
