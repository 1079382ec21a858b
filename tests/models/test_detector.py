import hashlib
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from pcb_inspection.errors import InputError
from pcb_inspection.geometry import intersections, sizes
from pcb_inspection.models import SHIPPED_MODELS, WindowPairs, load_detector, load_spec
from pcb_inspection.models.graphs import read_graph
from pcb_inspection.models.networks.network import Enhancer
from pcb_inspection.models.runtimes.eager import EagerRuntime
from pcb_inspection.models.spec import GRAPHS_FILE, SPEC_FILE, WEIGHTS_FILE, model_folder
from pcb_inspection.models.weights import load_network
from pcb_inspection.simulation import training_window

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

# An audit hook sees every socket call, even from a library that would swallow the failure.
USER_SCRIPT = """
import sys
import numpy as np
from pcb_inspection.models import WindowPairs, load_detector
assert not {"torch", "openvino", "ultralytics"} & set(sys.modules)
detector = load_detector(sys.argv[1], "cpu")
golden = np.full((1, 128, 128, 1), 255, np.uint8)
board = golden.copy()
board[0, 60:70, 50:62] = 0
(found,) = detector.detect(WindowPairs(board, golden), 0.4)
print([detector.spec.labels[int(index)] for index in found[:, 5]], "torch" in sys.modules)
"""
SOCKET_SPY = """
import os, sys
def spy(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        with open(os.environ["SOCKET_LOG"], "a") as log:
            print(event, arguments, file=log)
        raise OSError("no network")
sys.addaudithook(spy)
with open(os.environ["SOCKET_LOG"], "a") as log:
    print("watching", file=log)
"""


def first(pairs, count):
    return WindowPairs(*(array[:count] for array in vars(pairs).values()))


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(model_folder("bare-bilevel"), tmp_path / "model")


@pytest.mark.parametrize("name", SHIPPED_MODELS)
def test_shipped_models_are_small_and_have_a_card(name):
    assert load_spec(name).name == name
    assert (model_folder(name) / WEIGHTS_FILE).stat().st_size < 8e6
    assert (model_folder(name) / "README.md").is_file()


def test_the_assembled_model_names_simulated_defects(windows, pairs):
    detector = load_detector("assembled")
    named = []
    for window, found in zip(windows, detector.detect(pairs, detector.spec.min_score), strict=True):
        shared = intersections(window.boxes_xyxy, found[:, :4])
        iou = shared / (sizes(window.boxes_xyxy).prod(1)[:, None] + sizes(found[:, :4]).prod(1) - shared)
        for label, overlaps in zip(window.labels, iou, strict=True):
            named.append(detector.spec.labels.index(label) in found[overlaps > 0.4, 5])
    assert len(named) > 25
    assert np.mean(named) > 0.85


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NO_GPU)])
def test_fast_runtimes_agree_with_float32(pairs, device):
    ours, reference = (load_detector("assembled", name).detect(pairs, 0.1) for name in (device, "torch"))
    for found, expected in zip(ours, reference, strict=True):
        for box in expected[expected[:, 4] > 0.5]:
            twin = found[np.abs(found[:, :4] - box[:4]).max(1).argmin()]
            assert twin[5] == box[5]
            assert twin[4] == pytest.approx(box[4], abs=0.05)
            np.testing.assert_allclose(twin[:4], box[:4], atol=1.5)
        assert found[:, 4].max(initial=0.1) == pytest.approx(expected[:, 4].max(initial=0.1), abs=0.08)


def test_answers_depend_on_neither_batch_nor_thread(pairs):
    detector = load_detector("assembled", "cpu")
    expected, counts = detector.detect(first(pairs, 9), 0.2), [0, 1, 2, 5, 9, 9]
    with ThreadPoolExecutor(3) as threads:
        answers = list(threads.map(lambda count: detector.detect(first(pairs, count), 0.2), counts))
    for count, answer in zip(counts, answers, strict=True):
        assert [found.tolist() for found in answer] == [found.tolist() for found in expected[:count]]


def test_grey_windows_without_depth_work_and_show_no_lifted_pin(pairs):
    detector = load_detector("assembled")
    grey = WindowPairs(*(side.mean(3, keepdims=True).astype(np.uint8) for side in (pairs.color, pairs.golden)))
    labels = {detector.spec.labels[int(index)] for found in detector.detect(grey, 0.4) for index in found[:, 5]}
    assert "component_missing" in labels
    assert "lifted_pin" not in labels


def test_enhance_gives_an_image_and_a_gate(pairs):
    few = first(pairs, 3)
    image, gate = load_detector("assembled").enhance(few)
    assert (image.dtype, image.shape, gate.shape) == (np.uint8, few.color.shape, few.height_mm.shape)
    assert 0 <= gate.min() < gate.max() <= 1
    assert (image != few.color).any()
    spec = load_spec("assembled")
    with torch.no_grad():
        maps = Enhancer(load_network(model_folder("assembled"), spec))(*map(torch.tensor, few.inputs_for(spec))).numpy()
    assert np.abs(image - 255 * maps[..., :3]).max() < 0.6
    assert np.abs(gate - maps[..., 3]).max() < 0.001


