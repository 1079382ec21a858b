import json
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from pcb_inspection import Capture, Inspector, teach
from pcb_inspection.errors import InputError
from pcb_inspection.geometry import as_boxes, centers, intersections, ious, sizes
from pcb_inspection.result import ASSEMBLED_LABELS
from pcb_inspection.simulation import CAMERAS, Simulator
from pcb_inspection.training.datasets import read_dataset

from .drawn import DrawnBoard


def iou(first, second):
    return ious(as_boxes([first]), as_boxes([second])).item()


def assert_found_once_each(result, truths):
    assert result.verdict == "fail"
    assert sorted(defect.label for defect in result.defects) == sorted(truth.label for truth in truths)
    for truth in truths:
        assert max(iou(truth.box_xyxy, d.box_xyxy) for d in result.defects if d.label == truth.label) > 0.5


def test_good_boards_pass(sim, inspector):
    results = [inspector.inspect(sim.board(seed).capture) for seed in range(10)]
    assert [(result.verdict, result.reason, result.defects) for result in results] == [("pass", "", [])] * 10


@pytest.mark.parametrize("defect", [*ASSEMBLED_LABELS, "edge_dirt", "neighbouring_pins", "missing_qfp"])
def test_each_defect_is_named_and_boxed_once(sim, inspector, defect):
    board = sim.board(3, defects=[defect])
    assert_found_once_each(inspector.inspect(board.capture), board.defects)


@pytest.mark.parametrize("turn_deg", [90, 180, -90])
@pytest.mark.slow
def test_a_turned_board_is_inspected_and_its_pose_says_so(sim, inspector, turn_deg):
    golden_deg = inspector.inspect(sim.board(1, rotation_deg=0).capture).pose.rotation_deg
    result = inspector.inspect(sim.board(1, rotation_deg=turn_deg).capture)
    assert result.verdict == "pass"
    assert abs((result.pose.rotation_deg - golden_deg - turn_deg + 180) % 360 - 180) < 0.1
    board = sim.board(2, defects=["lifted_pin", "component_missing"], rotation_deg=turn_deg)
    assert_found_once_each(inspector.inspect(board.capture), board.defects)


def test_rotation_is_anticlockwise_in_the_image(good_captures, inspector):
    golden = good_captures[0]
    result = inspector.inspect(Capture(np.rot90(golden.color), np.rot90(golden.depth_m)))
    assert result.pose.rotation_deg == pytest.approx(90, abs=0.02)
    assert result.pose.distance_m == pytest.approx(0.2, abs=0.002)


@pytest.mark.slow
def test_six_pixels_of_dirt_fail_a_full_frame():
    sim = Simulator(5, CAMERAS["paper"])
    inspector = Inspector(teach([sim.board(0).capture], "assembled", sim.mm_per_px))
    board = sim.board(1, defects=["tiny_dirt"])
    found = np.array([defect.box_xyxy for defect in inspector.inspect(board.capture).defects])
    assert len(found) == 1
    assert intersections(found, np.array([board.defects[0].box_xyxy])).all()


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.slow
def test_a_defect_comes_out_once_wherever_the_seams_fall(dense):
    board = DrawnBoard(1, (640, 480))
    golden, _ = board.capture(0, turn_deg=0)
    inspector = Inspector(teach([golden], "assembled", board.mm_per_px), dense=dense)
    for x in range(200, 300, 25):
        color = cv2.ellipse(golden.color.copy(), (x, 228), (14, 8), 0, 0, 360, (20, 30, 40), -1)
        (defect,) = inspector.inspect(Capture(color, golden.depth_m)).defects
        assert centers(np.array(defect.box_xyxy)) == pytest.approx((x, 228), abs=4)


def test_dense_finds_what_the_screen_does_for_more_work(sim, recipe, inspector):
    board = sim.board(4, defects=3)
    screened, dense = inspector.inspect(board.capture), Inspector(recipe, dense=True).inspect(board.capture)
    assert_found_once_each(screened, board.defects)
    assert_found_once_each(dense, board.defects)
    assert dense.network_share > 1 > screened.network_share


def test_a_clear_difference_without_a_name_fails_as_an_anomaly(sim, recipe):
    board = sim.board(3, defects=["component_missing"])
    result = Inspector(recipe, min_score=1).inspect(board.capture)
    assert result.verdict == "fail"
    assert {defect.label for defect in result.defects} == {"anomaly"}
    assert result.anomaly_score == result.heat_map.max() > 1
    hottest_xy = np.unravel_index(result.heat_map.argmax(), result.heat_map.shape)[::-1]
    boxes = np.array([defect.golden_box_xyxy for defect in result.defects])
    assert intersections(4.0 * np.array([[*hottest_xy, *np.add(hottest_xy, 1)]]), boxes).any()


