from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from pcb_inspection.files import read_color, write_capture, write_image

from ..cameras.messages import TYPES
from ..files.recording import frames, write_bag
from .running import json_lines, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def defective(sim):
    capture = sim.board(3, ["component_missing", "dirt"]).capture
    return replace(capture, depth_m=np.round(capture.depth_m, 5))  # which 16 bits can hold


@pytest.fixture(scope="module")
def boards(sim, defective, tmp_path_factory):
    folder = tmp_path_factory.mktemp("boards")
    write_capture(sim.board(1).capture, folder / "1_good.png")
    (folder / "2_cut.png").write_bytes((folder / "1_good.png").read_bytes()[:5000])
    write_capture(defective, folder / "3_bad.png")
    return folder


@pytest.mark.parametrize(
    ("names", "code"), [(["1_good"], 0), (["3_bad", "1_good"], 1), (["2_cut", "3_bad"], 3), (["1_good", "absent"], 2)]
)
def test_the_exit_code_tells_the_worst(names, code, recipe_folder, boards):
    assert run("inspect", recipe_folder, *(boards / f"{name}.png" for name in names)).exit_code == code


def test_every_file_gets_one_line_with_what_python_finds(recipe_folder, boards, inspector, defective):
    good, cut, bad = json_lines(run("inspect", recipe_folder, boards, "--json"))
    assert [(line["name"], line["verdict"], line["reason"]) for line in (good, cut, bad)] == [
        ("1_good", "pass", ""),
        ("2_cut", "error", "bad_image"),
        ("3_bad", "fail", "defects"),
    ]
    assert good.keys() == cut.keys()
    assert good["simulated"]
    assert [tuple(d["box_xyxy"]) for d in bad["defects"]] == [d.box_xyxy for d in inspector.inspect(defective).defects]


def test_the_recipe_is_found_wherever_a_user_puts_it(recipe_folder, boards, tmp_path, monkeypatch):
    board = boards / "1_good.png"
    monkeypatch.chdir(tmp_path)
    assert "is not a recipe" in run("inspect", board).stderr
    for arguments in (
        [board, recipe_folder],
        [board, "--recipe", recipe_folder],
        [recipe_folder / "recipe.json", board],
    ):
        assert run("inspect", *arguments).stdout == "PASS   1_good (simulated)\n1 board: 1 pass, 0 fail, 0 error.\n"
    Path("recipe").symlink_to(recipe_folder)
    assert run("inspect", board).exit_code == 0


def test_one_board_gives_one_result_in_every_format(recipe_folder, defective, tmp_path):
    color, depth_m = defective.color, defective.depth_m
    folder = tmp_path / "files"
    folder.mkdir()
    write_capture(defective, folder / "a.bmp")
    write_image(color.astype(np.uint16) * 257, folder / "B.TIF")
    tifffile.imwrite(folder / "b_xyz.tiff", np.dstack([0 * depth_m, 0 * depth_m, 1000 * depth_m]), photometric="rgb")
    turned = Image.fromarray(np.rot90(color[..., ::-1]))
    turned.getexif()[274] = 6
    turned.save(folder / "ç.png", exif=turned.getexif())
    tifffile.imwrite(folder / "ç_depth.tiff", np.nan_to_num(depth_m))
    bags = [write_bag(tmp_path / storage, frames(color, depth_m, 1), storage) for storage in ("MCAP", "SQLITE3")]
    write_image(np.rint(np.nan_to_num(depth_m) * 1e5).astype(np.uint16), tmp_path / "z.png")

    lines = json_lines(run("inspect", recipe_folder, folder, *bags, "--json"))
    options = "--depth", tmp_path / "z.png", "--depth-scale", "10um", "--json"
    lines += json_lines(run("inspect", recipe_folder, folder / "a.bmp", *options))
    assert len(lines) == 6
    for line in lines:
        assert (line["verdict"], line["message"]) == ("fail", lines[0]["message"])
        np.testing.assert_allclose(*([d["box_xyxy"] for d in each["defects"]] for each in (line, lines[0])), atol=0.5)


def test_infrared_can_take_the_place_of_depth(sim, good_captures, tmp_path):
    rng = np.random.default_rng(0)
    for name, capture in (
        ("g1", good_captures[0]),
        ("g2", good_captures[1]),
        ("cool", sim.board(1).capture),
        ("hot", sim.board(1).capture),
    ):
        infrared = rng.normal(100, 2, (170, 200)).astype(np.uint8)
        infrared[80:88, 100:108] += np.uint8(100 if name == "hot" else 0)
        write_image(capture.color, tmp_path / f"{name}.bmp")
        write_image(infrared, tmp_path / f"{name}_depth.png")
    options = "--depth-scale", "intensity", "--json"
    run("teach", *tmp_path.glob("g?.bmp"), "-o", tmp_path / "recipe", *options)
    cool, hot = json_lines(run("inspect", tmp_path / "recipe", tmp_path / "cool.bmp", tmp_path / "hot.bmp", *options))
    assert (cool["verdict"], hot["verdict"]) == ("pass", "fail")
    np.testing.assert_allclose(hot["defects"][0]["box_xyxy"], (400, 320, 432, 352), atol=12)


def test_pictures_are_saved_for_each_board_that_could_be_read(recipe_folder, boards, tmp_path):
    out = tmp_path / "new" / "pictures"
    lines = json_lines(run("inspect", recipe_folder, boards, "-o", out, "--heat-maps", "--enhanced", "--json"))
    assert [list(line["pictures"]) for line in lines] == [
        ["annotated", "heat_map"],
        [],
        ["annotated", "heat_map", "enhanced"],
    ]
    assert {str(path) for path in out.iterdir()} == {path for line in lines for path in line["pictures"].values()}
    assert read_color(out / "3_bad_annotated.jpg").shape[1] == 800


def test_any_board_id_gets_its_own_picture_inside_the_folder(recipe_folder, defective, tmp_path):
    messages = []
    for time_s in (1, 2):
        messages += [
            ("/board_id", time_s - 0.1, TYPES["String"]("../lot/7")),
            *frames(defective.color, defective.depth_m, time_s),
        ]
    lines = json_lines(
        run("inspect", recipe_folder, write_bag(tmp_path / "bag", messages), "-o", tmp_path / "out", "--json")
    )
    assert [line["name"] for line in lines] == ["../lot/7"] * 2
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "_._lot_7_2_annotated.jpg",
        "_._lot_7_annotated.jpg",
    ]
