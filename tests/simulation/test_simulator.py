import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest

from pcb_inspection.errors import InputError
from pcb_inspection.result import ASSEMBLED_LABELS
from pcb_inspection.simulation import CAMERAS, HELD_OUT_STYLE, STYLES, Camera, Simulator
from pcb_inspection.simulation import simulator as simulator_module
from pcb_inspection.simulation.shapes import boxes_touch

pytestmark = pytest.mark.slow

SMALL = CAMERAS["small"]
SQUARE = {"rotation_deg": 0, "offset_mm": (0, 0)}


def changes(capture, other):
    """Per colour pixel: the largest change in a channel, and the rise in mm."""
    color = cv2.absdiff(capture.color, other.color).max(axis=2)
    return color, cv2.resize((other.depth_m - capture.depth_m) * 1000, color.shape[::-1], interpolation=0)


def area(box, margin=0):
    left, top, right, bottom = (round(edge) for edge in box)
    return np.s_[max(0, top - margin) : bottom + margin, max(0, left - margin) : right + margin]


def corners_px(simulator, board):
    width, height = simulator.board_size_mm
    corners = np.array([[x * width / 2, y * height / 2, 1] for x in (-1, 1) for y in (-1, 1)])
    return (corners @ board.image_from_board.T)[:, :2]


@pytest.mark.parametrize("name", CAMERAS)
def test_each_camera_gives_a_marked_capture_of_its_size(name):
    camera = CAMERAS[name]
    board = Simulator(0, camera).board(0)
    capture = board.capture
    assert (capture.color.shape, capture.color.dtype) == ((*camera.color_size_px[::-1], 3), np.uint8)
    assert (capture.depth_m.shape, capture.depth_m.dtype) == (camera.depth_size_px[::-1], np.float32)
    assert np.nanmedian(capture.depth_m) == pytest.approx(0.2, abs=0.001)
    assert 0.002 < np.isnan(capture.depth_m).mean() < 0.05
    assert capture.simulated
    assert board.defects == []


def test_boards_depend_on_their_seeds_alone():
    first, again = (Simulator(1, SMALL).board(2, 3) for _ in range(2))
    np.testing.assert_array_equal(first.capture.color, again.capture.color)
    np.testing.assert_array_equal(first.capture.depth_m, again.capture.depth_m)
    assert first.defects == again.defects == Simulator(1, SMALL).defects(2, np.int64(3))
    assert first.defects != Simulator(1, SMALL).defects(3, 3)
    assert first.defects != Simulator(6, SMALL).defects(2, 3)


@pytest.mark.parametrize(("design", "style"), list(enumerate(STYLES)))
def test_each_defect_shows_in_its_box_and_nothing_else_changes(design, style):
    simulator = Simulator(design, SMALL, style)
    board = simulator.board(7, ASSEMBLED_LABELS)
    color, rise_mm = changes(board.capture, simulator.board(7).capture)
    assert tuple(defect.label for defect in board.defects) == ASSEMBLED_LABELS

    elsewhere = np.ones(color.shape, bool)
    for defect in board.defects:
        box = area(defect.box_xyxy)
        if defect.label == "lifted_pin":
            assert 0.06 < np.nanpercentile(rise_mm[box], 80) < 0.42
        else:
            assert (color[box] > 25).mean() > 0.08, defect
        if defect.label == "component_missing":
            assert np.nanmedian(rise_mm[box]) < -0.1
        if defect.label == "solder_bridging":
            assert np.nanpercentile(rise_mm[box], 80) > 0.1
        # The lands of a part that is gone or moved reach past its box, and parts darken the board beside them.
        elsewhere[area(defect.box_xyxy, 18 if defect.label.startswith("component") else 8)] = False
    assert color[elsewhere].max() <= 3
    assert np.nanmax(abs(rise_mm[elsewhere])) < 0.01


def test_a_lifted_pin_changes_colour_about_as_much_as_good_boards_differ():
    simulator = Simulator(0, SMALL)
    board, good = simulator.board(0, ["lifted_pin"] * 12, **SQUARE), simulator.board(0, **SQUARE).capture
    lifted, ordinary = (
        np.mean([changes(capture, good)[0][area(defect.box_xyxy)].mean() for defect in board.defects])
        for capture in (board.capture, simulator.board(1, **SQUARE).capture)
    )
    assert lifted < 1.5 * ordinary


