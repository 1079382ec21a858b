"""The good boards' features, and the search for the closest look-alike near each place."""

import numpy as np

# A part may sit one cell away from where it sat on a good board. A wider search lets bent pins through.
_OFFSETS_YX = [(y, x) for y in range(3) for x in range(3)]


class Bank:
    """`features` is (rows, columns, boards, channels)."""

    def __init__(self, features: np.ndarray) -> None:
        self.features = np.ascontiguousarray(features, np.float32)
        self._squares = np.einsum("yxbc,yxbc->yxb", self.features, self.features)

    def distances(self, query: np.ndarray) -> np.ndarray:
        """From each cell of `query` (rows, columns, channels) to each board's closest cell among the nine round it.

        Returns float32 (boards, rows, columns).
        """
        rows, columns, boards, _ = self.features.shape
        padded = np.pad(-2 * query, ((1, 1), (1, 1), (0, 0)))
        closest = np.full((rows + 2, columns + 2, boards), np.inf, np.float32)
        # Each cell of the bank meets its nine queries at once, so the bank is read from memory only once.
        for row in range(rows):
            queries = np.stack([padded[row + y, x : x + columns] for y, x in _OFFSETS_YX], axis=1)
            squares = queries @ self.features[row].swapaxes(1, 2) + self._squares[row, :, None]
            for index, (y, x) in enumerate(_OFFSETS_YX):
                reached = closest[row + y, x : x + columns]
                np.minimum(reached, squares[:, index], out=reached)
        squares = closest[1:-1, 1:-1].transpose(2, 0, 1) + np.einsum("yxc,yxc->yx", query, query)
        return np.sqrt(np.maximum(squares, 0), order="C")
