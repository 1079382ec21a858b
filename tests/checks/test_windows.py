import numpy as np
import pytest

from pcb_inspection.checks.detector.windows import INNER_SHARE, around, pack, tile
from pcb_inspection.geometry import grow, intersections, sizes


def random_boxes(seed, longest):
    rng = np.random.default_rng(seed)
    first = rng.uniform(0, 900, (60, 2))
    return np.hstack([first, first + rng.uniform(2, longest, (60, 2))])


def held(boxes, windows):
    inner = grow(windows, 1 - (1 - INNER_SHARE) / 2 * sizes(windows)[:, 0])
    return np.isclose(intersections(boxes, inner).diagonal(), sizes(boxes).prod(1))


@pytest.mark.parametrize("seed", range(10))
def test_every_box_lies_whole_in_the_inner_part_of_its_window(seed):
    boxes = random_boxes(seed, 60)
    windows, owners = pack(boxes, 128, limit=100)
    assert held(boxes, windows[owners]).all()
    assert len(windows) < len(boxes)


def test_boxes_past_the_limit_are_reported_and_the_first_are_kept():
    windows, owners = pack(random_boxes(0, 60), 128, limit=5)
    assert len(windows) == 5
    assert (owners[:5] >= 0).all()
    assert (owners < 0).any()


def test_a_window_zooms_out_to_hold_a_large_box():
    boxes = random_boxes(1, 700)
    assert held(boxes, around(boxes, 128)).all()


@pytest.mark.parametrize("seed", range(5))
def test_tiles_cover_the_board_once(seed):
    board = random_boxes(seed, 2000)[0]
    windows, parts = tile(board, 128)
    assert held(parts, windows).all()
    assert intersections(parts, board[None]).sum() == pytest.approx(sizes(board).prod())
    assert intersections(parts, parts).sum() == pytest.approx(sizes(board).prod())
