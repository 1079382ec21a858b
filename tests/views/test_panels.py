import shutil
from dataclasses import replace

import numpy as np
import pytest

from pcb_inspection import Capture, Recipe
from pcb_inspection.cameras.board import Trigger
from pcb_inspection.cell.recipes import Changeover, RecipeSettings
from pcb_inspection.cell.recorder import Recorder, RecorderSettings
from pcb_inspection.cell.station import Station
from pcb_inspection.errors import InputError
from pcb_inspection.files import write_capture
from pcb_inspection.geometry import grow
from pcb_inspection.review.improving import try_revision
from pcb_inspection.views import Surveyor, load_recipe
from pcb_inspection.views.teaching import teach_views

from ..cell.inspecting import board_of, work_through
from ..cli.running import json_lines, run
from .boards import SIM, dirt_at, panel_recipe, scrapping, views

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    panel_recipe().save(folder := tmp_path_factory.mktemp("panel_recipe"))
    assert load_recipe(folder).id == panel_recipe().id
    return Surveyor(load_recipe(folder))


def verdicts(result):
    return [unit.verdict for unit in result.units]


def test_a_good_panel_passes_with_each_part_once(panel):
    result = panel.inspect(views(1))
    assert (len(panel.recipe.views), result.verdict, verdicts(result)) == (4, "pass", ["pass"] * 4)
    assert len(result.parts) == len(SIM.design.parts)


def test_a_defect_that_several_views_show_comes_once_in_board_millimetres(panel):
    places = (0.3 + 0.3j, 0.2 - 12j, -23.9 + 0.3j)
    result = panel.inspect(views(2, dirt_at(*places)))
    found = sorted((defect.unit, *defect.center_mm) for defect in result.defects)
    true = [
        (unit, place.real, place.imag)
        for unit, place in zip((4, 2, 3), np.add(places, SIM.design.size / 2), strict=True)
    ]
    assert np.array(found) == pytest.approx(np.array(sorted(true)), abs=0.2)
    assert verdicts(result) == ["pass", "fail", "fail", "fail"]


def test_a_unit_with_a_bad_mark_is_skipped(panel):
    result = panel.inspect(views(3, scrapping(2)))
    assert (result.verdict, result.message) == ("pass", "unit 2 has a bad mark")
    assert verdicts(result) == ["pass", "skipped", "pass", "pass"]
    assert panel.inspect(views(3, scrapping(1, 2, 3, 4))).verdict == "error"


def test_a_missing_or_spoilt_view_is_an_error(panel):
    good = views(1)
    for captures in (good[:3], good[1:], [*good, good[0]], []):
        assert (panel.inspect(captures).verdict, panel.inspect(captures).reason) == ("error", "view_missing")
    result = panel.inspect([*good[:3], Capture(good[3].color // 9, good[3].depth_m)])
    assert (result.verdict, result.message[:7], verdicts(result)[3]) == ("error", "view 4:", "error")


def test_views_that_leave_a_gap_are_refused():
    centers = [(x * 1.4, y) for x, y in SIM.view_centers_mm]
    captures = [SIM.board(1, 0, 0, (-x, -y)).capture for x, y in centers]
    with pytest.raises(InputError, match="gap"):
        teach_views(lambda index: captures[index : index + 1], centers, SIM.mm_per_px)


def test_the_command_groups_files_by_their_names(panel, tmp_path):
    for name, captures in (("a", views(1)[:3]), ("b", views(2, dirt_at(5 + 0.3j)))):
        for number, capture in enumerate(captures, 1):
            write_capture(capture, tmp_path / f"{name}_view{number}.png")
    lines = json_lines(run("inspect", panel.recipe.folder, tmp_path, "-o", tmp_path / "out", "--json"))
    assert [(line["name"], line["reason"]) for line in lines] == [("a", "view_missing"), ("b", "defects")]
    assert (tmp_path / "out" / "b_annotated.jpg").exists()


def test_a_hole_in_one_units_depth_is_an_error_beside_a_scrapped_unit(panel):
    captures = views(3, scrapping(1))
    rows, columns = captures[1].depth_m.shape
    captures[1].depth_m[rows // 2 - 30 : rows // 2 + 30, columns // 2 : columns // 2 + 60] = np.nan
    result = panel.inspect(captures)
    assert (result.verdict, result.reason, verdicts(result)[:2]) == ("error", "depth_holed", ["skipped", "error"])


def test_a_panel_is_kept_reinspected_and_improved(panel, tmp_path):
    folder = shutil.copytree(panel.recipe.folder, tmp_path / "recipe")
    delivered = []
    station = Station(Changeover(RecipeSettings(recipe=str(folder))), delivered.append)
    first, *later = map(board_of, views(2, dirt_at(0.2 - 12j)))
    work_through(station, replace(first, trigger=Trigger("P1", 0, 0)), *later)
    recorder = Recorder(RecorderSettings(records=str(tmp_path / "records")), "line")
    record = recorder.record(*delivered, 1)
    recorder.close()
    (line,) = json_lines(run("reinspect", folder, "--records", tmp_path / "records", "--json"))
    assert (line["name"], line["verdict"], line["changed"]) == ("P1", "fail", False)

    box_xyxy = tuple(grow(np.array(record.defects[0].golden_box_xyxy), 0.5 / panel.recipe.mm_per_px).tolist())
    for kind in ("ignore", "variant"):
        trial = try_revision(recorder.records, tmp_path / "records", record, kind, box_xyxy, lambda *_: None)
        assert [(old.verdict, new.verdict) for old, new in trial.changes] == [("fail", "pass")]
    assert trial.accept("night shift") == 2
    (line,) = json_lines(run("reinspect", folder, "--records", tmp_path / "records", "--json"))
    assert (line["before"], line["verdict"]) == ("fail", "pass")
    assert Recipe.load(folder, record.recipe_id).id == Recipe.load(folder, 1).id == panel.recipe.id
    assert run("teach", "-o", folder, "--revert", 1).exit_code == 0
    assert Recipe.load(folder).id == panel.recipe.id
