"""The product where the optional libraries are not installed. scripts/check_installs.sh has a real such install."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from pcb_inspection.errors import InputError
from pcb_inspection.files import write_capture
from pcb_inspection.models import load_detector, load_spec
from pcb_inspection.models.graphs import read_graph
from pcb_inspection.models.spec import GRAPHS_FILE, SPEC_FILE, model_folder

from .cli.running import run

OPTIONAL = ("torch", "torchvision", "ultralytics", "ray", "psycopg", "prometheus_client", "open3d")
LIGHT_MAIN = f"""
import sys
sys.modules.update(dict.fromkeys({OPTIONAL}))
from pcb_inspection.cli.main import main
main()
"""


def run_light(*arguments):
    return subprocess.run([sys.executable, "-c", LIGHT_MAIN, *arguments], capture_output=True, text=True)


@pytest.fixture
def light(monkeypatch):
    """Python takes a module that is None for one that is not installed."""
    for name in OPTIONAL:
        monkeypatch.setitem(sys.modules, name, None)


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(model_folder("bare-bilevel"), tmp_path / "model")


@pytest.mark.slow
def test_boards_are_taught_inspected_and_enhanced(sim, good_captures, tmp_path):
    write_capture(good_captures[0], tmp_path / "good.png")
    write_capture(sim.board(3, ["component_missing"]).capture, tmp_path / "bad.png")
    assert run_light("teach", tmp_path / "good.png", "-o", tmp_path / "recipe").returncode == 0
    done = run_light("inspect", tmp_path / "recipe", tmp_path / "bad.png", "--json", "--enhanced", "-o", tmp_path)
    assert "component_missing" in [defect["label"] for defect in json.loads(done.stdout)["defects"]]
    assert (tmp_path / "bad_enhanced.png").is_file()


@pytest.mark.slow
def test_evaluation_lacks_only_ultralytics_metric_and_says_so():
    done = run_light("evaluate", "simulator", "--camera", "small", "--limit", "2")
    assert done.returncode == 0
    assert "mAP, COCO metric" in done.stdout
    assert "mAP, Ultralytics' needs the train extra" in done.stdout


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("train simulator -o {tmp}/model", "train"),
        ("export {tmp}", "train"),
        ("inspect {recipe} {recipe}/preview.jpg --device torch", "train"),
        ("inspect {recipe} {recipe}/preview.jpg --device cuda:0", "gpu"),
        ("reinspect {recipe} {recipe}/preview.jpg --against 1 --ray local", "ray"),
        ("report --database postgresql://localhost/plant -o {tmp}/report", "postgres"),
    ],
)
@pytest.mark.slow
def test_a_command_names_the_extra_that_it_lacks(recipe_folder, tmp_path, command, extra):
    done = run_light(*command.format(tmp=tmp_path, recipe=recipe_folder).split())
    assert done.returncode == 2
    assert f"pip install '.[{extra}]'" in done.stderr


def flip_a_weight(model):
    content = bytearray((model / GRAPHS_FILE).read_bytes())
    content[len(content) // 2] ^= 1
    (model / GRAPHS_FILE).write_bytes(content)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda model: (model / GRAPHS_FILE).unlink(), "is missing"),
        (lambda model: os.truncate(model / GRAPHS_FILE, 100_000), "cannot be used"),
        (flip_a_weight, "Bad CRC"),
        (lambda model: shutil.copy(model_folder("bare-color") / GRAPHS_FILE, model), "other weights"),
    ],
)
def test_unsound_graphs_are_never_run(light, model, damage, cause):
    damage(model)
    with pytest.raises(InputError, match=f"{cause}.*pcb-inspect export"):
        read_graph(model, load_spec(model), "detect")


@pytest.mark.slow
def test_an_exported_model_runs_without_torch_even_with_another_threshold(model, request):
    (model / GRAPHS_FILE).unlink()
    assert run("export", model).exit_code == 0
    (model / SPEC_FILE).write_text(load_spec(model).model_copy(update={"min_score": 0.66}).model_dump_json())
    request.getfixturevalue("light")
    assert load_detector(model).backend.startswith("openvino")
