"""The good boards' features, and the search for the closest look-alike near each place."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


class Bank:
    """`features` is (rows, columns, channels, boards), the order in which they multiply fastest."""

    def __init__(self, features: np.ndarray) -> None:
        self.features = np.ascontiguousarray(features, np.float32)
        self._squares = np.einsum("yxcb,yxcb->yxb", self.features, self.features)

    def distances(self, query: np.ndarray) -> np.ndarray:
        """From each cell of `query` (rows, columns, channels) to each board's closest cell among the nine round it.

        So a part may sit one cell from where it sat on a good board. Returns float32 (boards, rows, columns).
        """
        rows, columns, channels, boards = self.features.shape
        # Each cell of the bank meets its nine queries at once, so the bank is read from memory only once.
        around = sliding_window_view(np.pad(-2 * query, ((1, 1), (1, 1), (0, 0))), (3, 3), (0, 1))
        partial = np.empty((rows, columns, 9, boards), np.float32)
        for row, queries in enumerate(np.moveaxis(around, 2, -1)):
            np.matmul(queries.reshape(columns, 9, channels), self.features[row], out=partial[row])
        partial += self._squares[:, :, None]

        closest = np.full((rows + 2, columns + 2, boards), np.inf, np.float32)
        for index, (y, x) in enumerate(np.ndindex(3, 3)):
            reached = closest[y : y + rows, x : x + columns]
            np.minimum(reached, partial[:, :, index], out=reached)
        squares = closest[1:-1, 1:-1].transpose(2, 0, 1) + np.einsum("yxc,yxc->yx", query, query)
        return np.sqrt(np.maximum(squares, 0), order="C")
