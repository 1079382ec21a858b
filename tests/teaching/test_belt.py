import cv2
import numpy as np
import pytest

from pcb_inspection.geometry import map_points
from pcb_inspection.geometry.pyramid import Pyramid
from pcb_inspection.simulation import CAMERAS, STYLES, Simulator
from pcb_inspection.teaching.belt import find_board

from ..drawn import DrawnBoard

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("with_depth", [True, False])
@pytest.mark.parametrize("style", STYLES)
def test_all_of_the_board_and_little_belt_is_found(style, with_depth):
    sim = Simulator(3, CAMERAS["small"], style=style)
    board = sim.board(0)
    color = board.capture.color
    region = find_board(Pyramid(color), board.capture.depth_m if with_depth else None, color.shape[1::-1])

    def outline(grown_mm):
        corners_mm = (np.divide(sim.board_size_mm, 2) + grown_mm) * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
        points = np.rint(map_points(board.image_from_board, corners_mm)).astype(np.int32)
        return cv2.fillConvexPoly(np.zeros(color.shape[:2], np.uint8), points, 1) > 0

    assert region[outline(-0.5)].all()  # the corners are round
    assert not region[~outline(0.8)].any()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("with_depth", [True, False])
def test_bare_solder_mask_round_the_parts_is_not_taken_for_a_belt(seed, with_depth):
    capture, _ = DrawnBoard(seed, belt=False).capture()
    cv2.rectangle(capture.color, (40, 40), (920, 680), (240, 240, 240), 3)
    assert find_board(Pyramid(capture.color), capture.depth_m if with_depth else None, (960, 720)) is None
