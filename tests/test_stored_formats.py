"""What each format version wrote must open whole for ever. Never make these files again; add the next version's."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from pcb_inspection import Capture, Recipe
from pcb_inspection.cell.calibration import Calibration
from pcb_inspection.geometry import as_boxes, ious
from pcb_inspection.models import WindowPairs, load_detector
from pcb_inspection.review.server import create_app
from pcb_inspection.store import decisions
from pcb_inspection.store.captures import read_kept
from pcb_inspection.store.database import open_database
from pcb_inspection.store.journal import Journal
from pcb_inspection.store.records import Records
from pcb_inspection.views import Surveyor, load_recipe

from .cli.running import json_lines, run


def unpacked(name, tmp_path_factory):
    folder = tmp_path_factory.mktemp(name)
    shutil.unpack_archive(Path(__file__).with_name("fixtures") / f"{name}.tar.xz", folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return unpacked("format-1", tmp_path_factory)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A station in /srv/pcb, as release 0.1.0 (commit 8d87935) wrote it from simulated boards.

    The appearance has an untrained backbone, and the model 500 steps on the simulator.
    """
    return unpacked("release-0.1.0", tmp_path_factory)


@pytest.fixture(scope="module")
def expected(release):
    """What that release made of its own files."""
    return json.loads((release / "expected.json").read_text())


def test_a_recipe_of_format_1_keeps_its_ids_and_judges(first):
    survey = load_recipe(first / "recipe")
    assert (survey.id, survey.views[0].id) == ("tiny-7a8f021c032a", "tiny 1-2ae0a4df20f0")
    assert Recipe.load(first / "recipe" / "view-01", 1).id == "tiny 1-98495b5c4754"
    golden = survey.views[0].golden
    result = Surveyor(survey).inspect([Capture(golden.image, golden.heights.distance_m - golden.heights.mm / 1000)])
    assert (result.verdict, len(result.parts), len(result.units)) == ("pass", 4, 1)


def test_records_of_version_1_open_whole(first):
    records = Records(open_database(first / "records"))
    bad, good = records.latest(9)
    assert (good.serial, good.verdict, bad.previous_id, bad.message) == ("SN1", "pass", good.id, "unit 1 Q1 missing")
    assert bad.calibration_id == Calibration.load(first / "calibration.json").id
    assert [ticket.board_id for ticket in Journal(records.engine, "line").unfinished()] == [bad.id]
    page = create_app(first / "records").test_client()
    assert '"confirmed","dirt","night"' in page.get("/defects.csv").text
    assert "dirt at Q1" in page.get("/trends").text
    assert page.get(f"/evidence/{bad.id}/0/height").status_code == 200


@pytest.mark.parametrize("name", ["plain", "appearance", "cad", "panel"])
@pytest.mark.slow
def test_a_released_recipe_keeps_its_id_and_judges_as_it_did(release, expected, name, tmp_path):
    folder = shutil.copytree(release / "recipes" / name, tmp_path / name)
    assert load_recipe(folder).id == expected[name]["id"]
    if name == "plain":
        Recipe.load(folder).with_model(release / "models" / "own").save(folder)
    results = {line["name"]: line for line in json_lines(run("inspect", folder, release / "boards" / name, "--json"))}
    assert results.keys() == expected[name]["boards"].keys()
    for board, then in expected[name]["boards"].items():
        now = results[board]
        assert (now["verdict"], [unit["verdict"] for unit in now["units"]]) == (then["verdict"], then["units"])
        assert [part["designator"] for part in now["parts"]] == then["parts"]
        for defect, earlier in zip(now["defects"], then["defects"], strict=True):
            if name == "plain":  # its barely trained model ties between two labels
                assert ious(as_boxes([defect["box_xyxy"]]), as_boxes([earlier["box_xyxy"]])) > 0.7
                continue
            assert {key: defect[key] for key in earlier} == earlier | {
                "box_xyxy": pytest.approx(earlier["box_xyxy"], abs=2)
            }


def test_a_released_recipe_keeps_its_revisions(release, expected):
    folder = release / "recipes" / "plain"
    assert [Recipe.load(folder, number).id for number in (1, 2, 3)] == expected["plain"]["revisions"]
    assert [Recipe.load(folder, number).settings.ignore_xyxy for number in (2, 3)] == [(), ((40, 30, 70, 55),)]


@pytest.mark.slow
def test_a_released_model_keeps_its_id_and_its_answer(release, expected):
    detector = load_detector(release / "models" / "own", "cpu")
    pair = (cv2.imread(release / "boards" / name)[None] for name in ("window.png", "window_golden.png"))
    best = detector.detect(WindowPairs(*pair), 0.05)[0][0]
    assert detector.id == expected["plain"]["model_id"]
    assert best[:4] == pytest.approx(expected["window"][:4], abs=1.5)
    assert best[4:] == pytest.approx(expected["window"][4:], abs=0.02)


def test_a_released_calibration_keeps_its_id_and_its_places(release, expected):
    calibration = Calibration.load(release / "calibration.json")
    assert calibration.id == expected["records"][0]["calibration_id"]
    assert calibration.locate_m(np.array([[100.0, 200]]))[0] == pytest.approx((0.405, 0.11, 0.035))


def holds(now, then):
    """Every value of then is still there. Later releases may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def assert_whole(folder, release, expected):
    records = Records(open_database(folder))
    boards = records.where(newest=False)
    assert holds([board.model_dump(mode="json") for board in boards], expected["records"])
    failed = [board for board in boards if board.defects]
    assert [len(records.all_evidence(board.id)) for board in failed] == [1, 2, 1]
    with records.engine.connect() as connection:
        words = decisions.history(connection, [board.id for board in failed])
    assert [(word.decision, word.label, word.who) for board in failed for word in words[board.id]] == [
        ("confirmed", "component_missing", "night shift"),
        ("false_call", "component_missing", "day shift"),
    ]
    (kept,) = read_kept(folder, "line", failed[0].id)
    assert np.array_equal(kept.color, cv2.imread(release / "boards" / "plain" / "missing.png"))
    page = create_app(folder).test_client()
    assert '"confirmed","component_missing","night shift"' in page.get("/defects.csv").text
    assert page.get(f"/evidence/{failed[1].id}/1/height").status_code == 200


def test_released_records_open_whole(release, expected):
    assert_whole(release / "records", release, expected)


def test_a_released_backup_restores_whole(release, expected, tmp_path):
    contents = release / "backup" / "backup.json"
    contents.write_text(contents.read_text().replace("/srv/pcb", str(tmp_path)))  # where its folders are put back
    assert run("restore", release / "backup", "--records", tmp_path / "records").exit_code == 0
    assert_whole(tmp_path / "records", release, expected)
    for name in ("plain", "cad", "panel"):
        assert load_recipe(tmp_path / "recipes" / name).id == expected[name]["id"]
    assert load_detector(tmp_path / "models" / "own", "torch").id == expected["plain"]["model_id"]
