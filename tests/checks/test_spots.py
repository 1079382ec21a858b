import numpy as np
import pytest

from pcb_inspection.checks.surface.spots import find_spots
from pcb_inspection.geometry import sizes


@pytest.mark.parametrize("seed", range(10))
def test_every_hot_cell_is_in_a_spot_of_limited_size(seed):
    rng = np.random.default_rng(seed)
    grid = (rng.random((40, 60)) < rng.uniform(0.002, 0.3)) * rng.uniform(1, 9, (40, 60)).astype(np.float32)
    spots = find_spots(grid, 4, int(rng.integers(1, 4)), max_side_px=48)
    assert spots.strengths[0] == grid.max()
    assert sizes(spots.boxes_xyxy).max() <= 48
    for x1, y1, x2, y2 in (spots.boxes_xyxy / 4).astype(int):
        grid[y1:y2, x1:x2] = 0
    assert not grid.any()


def test_near_cells_join_and_far_ones_do_not():
    grid = np.zeros((20, 20), np.float32)
    grid[0, 0], grid[0, 3], grid[19, 19], grid[10, 10] = 2, 3, 5, 0.9
    assert find_spots(grid, 8, 1).boxes_xyxy.tolist() == [[152, 152, 160, 160], [0, 0, 32, 8]]
    assert len(find_spots(grid * 0, 8, 1)) == 0
