import cv2
import numpy as np
import pytest

from pcb_inspection import Capture, Inspector, teach
from pcb_inspection.geometry import as_boxes, grow, intersections, map_boxes
from pcb_inspection.teaching import teach_more

from ..drawn import DrawnBoard


@pytest.mark.parametrize("shrink", [3, 6])
@pytest.mark.slow
def test_what_is_plain_in_depth_is_found_beside_coarse_colour(shrink):
    board = DrawnBoard(1)

    def coarse(seed, defect=None):
        capture = board.capture(seed, defect, which=seed)[0]
        return Capture(
            cv2.resize(capture.color, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA), capture.depth_m
        )

    inspector = Inspector(teach(map(coarse, range(5)), "assembled", shrink * board.mm_per_px))
    for defect in (None, "component_missing", "lifted_pin", "solder_bridging"):
        verdicts = [inspector.inspect(coarse(seed, defect)).verdict for seed in range(20, 24)]
        assert verdicts == ["fail" if defect else "pass"] * 4, defect


def stained(capture, rng):
    """A blot or a line, anywhere in the frame."""
    color = capture.color.copy()
    middle, axes = rng.integers(color.shape[1::-1]).tolist(), rng.integers(1, (25, 6)).tolist()
    cv2.ellipse(color, middle, axes, rng.uniform(0, 180), 0, 360, rng.integers(0, 256, 3).tolist(), -1)
    return Capture(color, capture.depth_m)


@pytest.mark.slow
def test_no_board_passes_with_a_score_past_the_limit(inspector, good_captures):
    rng = np.random.default_rng(0)
    results = [inspector.inspect(stained(good_captures[number % 6], rng)) for number in range(40)]
    assert sum(result.anomaly_score >= 1 for result in results) > 10
    assert all(result.verdict == "fail" for result in results if result.anomaly_score >= 1)


def test_a_stain_at_the_frames_edge_is_not_lost_with_a_weak_name():
    board = DrawnBoard(1, (640, 480), belt=False)
    golden = board.capture(0, turn_deg=0)[0]
    inspector, scores = Inspector(teach([golden], "assembled", board.mm_per_px)), []
    for darker in range(10, 30):
        color = golden.color.copy()
        color[:6, 300:336] = cv2.subtract(color[:6, 300:336], (darker,) * 3)
        result = inspector.inspect(Capture(color, golden.depth_m))
        assert result.verdict == "fail" or result.anomaly_score < 1
        scores.append(result.anomaly_score)
    assert any(1 <= score < 2.5 for score in scores)


@pytest.mark.slow
def test_a_further_defect_never_makes_a_board_pass(sim, inspector):
    rng = np.random.default_rng(1)
    unproved = sim.board(5).capture
    unproved.depth_m[150:180, 150:180] = np.nan
    for capture in (unproved, *(sim.board(seed, 1).capture for seed in range(4))):
        assert inspector.inspect(capture).verdict != "pass"
        for _ in range(4):
            assert inspector.inspect(capture := stained(capture, rng)).verdict != "pass"


def assert_local(recipe, capture, other, box_xyxy, reach_px):
    """Ignoring the box, or accepting the other capture's look in it, changes no score further from it than this."""
    before = Inspector(recipe).inspect(capture).heat_map
    cell_px = 4 * 2**recipe.view.golden.level
    corners = np.indices(before.shape[::-1]).T.reshape(-1, 2) * cell_px
    near = (
        intersections(np.hstack([corners, corners + cell_px]), grow(as_boxes([box_xyxy]), reach_px)).reshape(
            before.shape
        )
        > 0
    )
    assert before[~near].max() > 1
    for changed in (recipe.ignoring(box_xyxy), teach_more(recipe, [other], variant=box_xyxy)):
        np.testing.assert_allclose(Inspector(changed).inspect(capture).heat_map[~near], before[~near], atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_change_to_a_recipe_changes_no_score_outside_its_region(sim, recipe, inspector, seed):
    board = sim.board(seed, defects=3)
    box = map_boxes(inspector.inspect(board.capture).golden_from_image, np.array(board.defects[0].box_xyxy))
    assert_local(recipe, board.capture, board.capture, tuple(box.tolist()), 8)