@pytest.mark.parametrize(("seed", "belt", "boards"), [(0, True, 1), (1, False, 1), (2, True, 3), (3, False, 3)])
@pytest.mark.slow
def test_boards_from_another_generator_are_judged_and_measured(seed, belt, boards):
    board = DrawnBoard(seed, belt=belt)
    inspector = Inspector(teach([board.capture(n)[0] for n in range(boards)], "assembled", board.mm_per_px))
    assert inspector.inspect(board.capture(10)[0]).verdict == "pass"
    for label, height_change_mm in zip(ASSEMBLED_LABELS, (-0.6, None, 0.25, 0.25, 0), strict=True):
        capture, box = board.capture(11, label, which=seed)
        (defect,) = inspector.inspect(capture).defects
        assert defect.label == label
        assert iou(defect.box_xyxy, box) > 0.3
        assert defect.size_mm == pytest.approx(sizes(np.array(defect.box_xyxy)) * board.mm_per_px, rel=0.01)
        assert defect.center_mm == pytest.approx(centers(np.array(defect.golden_box_xyxy)) * board.mm_per_px, abs=0.01)
        if height_change_mm is not None:
            assert defect.height_change_mm == pytest.approx(height_change_mm, abs=0.06)


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.slow
def test_without_depth_or_scale_colour_is_inspected_and_no_length_is_guessed(sim, good_captures, grey):
    def color_only(capture):
        return Capture(cv2.cvtColor(capture.color, cv2.COLOR_BGR2GRAY) if grey else capture.color)

    inspector = Inspector(teach(map(color_only, good_captures), "assembled"))
    assert inspector.inspect(color_only(sim.board(3).capture)).verdict == "pass"
    board = sim.board(3, defects=["component_missing"])
    defect = inspector.inspect(color_only(board.capture)).defects[0]
    assert defect.label == "component_missing"
    assert iou(defect.box_xyxy, board.defects[0].box_xyxy) > 0.5
    assert (defect.center_mm, defect.size_mm, defect.height_change_mm) == (None, None, None)


@pytest.mark.parametrize("label", ["component_missing", "component_shift"])
@pytest.mark.slow
def test_in_grey_a_missing_part_and_a_shifted_one_are_not_taken_for_each_other(label):
    def grey(board):
        return Capture(cv2.cvtColor(board.capture.color, cv2.COLOR_BGR2GRAY))

    sim = Simulator(6, CAMERAS["small"])
    inspector = Inspector(teach(grey(sim.board(100 + seed)) for seed in range(5)))
    labels = [defect.label for seed in range(8) for defect in inspector.inspect(grey(sim.board(seed, [label]))).defects]
    assert {"component_missing", "component_shift"} & set(labels) == {label}


def test_threads_share_an_inspector_and_leave_the_captures_alone(sim, inspector):
    captures = [sim.board(seed, defects=seed % 3).capture for seed in range(6)]
    for capture in captures:
        capture.color.flags.writeable = capture.depth_m.flags.writeable = False
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(inspector.inspect, captures))
    assert [result.defects for result in together] == [inspector.inspect(capture).defects for capture in captures]


def test_a_result_names_what_judged_it_and_turns_into_json(sim, recipe, inspector):
    values = json.loads(json.dumps(inspector.inspect(sim.board(3, defects=1).capture).to_dict()))
    assert (values["verdict"], values["recipe_id"], values["simulated"]) == ("fail", recipe.id, True)
    assert values["model_id"].startswith("assembled-")
    assert list(values["timings_ms"]) == ["register", "screen", "detect", "measure", "total"]


@pytest.mark.parametrize("settings", [{"min_score": 2}, {"min_score": float("nan")}, {"device": "tpu"}])
def test_a_wrong_setting_is_refused_by_name(recipe, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Inspector(recipe, **settings)


@pytest.mark.slow
def test_real_bare_boards_give_the_same_defects_from_jpeg_as_from_two_levels(deeppcb_sample):
    def defects(golden, color):
        result = Inspector(teach([Capture(golden)], "bare")).inspect(Capture(color))
        assert result.verdict == "fail"
        return result.defects

    named = total = 0
    for pair in read_dataset(deeppcb_sample, "trainval").pairs:
        images = pair.golden().color, pair.capture().color
        found = defects(*images)
        assert found == defects(*(cv2.threshold(image, 127, 255, cv2.THRESH_BINARY)[1] for image in images))
        for box, label in zip(pair.boxes_xyxy, pair.labels, strict=True):
            named += any(defect.label == label and iou(box, defect.box_xyxy) > 0.5 for defect in found)
            total += 1
    assert named >= 0.96 * total
