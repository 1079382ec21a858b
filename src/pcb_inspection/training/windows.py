"""Labelled windows: what every source makes and the trainer takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..models import ModelSpec, WindowPairs

MAX_BOXES = 24
NO_BOX = -1


@dataclass(frozen=True, eq=False)
class LabelledWindow:
    """One window of a `WindowPairs`, with boxes in its pixels."""

    color: np.ndarray
    golden: np.ndarray
    height_mm: np.ndarray | None
    golden_height_mm: np.ndarray | None
    boxes_xyxy: np.ndarray
    labels: Sequence[str]


WindowSource = Callable[[np.random.Generator], LabelledWindow]


def mixture(sources: Sequence[WindowSource]) -> WindowSource:
    """Draws from each source equally often."""
    return lambda rng: sources[int(rng.integers(len(sources)))](rng)


def draw_arrays(source: WindowSource, spec: ModelSpec, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """`count` windows as the arrays of `WindowPairs.inputs_for`, then their boxes.

    Boxes are float32 (count, MAX_BOXES, 5): x1, y1, x2, y2 and the label's index, which is NO_BOX in spare rows.
    Height is float16, which halves the memory and is still finer than a depth camera.
    """
    rows = []
    for _ in range(count):
        window = source(rng)
        sides = (window.color, window.golden, window.height_mm, window.golden_height_mm)
        pair = WindowPairs(*(None if side is None else side[None] for side in sides))  # type: ignore[arg-type]
        inputs = pair.inputs_for(spec)
        boxes = np.full((1, MAX_BOXES, 5), NO_BOX, np.float32)
        for row, box, label in zip(boxes[0], window.boxes_xyxy, window.labels, strict=False):
            row[:] = (*box, spec.labels.index(label))
        rows.append([*inputs[:2], *(height.astype(np.float16) for height in inputs[2:]), boxes])
    return [np.concatenate(column) for column in zip(*rows, strict=True)]
