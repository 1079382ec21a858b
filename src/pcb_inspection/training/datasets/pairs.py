"""Labelled boards, whatever their source."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...capture import Capture
from ...result import Kind


@dataclass(frozen=True, eq=False)
class LabelledPair:
    """A board, its defects and its golden board. Images are read on each call, and not kept.

    Pairs with the same `golden_key` have the same golden boards. `group` names the design.
    """

    name: str
    group: str
    golden_key: str
    boxes_xyxy: np.ndarray  # float32 (n, 4), in the capture, along pixel edges
    labels: tuple[str, ...]  # one a box
    size_wh: tuple[int, int]  # of the capture
    capture: Callable[[], Capture]
    golden: Callable[[], Capture]
    more_goldens: tuple[Callable[[], Capture], ...] = ()  # further good boards to teach from


@dataclass(frozen=True, eq=False)
class Dataset:
    labels: tuple[str, ...]
    kind: Kind
    pairs: list[LabelledPair]
    mm_per_px: float | None = None
    name: str = ""  # the source and the split, for reports
    notes: tuple[str, ...] = ()  # remarks for the user

    def limited_to(self, count: int) -> "Dataset":
        """At most `count` pairs, spread evenly, because sets are sorted by design or by class."""
        count = min(count, len(self.pairs))
        return replace(self, pairs=[self.pairs[index * len(self.pairs) // count] for index in range(count)])
