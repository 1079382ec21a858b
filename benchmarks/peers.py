"""The programs that the speed benchmark runs beside ours. A YOLO's time does not depend on its weights."""

import contextlib
import io
import math

import cv2
import numpy as np

from pcb_inspection.geometry import scaling
from pcb_inspection.geometry.pyramid import Pyramid, to_grey
from pcb_inspection.models import WindowPairs, load_spec
from pcb_inspection.models.spec import model_folder

TILE_PX = 640
TILE_STEP_PX = 512  # 20% overlap
ECC_LEVELS = (5, 4, 3, 2)


def tiles(image):
    def starts(side):
        return np.linspace(0, side - TILE_PX, math.ceil((side - TILE_PX) / TILE_STEP_PX) + 1).astype(int)

    return [image[y : y + TILE_PX, x : x + TILE_PX] for y in starts(image.shape[0]) for x in starts(image.shape[1])]


def as_tensors(image):
    return [np.ascontiguousarray(tile.transpose(2, 0, 1)[None], np.float32) / 255 for tile in tiles(image)]


def int8_yolo(calibration_image):
    """Stock YOLO11n, quantised by NNCF, on as many streams as OpenVINO finds fastest. Takes `as_tensors`."""
    import nncf
    import openvino as ov
    import torch
    from ultralytics.nn.tasks import DetectionModel

    samples = as_tensors(calibration_image)[::12]
    network = DetectionModel("yolo11n.yaml", nc=5, verbose=False)
    with torch.no_grad():
        for _ in range(60):  # settles the batch norms, so that the activations are of a trained network's size
            network.train()(torch.from_numpy(np.concatenate(samples[:4])[..., :160, :160]))
    network.eval().fuse(verbose=False).model[-1].export = True
    network(torch.from_numpy(samples[0]))  # the head makes its anchors on first use, which tracing must not see
    model = ov.convert_model(torch.export.export(network, (torch.from_numpy(samples[0]),)), input=[samples[0].shape])
    with contextlib.redirect_stdout(io.StringIO()):
        model = nncf.quantize(model, nncf.Dataset(samples), subset_size=len(samples))
    queue = ov.AsyncInferQueue(ov.Core().compile_model(model, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"}))

    def scan(tensors):
        for tensor in tensors:
            queue.start_async([tensor], share_inputs=True)
        queue.wait_all()

    return scan


def ultralytics_predict(scratch):
    """YOLO11n exported to OpenVINO and run by Ultralytics, both at their defaults. Takes a BGR image."""
    from ultralytics import YOLO

    with contextlib.chdir(scratch), contextlib.redirect_stdout(io.StringIO()):
        exported = scratch / YOLO("yolo11n.yaml").export(format="openvino")
    model = YOLO(exported, task="detect")
    return lambda image: model.predict(image, verbose=False)


def eager_papers(golden):
    """Our assembled model over every tile in float32 torch. Takes a capture; only the network is run."""
    import torch

    from pcb_inspection.models.networks.network import Predictor
    from pcb_inspection.models.weights import load_network

    torch.set_num_threads(cv2.getNumberOfCPUs())
    spec = load_spec("assembled").model_copy(update={"window_px": TILE_PX})
    predictor = Predictor(load_network(model_folder("assembled"), spec))
    heights = np.random.default_rng(0).random((1, TILE_PX, TILE_PX), np.float32)

    @torch.inference_mode()
    def scan(capture):
        for tile, golden_tile in zip(tiles(capture.color), tiles(golden), strict=True):
            pairs = WindowPairs(tile[None], golden_tile[None], heights, heights)
            predictor(*map(torch.tensor, pairs.inputs_for(spec)))

    return scan


def pyramid_ecc(golden):
    """OpenCV's ECC for a homography, from 1/32 to 1/4 of full size. Takes an image; gives image-from-golden."""
    templates = Pyramid(to_grey(golden))
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)

    def register(image):
        pyramid, pose = Pyramid(to_grey(image)), np.eye(3)
        for level in ECC_LEVELS:
            down, up = scaling(0.5**level), scaling(2.0**level)
            start = (down @ pose @ up).astype(np.float32)
            _, found = cv2.findTransformECC(templates[level], pyramid[level], start, cv2.MOTION_HOMOGRAPHY, stop)
            pose = up @ found @ down
        return pose

    return register
