import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from pcb_inspection.errors import InputError
from pcb_inspection.models.backbone import FOLDER_VARIABLE, HUB_NAME, HUB_REVISION, load_backbone

LOAD = """
import sys, numpy
from pcb_inspection.models.backbone import load_backbone
load_backbone()(numpy.zeros((16, 16, 3), numpy.uint8))
assert "torch" not in sys.modules
"""


def load_in_new_process(home, **variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", FOLDER_VARIABLE))}
    environment = {**kept, "HF_HOME": str(home), "NO_PROXY": "127.0.0.1", **variables}
    return subprocess.run([sys.executable, "-c", LOAD], env=environment, capture_output=True, text=True, check=False)


@pytest.fixture
def hub(backbone_folder):
    """A hub on loopback, and the requests that it got."""
    weights = (backbone_folder / "model.safetensors").read_bytes()
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self)
            self.send_response(200)
            for header in (("X-Repo-Commit", HUB_REVISION), ("ETag", "1"), ("Content-Length", len(weights))):
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(weights)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_features_equal_torchvision(resnet, backbone, rng):
    image = rng.integers(0, 256, (48, 80, 3), np.uint8)
    rgb = cv2.copyMakeBorder(image, 4, 4, 4, 4, cv2.BORDER_REFLECT)[..., ::-1] / 255
    inputs = torch.tensor((rgb - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).permute(2, 0, 1)[None].float()
    with torch.no_grad():
        expected = torch.nn.Sequential(*list(resnet.children())[:6])(inputs)[0].permute(1, 2, 0).numpy()[1:, 1:]
    features = backbone(image)
    assert features.shape == (6, 10, 128)
    assert np.linalg.norm(features - expected) < 0.02 * np.linalg.norm(expected)


def test_threads_may_share_it(backbone, rng):
    images = rng.integers(0, 256, (12, 48, 80, 3), np.uint8)
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(backbone, images)), [backbone(image) for image in images])


@pytest.mark.slow
def test_downloads_once_says_so_and_sends_nothing_else(hub, tmp_path):
    endpoint, requests = hub
    first = load_in_new_process(tmp_path, HF_ENDPOINT=endpoint, HF_TOKEN="hf_example")
    assert first.returncode == 0, first.stderr
    assert f"Downloading {HUB_NAME}" in first.stderr
    assert {request.path for request in requests} == {f"/{HUB_NAME}/resolve/{HUB_REVISION}/model.safetensors"}
    assert not any("Authorization" in r.headers or "torch" in r.headers["User-Agent"] for r in requests)

    requests.clear()
    second = load_in_new_process(tmp_path, HF_ENDPOINT=endpoint)
    assert (second.returncode, requests) == (0, [])
    assert "Downloading" not in second.stderr


def test_offline_error_gives_the_fix(tmp_path):
    last_line = load_in_new_process(tmp_path, HF_HUB_OFFLINE="1").stderr.splitlines()[-1]
    assert all(part in last_line for part in ("InputError", HUB_NAME, FOLDER_VARIABLE))


def test_folder_from_the_environment(backbone_folder, backbone, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(backbone_folder))
    assert np.array_equal(load_backbone().weights["conv1.kernel"], backbone.weights["conv1.kernel"])


def test_folder_without_weights(tmp_path):
    with pytest.raises(InputError, match=r"holds no model\.safetensors"):
        load_backbone(tmp_path)


@pytest.mark.parametrize("fault", ["cut short", "layer missing", "other shape", "not finite"])
def test_other_weights_are_refused(backbone_folder, tmp_path, fault):
    tensors, path = load_file(backbone_folder / "model.safetensors"), tmp_path / "model.safetensors"
    kernel = tensors.pop("layer1.0.conv1.weight")
    if fault != "layer missing":
        faulty = {"other shape": kernel[..., :1, :1].copy(), "not finite": kernel * np.nan}
        tensors["layer1.0.conv1.weight"] = faulty.get(fault, kernel)
    save_file(tensors, path)
    if fault == "cut short":
        path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(InputError, match="ResNet-18"):
        load_backbone(tmp_path)
