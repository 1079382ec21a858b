"""Join neighbouring cells that differ into spots."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...geometry import square


@dataclass(frozen=True)
class Spots:
    """Boxes (n, 4) in the golden image, strongest first, and the peak of the grid in each."""

    boxes_xyxy: np.ndarray
    strengths: np.ndarray

    def __len__(self) -> int:
        return len(self.strengths)


def find_spots(
    grid: np.ndarray, cell_px: float, reach_cells: int, max_side_px: float = np.inf, fringe: float = 1.0
) -> Spots:
    """The cells at 1 or more, joined across gaps of up to twice `reach_cells`, and cut to `max_side_px`.

    Cells down to `fringe` extend a spot, but make none of their own.
    """
    hot = (grid >= fringe).view(np.uint8)
    joined = cv2.dilate(cv2.copyMakeBorder(hot, *[reach_cells] * 4, cv2.BORDER_CONSTANT, value=0), square(reach_cells))
    outlines, _ = cv2.findContours(joined, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    found = []
    for outline in outlines:
        if cv2.contourArea(outline, oriented=True) > 0:  # a hole
            continue
        x, y, width, height = cv2.boundingRect(outline)
        for top, bottom in _cuts(y, height - 2 * reach_cells, max_side_px / cell_px):
            for left, right in _cuts(x, width - 2 * reach_cells, max_side_px / cell_px):
                dx, dy, across, down = cv2.boundingRect(hot[top:bottom, left:right])
                peak = grid[top:bottom, left:right].max()
                if peak >= 1:
                    found.append((left + dx, top + dy, left + dx + across, top + dy + down, peak))
    table = np.array(found, float).reshape(-1, 5)
    table = table[np.argsort(-table[:, 4], kind="stable")]
    return Spots(table[:, :4] * cell_px, table[:, 4])


def _cuts(start: int, length: int, longest: float) -> list[tuple[int, int]]:
    count = max(1, min(length, int(np.ceil(length / longest))))
    return [(start + length * k // count, start + length * (k + 1) // count) for k in range(count)]