@pytest.mark.parametrize("name", SHIPPED_MODELS)
@pytest.mark.slow
def test_shipped_graphs_are_those_of_the_weights_and_of_the_code(name):
    """After a change to either, run `pcb-inspect export` on the shipped models."""
    import openvino  # after our models, which switch its telemetry off

    folder, spec = model_folder(name), load_spec(name)
    shipped = (folder / GRAPHS_FILE).read_bytes()
    window = training_window(np.random.default_rng(3), spec.window_px)
    pairs = WindowPairs(window.color[None], window.golden[None], window.height_mm[None], window.golden_height_mm[None])
    inputs = pairs.inputs_for(spec)
    graph = openvino.compile_model(read_graph(folder, spec, "detect"), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    ours, reference = graph(inputs)[0], EagerRuntime(folder, spec)(inputs)
    assert (folder / GRAPHS_FILE).read_bytes() == shipped
    np.testing.assert_allclose(ours[..., 4:], reference[..., 4:], atol=0.001)
    np.testing.assert_allclose(ours[..., :4], reference[..., :4], atol=0.05)


def test_windows_of_the_wrong_size_or_type_are_refused(pairs):
    detector = load_detector("assembled")
    with pytest.raises(ValueError, match="takes windows of"):
        detector.detect(replace(pairs, color=pairs.color[:, :96, :96]), 0.4)
    with pytest.raises(ValueError, match="uint8"):
        detector.detect(replace(pairs, color=pairs.color / 255), 0.4)


def test_a_model_loads_once_and_its_id_follows_its_content(model):
    detector = load_detector("bare-bilevel", "torch")
    assert load_detector(model, "torch") is detector
    (model / SPEC_FILE).write_text(load_spec(model).model_copy(update={"min_score": 0.77}).model_dump_json())
    assert load_detector(model, "torch").id != detector.id


@pytest.mark.slow
def test_a_new_user_needs_no_network_and_no_torch_in_the_inspector(model, tmp_path):
    """Both libraries behave under pytest and in CI, so this runs with a bare environment and an empty home."""
    (tmp_path / "sitecustomize.py").write_text(SOCKET_SPY)
    log = tmp_path / "sockets.log"
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"], "PYTHONPATH": path, "SOCKET_LOG": str(log)}

    def run():
        done = subprocess.run(
            [sys.executable, "-c", USER_SCRIPT, model], env=environment, capture_output=True, text=True
        )
        assert (done.stdout, done.stderr) == ("['spurious_copper'] False\n", "")
        return log.read_text().splitlines()

    (model / GRAPHS_FILE).unlink()  # as in a model of release 0.1, so that torch runs too
    assert set(run()) == {"watching"}
    written = (model / GRAPHS_FILE).stat().st_mtime_ns
    assert set(run()) == {"watching"}
    assert (model / GRAPHS_FILE).stat().st_mtime_ns == written


def change_spec(**values):
    return lambda model: (model / SPEC_FILE).write_text(json.dumps(load_spec(model).model_dump() | values))


def poison(model):
    weights = load_file(model / WEIGHTS_FILE)
    weights["head.cv3.0.2.bias"][0] = np.nan
    save_file(weights, model / WEIGHTS_FILE)


def diverge(model):
    poison(model)
    change_spec(weights_sha256=hashlib.sha256((model / WEIGHTS_FILE).read_bytes()).hexdigest())(model)


def truncate(model):
    os.truncate(model / WEIGHTS_FILE, 100_000)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: (model / WEIGHTS_FILE).unlink(), "weights.safetensors is missing"),
        (truncate, "weights.safetensors is damaged"),
        (poison, "does not match the checksum"),
        (diverge, "not finite"),
        (lambda model: (model / SPEC_FILE).write_text("{"), "Invalid JSON"),
        (lambda model: (model / SPEC_FILE).write_text("{}", "utf-16"), "UTF-8"),
        (change_spec(format_version=2), "format_version"),
        (change_spec(window=128), "window: Extra inputs"),
        (change_spec(window_px=10**6), "window_px"),
        (change_spec(labels=["open"]), "does not fit"),
    ],
)
def test_a_damaged_model_is_an_input_error(model, damage, message):
    damage(model)
    with pytest.raises(InputError, match=message):
        load_detector(model, "torch")


@pytest.mark.slow
def test_the_exporter_passes_on_why_a_model_is_bad(model):
    diverge(model)
    with pytest.raises(InputError, match="not finite"):
        load_detector(model, "cpu")


@pytest.mark.parametrize("device", ["gpu", "cuda:x", "cuda:99", ""])
def test_a_device_that_is_not_there_is_an_input_error(device):
    with pytest.raises(InputError, match="device"):
        load_detector("bare-bilevel", device)
