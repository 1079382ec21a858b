"""Add up weighted pixels over neighbouring cells, in time that follows their number and not the image's size."""

import numpy as np

CELL_PX = 4


class Cells:
    """`sums` (kinds, cells) has each kind of weight within the 3×3 cells round every cell that holds a pixel.

    The pixels are those of an image `zoom` times as fine as `shape`.
    """

    def __init__(self, xy: np.ndarray, weights: np.ndarray, shape: tuple[int, ...], zoom: int = 1) -> None:
        self._zoom = zoom
        # A rim of one cell gives every cell eight neighbours.
        rows, columns = self._shape = tuple(-(-side // CELL_PX) * zoom + 2 for side in shape)
        x, y = xy.T // CELL_PX + 1
        self._places, owner = np.unique(y * columns + x, return_inverse=True)
        count = len(self._places)
        own = np.array([np.bincount(owner, kind, count + 1) for kind in weights.T], np.float32)
        index = np.full(rows * columns, count, np.int32)  # the last entry stands for every empty cell
        index[self._places] = np.arange(count)
        neighbours = (np.arange(-1, 2)[:, None] * columns + np.arange(-1, 2)).reshape(9, 1) + self._places
        self.sums = own.take(index[neighbours], axis=1).sum(1)

    def grid(self, limits: np.ndarray) -> np.ndarray:
        """Each cell's highest sum over its limit, among the first kinds. The cells are those of `shape`."""
        values = np.zeros(self._shape, np.float32)
        values.flat[self._places] = (self.sums[: len(limits)] / limits[:, None]).max(0)
        inner, zoom = values[1:-1, 1:-1], self._zoom
        return inner if zoom == 1 else inner.reshape(len(inner) // zoom, zoom, -1, zoom).max((1, 3))
