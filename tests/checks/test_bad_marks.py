import cv2
import numpy as np
import pytest

from pcb_inspection import Capture, Inspector, teach

from ..drawn import DrawnBoard

BOARD = DrawnBoard(0)
X, Y = 110, 615  # bare board, near a corner
INK = (20, 20, 20)


@pytest.fixture(scope="module")
def golden():
    return BOARD.capture(0, turn_deg=0)[0]


@pytest.fixture(scope="module", params=[True, False], ids=["with depth", "without"])
def inspect(request, golden):
    def seen(capture):
        return capture if request.param else Capture(capture.color)

    recipe = teach([seen(golden)], "assembled", BOARD.mm_per_px)
    units = [
        {
            "number": 1,
            "corners_xy": [(0, 0), (480, 0), (480, 720), (0, 720)],
            "mark_xyxy": (X - 9, Y - 9, X + 9, Y + 9),
        },
        {"number": 2, "corners_xy": [(480, 0), (960, 0), (960, 720), (480, 720)]},
    ]
    inspector = Inspector(recipe.with_settings(units=units))
    return lambda capture: inspector.inspect(seen(capture))


def blot(bgr, radius_px=20, blur_px=0.7):
    def paint(color, depth_m):
        cover = cv2.GaussianBlur(cv2.circle(np.zeros(color.shape[:2]), (X, Y), radius_px, 1, -1), (0, 0), blur_px)[
            ..., None
        ]
        color[:] = color * (1 - cover) + np.multiply(cover, bgr)

    return paint


def loose_chip(color, depth_m):
    color[Y - 11 : Y + 11, X - 22 : X + 22] = 190
    color[Y - 11 : Y + 11, X - 13 : X + 13] = INK
    depth_m[(Y - 11) // 2 : (Y + 11) // 2, (X - 22) // 2 : (X + 22) // 2] -= 0.0005


def broken_corner(color, depth_m):
    color[Y - 25 :, : X + 25] = color[5, 5]
    depth_m[(Y - 25) // 2 :, : (X + 25) // 2] = depth_m[5, 5]


def painted(capture, paint):
    paint(color := capture.color.copy(), depth_m := capture.depth_m.copy())
    return Capture(color, depth_m)


@pytest.mark.parametrize(
    "paint", [blot(INK), blot((200, 40, 30)), blot((240, 240, 240), 32)], ids=["black", "blue", "sticker"]
)
def test_ink_or_a_sticker_skips_its_unit(inspect, golden, paint):
    result = inspect(painted(golden, paint))
    assert (result.verdict, [unit.verdict for unit in result.units]) == ("pass", ["skipped", "pass"])


@pytest.mark.parametrize(
    "paint",
    [blot((15, 35, 70)), blot(INK, 20, 9), blot((250, 250, 250), 22, 12), loose_chip, broken_corner],
    ids=["scorch", "burn", "sheen", "loose chip", "broken corner"],
)
def test_a_defect_at_the_marks_place_is_no_mark(inspect, golden, paint):
    result = inspect(painted(golden, paint))
    assert (result.verdict, result.units[0].verdict) == ("fail", "fail")
