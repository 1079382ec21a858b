import shutil

import pytest

from pcb_inspection import Recipe
from pcb_inspection.cell.recorder import Recorder, RecorderSettings
from pcb_inspection.files import write_capture

from ..cell.inspecting import inspected
from ..cli.running import json_lines, run

pytestmark = pytest.mark.slow


@pytest.fixture
def revised(sim, recipe_folder, tmp_path):
    """Three boards in the records and as files, and a second revision that ignores the first one's defect."""
    folder = shutil.copytree(recipe_folder, tmp_path / "recipe")
    captures = [sim.board(seed, defects).capture for seed, defects in ((1, ["dirt"]), (2, []), (3, ["missing_qfp"]))]
    boards = inspected(folder, *captures)
    (tmp_path / "files").mkdir()
    for number, board in enumerate(boards):
        recorder = Recorder(RecorderSettings(records=str(tmp_path / "records")), "line")
        recorder.record(board, number)
        recorder.close()
        write_capture(captures[number], tmp_path / "files" / f"{number}.png")
    x1, y1, x2, y2 = boards[0].result.defects[0].golden_box_xyxy
    Recipe.load(folder).ignoring((x1 - 12, y1 - 12, x2 + 12, y2 + 12)).save(folder)
    return folder


def changes(result):
    return [(line["before"], line["verdict"], line["changed"]) for line in json_lines(result)]


def test_records_and_files_show_the_same_change_and_are_not_touched(revised, tmp_path):
    def stored():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and "db-" not in path.name}

    before, expected = stored(), [("fail", "pass", True), ("pass", "pass", False), ("fail", "fail", False)]
    assert changes(run("reinspect", revised, "--records", tmp_path / "records", "--json")) == expected
    assert changes(run("reinspect", revised, tmp_path / "files", "--against", 1, "--json")) == expected
    assert run("reinspect", revised, "--records", tmp_path / "records").stdout.endswith(
        "3 boards: 1 from fail to pass.\n"
    )
    assert stored() == before


def test_a_run_that_was_cut_short_goes_on_from_its_file(revised, tmp_path):
    out = tmp_path / "changes.jsonl"
    command = ["reinspect", revised, tmp_path / "files", "-o", out, "--json"]
    whole = run(*command, "--against", 1)
    first = out.read_text().splitlines(keepends=True)[0]
    out.write_text(first + first[:50])
    assert changes(run(*command, "--against", 1)) == changes(whole)
    assert (out.read_text().startswith(first), out.read_text().count("\n")) == (True, 3)
    assert "not of a run with these recipes" in run(*command, "--against", 2).stderr
    out.write_text("my notes")
    assert (run(*command, "--against", 1).exit_code, out.read_text()) == (2, "my notes")
