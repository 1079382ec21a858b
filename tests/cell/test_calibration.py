"""A simulated robot whose frame lies anywhere under the camera, and which touches with an error of 0.03 mm."""

import cv2
import numpy as np
import pytest

from pcb_inspection import Recipe
from pcb_inspection.cell.calibration import Calibration
from pcb_inspection.cell.charuco import Sheet
from pcb_inspection.cell.describing import record_of
from pcb_inspection.geometry import centers, map_points

from ..cli.running import json_lines, run
from .inspecting import inspected

pytestmark = pytest.mark.slow

SIZE = (800, 680)
GRID = np.array([(u, v) for u in (60, 400, 740) for v in (50, 340, 630)], float)


def robot_mm(pixels, mm_per_px, turn_deg=33):
    place = (pixels[:, 0] - 1j * pixels[:, 1]) * mm_per_px * np.exp(1j * np.radians(turn_deg)) + (412 - 170j)
    return np.column_stack([place.real, place.imag, np.full(len(place), 85.0)])


def calibrate(folder, places, touched_mm, *options, picture=None, headings="u,v"):
    touched_mm = touched_mm + np.random.default_rng(0).normal(0, 0.03, touched_mm.shape)
    rows = np.hstack([places, touched_mm])
    np.savetxt(folder / "points.csv", rows, "%.3f", ",", header=f"{headings},x_mm,y_mm,z_mm", comments="")
    cv2.imwrite(str(folder / "image.png"), np.zeros(SIZE[::-1], np.uint8) if picture is None else picture)
    files = (folder / "points.csv", "--image", folder / "image.png", "-o", folder / "calibration.json")
    return run("calibrate", *files, "--json", *options)


def by_touch(folder, mm_per_px):
    return calibrate(folder, GRID, robot_mm(GRID, mm_per_px))


def by_sheet(folder, mm_per_px):
    """The sheet is printed 1% small, and lies turned by 4°."""
    image_from_sheet = cv2.getRotationMatrix2D((1100, 900), 4, 0.99 * 3 / 200 / mm_per_px)
    image_from_sheet[:, 2] += np.divide(SIZE, 2) - (1100, 900)
    picture = cv2.warpAffine(cv2.blur(Sheet((9, 7), 3).picture(), (3, 3)), image_from_sheet, SIZE, borderValue=255)
    corners = np.array([(1, 1), (8, 1), (8, 6), (1, 6)])
    touched_mm = robot_mm(cv2.transform((200 * corners + 199.5)[None], image_from_sheet)[0], mm_per_px)
    return calibrate(folder, corners, touched_mm, "--charuco", "--square-mm", 3, picture=picture, headings="column,row")


@pytest.mark.parametrize("method", [by_touch, by_sheet])
def test_the_pick_pose_is_within_a_fifth_of_a_millimetre_and_of_a_degree(method, sim, recipe_folder, tmp_path):
    assert json_lines(method(tmp_path, sim.mm_per_px))[0]["residual_mm"] < 0.1
    calibration = Calibration.load(tmp_path / "calibration.json")
    Recipe.load(recipe_folder).with_settings(pick_xy=(250.5, 200.5), pick_deg=30).save(tmp_path / "recipe")
    pick_on_board = map_points(np.linalg.inv(sim.board(1000).image_from_board), np.array([[250.0, 200.0]]))
    turns = (0, -2.5, 91, 180)
    boards = [sim.board(seed, ["component_missing"], turn) for seed, turn in enumerate(turns)]
    for board, turn, each in zip(
        boards, turns, inspected(tmp_path / "recipe", *(b.capture for b in boards)), strict=True
    ):
        record = record_of(each, calibration)
        pick = record.placement.pick
        true_mm = robot_mm(map_points(board.image_from_board, pick_on_board), sim.mm_per_px)[0]
        assert (pick.frame_id, record.calibration_id) == ("base_link", calibration.id)
        assert np.linalg.norm(1000 * np.array(pick.position_m) - true_mm) < 0.2
        true_turn = np.radians(33 + turn + 30) / 2
        agreement = abs(np.dot(pick.quaternion_xyzw, [0, 0, np.sin(true_turn), np.cos(true_turn)]))
        assert np.degrees(2 * np.arccos(min(agreement, 1))) < 0.2
        defect_mm = robot_mm(centers(np.array([board.defects[0].box_xyxy])) - 0.5, sim.mm_per_px)[0]
        assert np.linalg.norm(1000 * np.array(record.defects[0].position_m) - defect_mm) < 0.2


ONE_WRONG = robot_mm(GRID, 0.04) + np.outer(np.arange(9) == 4, [1, 0, 0])


@pytest.mark.parametrize(
    ("pixels", "touched_mm", "cause"),
    [
        (GRID[:3], None, "4 different points"),
        (np.linspace((50, 50), (700, 600), 6), None, "on a line or close together"),
        (GRID / 20 + 300, None, "on a line or close together"),
        (GRID * 2, None, "outside an image"),
        (GRID, ONE_WRONG, "worst is the point on line 6"),
        (GRID, robot_mm(GRID, 0.04)[:, [1, 0, 2]], "columns are swapped"),
        (GRID, robot_mm(GRID * (1, 1.3), 0.04), "far from square"),
    ],
)
def test_a_poor_or_degenerate_fit_is_refused(tmp_path, pixels, touched_mm, cause):
    result = calibrate(tmp_path, pixels, robot_mm(pixels, 0.04) if touched_mm is None else touched_mm)
    assert (result.exit_code, (tmp_path / "calibration.json").exists()) == (2, False)
    assert cause in result.stderr


def test_a_spreadsheets_file_gives_the_same_calibration(tmp_path):
    clean = json_lines(by_touch(tmp_path, 0.04))[0]["id"]
    rows = (tmp_path / "points.csv").read_text().replace(",", ";").replace(".", ",").split("\n")[1:]
    saved = "\r\n".join(["Zelle 3, Größe", "", "U;V;X (mm);Y [mm];Z mm", *rows, ";;;;"])
    (tmp_path / "points.csv").write_bytes(saved.encode("utf-16"))
    again = run("calibrate", tmp_path / "points.csv", "--image", tmp_path / "image.png", "-o", tmp_path / "b", "--json")
    assert json_lines(again)[0]["id"] == clean


def test_a_calibration_of_another_camera_gives_no_robot_pose(sim, recipe_folder, good_captures, tmp_path):
    by_touch(tmp_path, 1.1 * sim.mm_per_px)
    record = record_of(inspected(recipe_folder, good_captures[1])[0], Calibration.load(tmp_path / "calibration.json"))
    assert (record.calibration_id, record.placement.pick.frame_id == "base_link") == ("", False)
    assert "the calibration does not fit" in record.message