@pytest.mark.parametrize("rotation_deg", [2.5, 90, 180, -133])
def test_the_stated_pose_is_the_pose_in_the_picture(rotation_deg, monkeypatch):
    # Without shading: the lamp does not turn with the board, and seems to move the parts' edges by a quarter pixel.
    monkeypatch.setitem(STYLES, "green", replace(STYLES["green"], relief=0))
    simulator = Simulator(0, SMALL, any_rotation=True)
    upright, turned = simulator.board(0, **SQUARE), simulator.board(0, rotation_deg=rotation_deg)
    expected = (turned.image_from_board @ np.linalg.inv(upright.image_from_board))[:2].astype(np.float32)
    assert np.degrees(np.arctan2(expected[0, 1], expected[0, 0])) % 360 == pytest.approx(rotation_deg % 360, abs=1e-3)

    upright_grey, turned_grey = (board.capture.color[..., 1] for board in (upright, turned))
    _, fitted = cv2.findTransformECC(upright_grey, turned_grey, expected.copy(), cv2.MOTION_AFFINE)
    corners = np.c_[corners_px(simulator, upright), np.ones(4)]
    assert abs(corners @ (fitted - expected).T).max() < 0.1


@pytest.mark.parametrize("seed", range(8))
def test_boards_lie_wholly_in_view(seed):
    simulator = Simulator(seed, SMALL, any_rotation=seed < 4)
    board = simulator.board(seed, rotation_deg=90 if seed == 7 else None)
    depth_m = board.capture.depth_m
    rim_m = np.concatenate([depth_m[0], depth_m[-1], depth_m[:, 0], depth_m[:, -1]])
    assert np.nanmin(rim_m) > SMALL.distance_m + 0.0009  # all belt


def test_tiles_leave_no_seams(monkeypatch):
    monkeypatch.setattr(simulator_module, "_TILE_PX", 1000)
    whole = Simulator(0, SMALL).board(0).capture.color
    monkeypatch.setattr(simulator_module, "_TILE_PX", 150)
    tiled = Simulator(0, SMALL).board(0).capture.color
    assert abs(cv2.blur(whole.astype(np.float32) - tiled, (5, 5))).max() < 6  # each has its own noise


def test_the_held_out_style_is_never_the_default():
    assert {Simulator(design, SMALL).style for design in range(12)} == set(STYLES) - {HELD_OUT_STYLE}


@pytest.mark.parametrize("design", range(30))
def test_even_the_smallest_boards_have_room_for_all_five_defects(design):
    defects = Simulator(design, SMALL, any_rotation=True).defects(design, ASSEMBLED_LABELS)
    assert tuple(defect.label for defect in defects) == ASSEMBLED_LABELS


@pytest.mark.parametrize("design", range(3))
def test_a_hundred_defects_fit_in_the_frame_without_touching(design):
    boxes = [defect.box_xyxy for defect in Simulator(design).defects(0, 100)]
    assert len(boxes) == 100
    assert not any(boxes_touch(first, second) for first, second in combinations(boxes, 2))
    assert (np.array(boxes) > 0).all()
    assert (np.array(boxes)[:, 2:] < CAMERAS["medium"].color_size_px).all()


def test_hard_cases_are_what_they_say():
    simulator = Simulator(2, SMALL)
    board = simulator.board(0, ["tiny_dirt", "edge_dirt", "neighbouring_pins", "missing_qfp"], **SQUARE)
    assert [defect.label for defect in board.defects] == ["dirt"] * 2 + ["lifted_pin"] * 2 + ["component_missing"]
    tiny, edge, pin, next_pin, qfp = (np.reshape(defect.box_xyxy, (2, 2)) for defect in board.defects)
    assert tiny[1] - tiny[0] == pytest.approx([6, 6])
    assert abs(edge - corners_px(simulator, board)[[0, 3]]).min() < 1
    assert np.linalg.norm(pin[0] - next_pin[0]) * SMALL.mm_per_px < 2.4
    assert (qfp[1] - qfp[0]).min() * SMALL.mm_per_px > 8.9
    color, _ = changes(board.capture, simulator.board(0, **SQUARE).capture)
    assert color[area(tiny.ravel())].max() > 40


@pytest.mark.parametrize(
    ("defects", "message"),
    [(-1, "0 to 100"), (101, "0 to 100"), (["scratch"], "no defect 'scratch'"), (["missing_qfp"] * 2, "no room")],
)
def test_an_order_that_cannot_be_filled_is_refused(defects, message):
    with pytest.raises(InputError, match=message):
        Simulator(0, SMALL).board(0, defects)


def test_an_unknown_style_is_refused_by_name():
    with pytest.raises(InputError, match=r"'pink'.*green"):
        Simulator(0, style="pink")


def test_a_field_too_small_for_a_board_is_refused():
    with pytest.raises(InputError, match="no room for parts"):
        Simulator(0, Camera((128, 128), (64, 64), 0.01))


def test_the_simulator_needs_no_network_library():
    code = "import sys, pcb_inspection.simulation; assert not {'torch', 'openvino'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
