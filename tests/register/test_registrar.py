import cv2
import numpy as np
import pytest

from pcb_inspection import Capture
from pcb_inspection.geometry import map_points, translation
from pcb_inspection.simulation import CAMERAS, Simulator
from pcb_inspection.teaching.golden_board import golden_from


def warped(image, image_from_golden, side=1200):
    return cv2.warpPerspective(image, image_from_golden, (side, side), borderValue=image[2, 2].tolist())


def turned(image, turn_deg, scale=1.0, side=1200):
    middle = np.divide(image.shape[1::-1], 2)
    return translation(*(side / 2 - middle)) @ np.vstack([cv2.getRotationMatrix2D(middle, turn_deg, scale), [0, 0, 1]])


def corner_error_px(golden, image, truth):
    found = golden.register(Capture(image)).image_from_golden
    return np.linalg.norm(map_points(found, golden.outline_xy) - map_points(truth, golden.outline_xy), axis=1).max()


@pytest.fixture(scope="module")
def golden(good_captures):
    return golden_from(Capture(good_captures[0].color), "assembled")


@pytest.mark.parametrize("seed", range(16))
def test_any_rotation_with_scale_tilt_light_and_noise_is_found_to_a_quarter_pixel(golden, seed):
    rng = np.random.default_rng(seed)
    slant = np.eye(3) + np.vstack(
        [np.pad(rng.normal(0, 0.002, (2, 2)), ((0, 0), (0, 1))), [*rng.normal(0, 4e-6, 2), 0]]
    )
    pose = turned(golden.image, rng.uniform(-180, 180), rng.uniform(0.95, 1.05))
    truth = translation(*rng.uniform(-60, 60, 2)) @ pose @ slant
    image = warped(golden.image, truth) * rng.uniform(0.6, 1.1) + rng.normal(0, 4, (1200, 1200, 1))
    assert corner_error_px(golden, image.clip(0, 255).astype(np.uint8), truth) < 0.25


@pytest.mark.parametrize("seed", range(4))
def test_parts_that_sit_off_their_place_do_not_pull_the_fit(sim, golden, seed):
    board = sim.board(seed, defects=6)
    truth = board.image_from_board @ np.linalg.inv(sim.board(1000).image_from_board)
    assert corner_error_px(golden, board.capture.color, truth) < 0.25


@pytest.mark.parametrize("design", [40, 42])
@pytest.mark.slow
def test_without_depth_to_tell_parts_from_board_a_fine_camera_still_fits_the_board(design):
    simulator = Simulator(design, CAMERAS["medium"])
    first, *others = map(simulator.board, range(4))
    golden = golden_from(Capture(first.capture.color), "assembled")
    for board in others:
        truth = board.image_from_board @ np.linalg.inv(first.image_from_board)
        assert corner_error_px(golden, board.capture.color, truth) < 0.25


@pytest.mark.parametrize("turn_deg", [2, 91, 178, -88])
def test_a_nearly_symmetric_board_is_found_the_right_way_round(turn_deg):
    image = np.full((700, 700, 3), 60, np.uint8)
    image[80:620, 80:620] = (40, 120, 30)
    for x in range(130, 571, 55):
        for y in range(130, 571, 55):
            cv2.rectangle(image, (x - 12, y - 12), (x + 11, y + 11), (200, 200, 200), -1)
    cv2.rectangle(image, (170, 112), (255, 148), (20, 20, 20), -1)
    truth = turned(image, turn_deg, side=1000)
    assert corner_error_px(golden_from(Capture(image), "assembled"), warped(image, truth, 1000), truth) < 0.25


def test_parallel_tracks_are_aligned_across_and_not_slid_along():
    image = np.full((400, 400), 255, np.uint8)
    for y in (60, 100, 190, 230, 330):
        image[y : y + 14] = 0
    found = golden_from(Capture(image), "bare").register(Capture(np.roll(image, 2, axis=0))).image_from_golden
    assert map_points(found, np.array([200.0, 200.0])) == pytest.approx([200, 202], abs=0.25)
