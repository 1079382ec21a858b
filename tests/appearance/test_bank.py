import numpy as np
import pytest

from pcb_inspection.checks.surface.appearance.bank import Bank


@pytest.mark.parametrize(("rows", "columns", "boards"), [(1, 1, 1), (1, 5, 2), (4, 1, 3), (6, 7, 5)])
def test_distances_equal_a_plain_search(rng, rows, columns, boards):
    features = rng.normal(size=(rows, columns, boards, 10)).astype(np.float32)
    query = rng.normal(size=(rows, columns, 10)).astype(np.float32)
    distances = Bank(features.swapaxes(2, 3)).distances(query)
    for y, x in np.ndindex(rows, columns):
        near = features[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
        assert distances[:, y, x] == pytest.approx(np.linalg.norm(near - query[y, x], axis=-1).min((0, 1)), rel=1e-4)
