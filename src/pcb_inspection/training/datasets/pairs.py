"""Labelled boards, whatever their source."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...capture import Capture
from ...labels import Kind


@dataclass(frozen=True, eq=False)
class LabelledPair:
    """A board, its defects and its golden board. Images are read on each call, and not kept.

    Pairs with the same `golden_key` have the same golden board. `group` names the design.
    """

    name: str
    group: str
    golden_key: str
    boxes_xyxy: np.ndarray  # float32 (n, 4), in the capture, along pixel edges
    labels: tuple[str, ...]  # one a box
    capture: Callable[[], Capture]
    golden: Callable[[], Capture]
    more_goldens: tuple[Callable[[], Capture], ...] = ()  # further good boards to teach from


@dataclass(frozen=True, eq=False)
class Dataset:
    labels: tuple[str, ...]
    kind: Kind
    pairs: list[LabelledPair]
    mm_per_px: float | None = None
