import shutil

import numpy as np
import pytest

from pcb_inspection import Capture, Recipe
from pcb_inspection.files import write_capture

from .running import json_lines, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def good(good_captures, tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    for number, capture in enumerate(good_captures, 1):
        write_capture(capture, folder / f"güt {number}.png")
    return folder


def test_a_folder_gives_the_recipe_that_python_gives(good, sim, recipe, tmp_path):
    result = run("teach", good, "--mm-per-px", sim.mm_per_px, "-o", tmp_path / "small", "--json")
    assert result.exit_code == 0
    (facts,) = json_lines(result)
    assert (facts["boards"], facts["kind"], facts["uses_depth"]) == (6, "assembled", True)
    assert facts["id"] == Recipe.load(tmp_path / "small").id == recipe.id


def test_a_recipe_is_added_to_or_replaced_only_when_asked(good, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("teach", good / "güt 1.png").exit_code == 0
    refused = run("teach", good / "güt 2.png")
    assert (refused.exit_code, Recipe.load("recipe").boards) == (2, 1)
    assert "--add" in refused.stderr

    assert "name it with --out" in run("teach", "recipe", good / "güt 2.png", "--add").stderr
    assert "2 good boards" in run("teach", good / "güt 2.png", "--add").stdout
    run("teach", "--ignore", "300,300,340,320", "--ignore", "400 300 420 330")
    assert Recipe.load("recipe").settings.ignore_xyxy == ((300, 300, 340, 320), (400, 300, 420, 330))
    assert "1 good board, no depth" in run("teach", good / "güt 3.png", "--force", "--no-depth").stdout


def test_an_accepted_variant_passes(sim, recipe_folder, tmp_path):
    folder = shutil.copytree(recipe_folder, tmp_path / "recipe")
    write_capture(sim.board(5, ["component_missing"]).capture, tmp_path / "not_fitted.png")
    assert run("inspect", folder, tmp_path / "not_fitted.png").exit_code == 1
    assert "new accepted look" in run("teach", tmp_path / "not_fitted.png", "--variant", "-o", folder).stdout
    assert run("inspect", folder, tmp_path / "not_fitted.png").exit_code == 0


def test_a_board_that_cannot_be_used_is_named_and_nothing_is_saved(good, good_captures, tmp_path):
    write_capture(Capture(np.zeros_like(good_captures[0].color), good_captures[0].depth_m), tmp_path / "lamp_off.png")
    result = run("teach", good / "güt 1.png", tmp_path / "lamp_off.png", "-o", tmp_path / "recipe")
    assert result.exit_code == 2
    assert "board 2 (lamp_off)" in result.stderr
    assert not (tmp_path / "recipe").exists()


def test_good_and_defective_folders_are_not_taught_together(good, tmp_path):
    for name in ("good", "defective"):
        shutil.copytree(good, tmp_path / "boards" / name)
    result = run("teach", tmp_path / "boards", "-o", tmp_path / "recipe")
    assert result.exit_code == 2
    assert "name the good ones" in result.stderr


def test_a_scan_is_taken_for_a_bare_board(deeppcb_sample, tmp_path):
    result = run("teach", min(deeppcb_sample.rglob("*_temp.jpg")), "-o", tmp_path / "recipe", "--json")
    assert json_lines(result)[0]["model"] == "bare-bilevel"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--ignore", "1,2,3"], "not 4 numbers"),
        (["--mm-per-px", "-1"], "mm_per_px"),
        (["--depth-scale", "1000"], "one unit of depth"),
        (["--camera-setting", "pairng=trigger"], "pairng"),
        (["--add"], "is not a recipe"),
        (["--add", "--kind", "bare"], "for a new recipe"),
        (["--model", "nowhere"], "model nowhere"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, cause, good, tmp_path):
    result = run("teach", good, "-o", tmp_path / "recipe", *options)
    assert result.exit_code == 2
    assert cause in result.stderr
