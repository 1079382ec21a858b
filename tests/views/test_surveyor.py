import numpy as np
import pytest

from pcb_inspection import Capture
from pcb_inspection.errors import InputError
from pcb_inspection.files import write_capture
from pcb_inspection.views import Surveyor, load_recipe
from pcb_inspection.views.teaching import teach_views

from ..cli.running import json_lines, run
from .boards import SIM, dirt_at, scrapping, survey, views


@pytest.fixture(scope="module")
def surveyor(tmp_path_factory):
    survey().save(folder := tmp_path_factory.mktemp("survey"))
    assert load_recipe(folder).id == survey().id
    return Surveyor(load_recipe(folder))


def verdicts(result):
    return [unit.verdict for unit in result.units]


def test_a_good_panel_passes_with_each_part_once(surveyor):
    result = surveyor.inspect(views(1))
    assert (len(surveyor.inspectors), result.verdict, verdicts(result)) == (4, "pass", ["pass"] * 4)
    assert len(result.parts) == len(SIM.design.parts)


def test_a_defect_that_several_views_show_comes_once_in_board_millimetres(surveyor):
    places = (0.3 + 0.3j, 0.2 - 12j, -23.9 + 0.3j)
    result = surveyor.inspect(views(2, dirt_at(*places)))
    found = sorted((defect.unit, *defect.center_mm) for defect in result.defects)
    true = [
        (unit, place.real, place.imag)
        for unit, place in zip((4, 2, 3), np.add(places, SIM.design.size / 2), strict=True)
    ]
    assert np.array(found) == pytest.approx(np.array(sorted(true)), abs=0.2)
    assert verdicts(result) == ["pass", "fail", "fail", "fail"]


def test_a_unit_with_a_bad_mark_is_skipped(surveyor):
    result = surveyor.inspect(views(3, scrapping(2)))
    assert (result.verdict, result.message) == ("pass", "unit 2 has a bad mark")
    assert verdicts(result) == ["pass", "skipped", "pass", "pass"]
    assert surveyor.inspect(views(3, scrapping(1, 2, 3, 4))).verdict == "error"


def test_a_missing_or_spoilt_view_is_an_error(surveyor):
    good = views(1)
    for captures in (good[:3], good[1:], [*good, good[0]], []):
        assert (surveyor.inspect(captures).verdict, surveyor.inspect(captures).reason) == ("error", "view_missing")
    result = surveyor.inspect([*good[:3], Capture(good[3].color // 9, good[3].depth_m)])
    assert (result.verdict, result.message[:7], verdicts(result)[3]) == ("error", "view 4:", "error")


def test_views_that_leave_a_gap_are_refused():
    centers = [(x * 1.4, y) for x, y in SIM.view_centers_mm]
    captures = [SIM.board(1, 0, 0, (-x, -y)).capture for x, y in centers]
    with pytest.raises(InputError, match="gap"):
        teach_views(lambda index: captures[index : index + 1], centers, SIM.mm_per_px)


def test_the_command_groups_files_by_their_names(surveyor, tmp_path):
    for name, captures in (("a", views(1)[:3]), ("b", views(2, dirt_at(5 + 0.3j)))):
        for number, capture in enumerate(captures, 1):
            write_capture(capture, tmp_path / f"{name}_view{number}.png")
    lines = json_lines(run("inspect", surveyor.recipe.folder, tmp_path, "-o", tmp_path / "out", "--json"))
    assert [(line["name"], line["reason"]) for line in lines] == [("a", "view_missing"), ("b", "defects")]
    assert (tmp_path / "out" / "b_annotated.jpg").exists()
