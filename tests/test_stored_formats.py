"""What each format version wrote must open whole for ever. Never make these files again; add the next version's."""

import shutil
from pathlib import Path

import pytest

from pcb_inspection import Capture, Recipe
from pcb_inspection.cell.calibration import Calibration
from pcb_inspection.review.server import create_app
from pcb_inspection.store.database import open_database
from pcb_inspection.store.journal import Journal
from pcb_inspection.store.records import Records
from pcb_inspection.views import Surveyor, load_recipe


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(Path(__file__).with_name("fixtures") / "format-1.tar.xz", folder)
    return folder


def test_a_recipe_of_format_1_keeps_its_ids_and_judges(first):
    survey = load_recipe(first / "recipe")
    assert (survey.id, survey.views[0].id) == ("tiny-7a8f021c032a", "tiny 1-2ae0a4df20f0")
    assert Recipe.load(first / "recipe" / "view-01", 1).id == "tiny 1-98495b5c4754"
    golden = survey.views[0].reference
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
