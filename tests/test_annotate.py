import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcb_inspection import Defect, Reason, Result, Verdict
from pcb_inspection.annotate import annotate, heat_picture, label_color
from pcb_inspection.result import ANOMALY, ASSEMBLED_LABELS, BARE_LABELS

GREY = 77


def failed(*boxes, **fields):
    return Result(Verdict.FAIL, Reason.DEFECTS, "defects", [Defect("dirt", 0.9, box, box) for box in boxes], **fields)


def test_the_verdict_is_below_the_untouched_capture():
    color = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    badges = set()
    for verdict in Verdict:
        picture = annotate(color, Result(verdict, message="5×3° " * 200), name="плата\n1")
        np.testing.assert_array_equal(picture[:300], color)
        badges.add(tuple(picture[-1, 0]))
    assert len(badges) == 3


def test_small_neighbouring_defects_are_framed_and_stay_visible():
    color = np.full((400, 600), GREY, np.uint8)
    boxes = [(x, y, x + 6, y + 6) for x in (0, 200, 230, 260, 594) for y in (0, 180, 205, 394)]
    picture = annotate(color, failed(*boxes))
    assert (color == GREY).all()
    for x1, y1, x2, y2 in boxes:
        assert (picture[y1:y2, x1:x2] == GREY).all()
        assert (picture[max(0, y1 - 8) : y2 + 8, max(0, x1 - 8) : x2 + 8] == label_color("dirt")).all(axis=2).any()


def test_a_defect_too_small_for_the_shrunk_picture_shows_in_a_close_up():
    color = np.full((3000, 4000, 3), GREY, np.uint8)
    color[1001:1004, 2001:2004] = 0, 255, 0
    picture = annotate(color, failed((2001, 1001, 2004, 1004)), 1000)
    assert (picture[750:] == (0, 255, 0)).all(axis=2).any()
    assert (picture[235:265, 485:515] == label_color("dirt")).all(axis=2).any()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.tuples(st.integers(1, 1500), st.integers(1, 1500)),
    st.integers(100, 1000),
    st.lists(st.tuples(st.floats(-0.1, 1.1), st.floats(-0.1, 1.1), st.floats(0, 1)), max_size=8),
)
def test_any_capture_and_boxes_fit_the_size_asked_for(shape, max_side_px, places):
    height, width = shape
    boxes = [(x * width, y * height, (x + size) * width, (y + size) * height) for x, y, size in places]
    picture = annotate(np.zeros(shape, np.uint8), failed(*boxes), max_side_px)
    assert max(picture.shape[:2]) <= max_side_px
    assert picture.shape[2] == 3


def test_heat_lands_on_the_capture_where_the_board_lay():
    heat = np.zeros((50, 75), np.float32)
    heat[10:15, 10:15] = 5
    half_turn = np.array([[-1.0, 0, 599], [0, -1, 399], [0, 0, 1]])
    result = failed(heat_map=heat, golden_from_image=half_turn)
    picture = heat_picture(np.full((400, 600, 3), GREY, np.uint8), result, (400, 600))[:400]
    assert np.argwhere((picture != GREY).any(axis=2)).mean(axis=0) == pytest.approx((299.5, 499.5), abs=1)


@pytest.mark.parametrize("labels", [BARE_LABELS, ASSEMBLED_LABELS])
def test_each_label_of_a_kind_has_its_own_colour(labels):
    assert len({label_color(label) for label in (*labels, ANOMALY)}) == len(labels) + 1
