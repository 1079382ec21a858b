import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from pcb_inspection import Inspector, teach
from pcb_inspection.files import read_capture, read_depth_m
from pcb_inspection.models import load_spec
from pcb_inspection.training import schedule
from pcb_inspection.training.checkpoint import CHECKPOINT_FILE

from .running import json_lines, run

TINY = ("--batch", 2, "--workers", 0, "--device", "cpu", "--json")
PLAIN = ("simulator", "--variant", "plain", "--window", 64, *TINY)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def boards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("train") / "boards"
    assert run("simulate", folder, "--camera", "small", "--good", 1, "-n", 3).exit_code == 0
    return folder


def summary_of(result):
    assert result.exit_code == 0, result.output
    return json_lines(result)[-1]


def test_a_fine_tuned_model_serves_a_recipe(boards, tmp_path):
    out = tmp_path / "Linie 3"
    summary = summary_of(
        run("train", boards, "-o", out, "--base", "assembled", "--steps", 2, "--learning-rate", 1e-5, *TINY)
    )
    assert (summary["base"], summary["steps"]) == ("assembled", 2)
    assert sorted(file.name for file in out.iterdir()) == [
        "model.json",
        "openvino.zip",
        "training.json",
        "weights.safetensors",
    ]
    recipe = teach([read_capture(*sorted((boards / "golden").iterdir()))], "assembled", 0.04, model=str(out))
    result = Inspector(recipe, device="torch").inspect(read_capture(*sorted((boards / "images").iterdir())[:2]))
    assert {defect.label for defect in result.defects} & set(load_spec(out).labels)


def test_infrared_takes_the_place_of_depth(boards, tmp_path):
    data = shutil.copytree(boards, tmp_path / "data")
    for path in list(data.rglob("*_depth.tiff")):
        depth_m = read_depth_m(path)
        glow = np.nan_to_num(np.nanmedian(depth_m) - depth_m) * 30_000 + 100
        cv2.imwrite(str(path.with_suffix(".png")), glow.clip(0, 255).astype(np.uint8))
        path.unlink()
    options = ("-o", tmp_path / "model", "--window", 64, "--steps", 1, *TINY)
    assert "set the depth scale to 'intensity'" in run("train", data, *options).output
    summary_of(run("train", data, "--depth-scale", "intensity", *options))
    assert load_spec(tmp_path / "model").uses_depth


def test_deeppcb_gives_a_grey_model_with_its_box_offset(deeppcb_sample, tmp_path):
    summary_of(run("train", deeppcb_sample, "-o", tmp_path, "--epochs", 1, "--no-validation", *TINY))
    spec = load_spec(tmp_path)
    assert (spec.color_channels, spec.architecture.detector, len(spec.labels)) == (1, "plain", 6)
    assert json.loads((tmp_path / "training.json").read_text())["windows"] == 20


def test_a_time_budget_ends_the_run(tmp_path):
    *_, last, summary = json_lines(run("train", *PLAIN, "-o", tmp_path, "--minutes", 0.002, "--steps", 10**6))
    assert last["done"] == 1
    assert 1 < summary["steps"] < 1000


def test_the_same_command_goes_on_after_a_kill(tmp_path, monkeypatch):
    arguments = ["train", *map(str, PLAIN), "-o", str(tmp_path), "--steps", "25", "--workers", "1"]
    script = (
        "import pcb_inspection.training.schedule as s; s.SAVE_EVERY_S = s.REPORT_EVERY_S = 0\n"
        "from pcb_inspection.cli.main import main; main()"
    )
    with subprocess.Popen([sys.executable, "-c", script, *arguments], stdout=subprocess.PIPE) as process:
        next(line for line in process.stdout if json.loads(line)["steps"] == 3)
        process.kill()
        process.stdout.read()  # ends only when the worker, which shares this pipe, has gone too
    assert "other data or settings" in run(*arguments, "--seed", 1).output
    monkeypatch.setattr(schedule, "REPORT_EVERY_S", 0)
    resumed, *_, summary = json_lines(run(*arguments))
    assert resumed["steps"] > 3
    assert summary["steps"] == 25
    assert not (tmp_path / CHECKPOINT_FILE).exists()


def test_torchrun_trains_one_model_in_two_processes(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--no-python"]
    command = [Path(sys.executable).with_name("pcb-inspect"), "train", *PLAIN, "-o", tmp_path, "--steps", 3]
    done = subprocess.run([*launch, *map(str, command)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    (summary,) = (line for line in json_lines(done) if "model" in line)
    assert summary["windows"] == 3 * 2 * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--minutes", "nan"], "minutes"),
        (["--window", 100], "multiple of 32"),
        (["--cues", "haar,wavelet"], "cues"),
        (["--base", "nothing"], "is missing"),
        (["--base", "assembled", "--variant", "plain"], "--base fixes"),
        (["--device", "tpu"], "unknown"),
        (["no/such/set"], "no such file"),
    ],
)
def test_bad_choices_are_named_before_training(tmp_path, options, message):
    result = run("train", "simulator", "-o", tmp_path / "model", *options)
    assert (result.exit_code, message in result.output) == (2, True), result.output


def test_a_model_is_never_overwritten(tmp_path):
    (tmp_path / "model.json").write_text("mine")
    assert "already holds a model" in run("train", "simulator", "-o", tmp_path).output
    assert (tmp_path / "model.json").read_text() == "mine"
