"""What teaching learns from the good boards."""

from dataclasses import dataclass

import numpy as np

from ...geometry import IntBox
from .appearance import Appearance
from .envelope import Span

RIM_PX = 4  # a variant's range reaches this far beyond its place, since each pixel's bounds draw on its neighbours


def without_rim(box: IntBox, shape: tuple[int, ...]) -> IntBox:
    (x1, y1), (x2, y2) = (
        (start and start + RIM_PX for start in box[:2]),
        (end if end == side else end - RIM_PX for end, side in zip(box[2:], shape[1::-1], strict=True)),
    )
    return x1, y1, max(x2, x1 + 1), max(y2, y1 + 1)


@dataclass(frozen=True, eq=False)
class Range:
    """What good boards look like in colour or in height, over a box of that grid."""

    box: IntBox
    span: Span
    noise_margin: float


@dataclass(frozen=True, eq=False)
class Look:
    color: Range  # at the screening level
    height: Range | None  # on the height grid


@dataclass(frozen=True, eq=False)
class Tolerances:
    boards: int
    look: Look
    # Other accepted looks of single parts. Each is accepted whole, and does not widen the other boards' range.
    variants: tuple[Look, ...]
    measured: np.ndarray | None  # uint8 mask on the height grid: every good board had valid depth here
    peaks: np.ndarray  # (n, 4): each good board's strongest difference from the others, as in Scores
    # Where good boards differ too much for a range of colour to prove anything, this judges colour in its place.
    appearance: Appearance | None = None
    iridescent: bool = False  # under coloured lamps solder takes any tint, so its tint shows nothing
