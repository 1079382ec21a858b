import cv2
import numpy as np
import pytest

from pcb_inspection import Capture
from pcb_inspection.training.datasets import LabelledPair, reposed_pair

BOARD_GREY, BOX = 120, (200, 20, 230, 44)


def flat_pair(name="a"):
    """A plain board with one bright, raised defect, and depth at half the resolution."""
    color = np.full((160, 240, 3), BOARD_GREY, np.uint8)
    color[20:44, 200:230] = 210
    capture = Capture(color, np.where(color[::2, ::2, 0] > BOARD_GREY, 0.299, 0.3).astype(np.float32))
    return LabelledPair(name, "", "key", np.float32([BOX]), ("spur",), (240, 160), lambda: capture, lambda: capture)


def extent(mask):
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.array([x, y, x + width, y + height])


@pytest.mark.parametrize("seed", range(12))
def test_the_board_stays_whole_and_the_box_follows_its_defect(seed):
    pair = reposed_pair(flat_pair(), seed)
    capture = pair.capture()
    grey = capture.color.mean(axis=2)
    board_grey = np.median(grey[grey > 80])
    assert grey.shape[::-1] == pair.size_wh == pair.golden().color.shape[1::-1]
    assert board_grey == pytest.approx(BOARD_GREY, rel=0.16)
    assert np.count_nonzero(grey > board_grey * 2 / 3) == pytest.approx(240 * 160, rel=0.003)
    np.testing.assert_allclose(extent(grey > 1.37 * board_grey), pair.boxes_xyxy[0], atol=1)
    depth_m = cv2.resize(capture.depth_m, pair.size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
    np.testing.assert_allclose(extent(depth_m < 0.2995), pair.boxes_xyxy[0], atol=2)
    assert capture.color[70:110, 80:180].std() == pytest.approx(3, rel=0.05)


def test_each_side_pair_and_seed_is_fresh_and_repeatable():
    pair = reposed_pair(flat_pair(), 1)
    np.testing.assert_array_equal(pair.capture().color, reposed_pair(flat_pair(), 1).capture().color)
    other = reposed_pair(flat_pair("b"), 1)
    assert other.golden_key != pair.golden_key
    outline = pair.capture().color > 80
    for capture in (pair.golden(), other.capture(), reposed_pair(flat_pair(), 2).capture()):
        assert np.count_nonzero((capture.color > 80) != outline) > 300
