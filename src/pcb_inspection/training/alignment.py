"""A labelled pair in its golden's frame."""

from dataclasses import dataclass

import numpy as np

from .datasets import LabelledPair


@dataclass(frozen=True, eq=False)
class AlignedPair:
    """All four images have the same size. Height is in mm above the bare board, NaN where invalid."""

    color: np.ndarray
    golden: np.ndarray
    height_mm: np.ndarray | None
    golden_height_mm: np.ndarray | None
    boxes_xyxy: np.ndarray
    labels: tuple[str, ...]


class Aligner:
    def __init__(self) -> None:
        self._goldens: dict[str, np.ndarray] = {}

    def __call__(self, pair: LabelledPair) -> AlignedPair:
        if pair.golden_key not in self._goldens:
            self._goldens.setdefault(pair.golden_key, pair.golden().color)
        return AlignedPair(
            pair.capture().color, self._goldens[pair.golden_key], None, None, pair.boxes_xyxy, pair.labels
        )
