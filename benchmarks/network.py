"""Time the assembled model's networks on one device, and check their answers against float32 torch.

    python benchmarks/network.py [--device cuda] [--model FOLDER]

Every time runs from NumPy arrays to boxes, transfers and suppression included. "Eager" is the same weights in plain
float32 torch on the same device. Exits 1 if a device's answers differ from the reference.
"""

import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import torch

from pcb_inspection.models import WindowPairs, load_detector, load_spec
from pcb_inspection.models.boxes import suppress
from pcb_inspection.models.networks.network import Predictor
from pcb_inspection.models.spec import model_folder
from pcb_inspection.models.weights import load_network, save_model
from pcb_inspection.simulation import training_window

CHECKED_WINDOWS = 200
SCORE_TOLERANCE = 0.1


def simulated_pairs(count, size_px):
    rng = np.random.default_rng(1)
    windows = [training_window(rng, size_px) for _ in range(count)]
    fields = ("color", "golden", "height_mm", "golden_height_mm")
    return WindowPairs(*(np.stack([getattr(window, field) for window in windows]) for field in fields))


def percentiles_ms(work, seconds=1.0):
    for _ in range(3):
        work()
    times_ms = []
    while sum(times_ms) < 1000 * seconds or len(times_ms) < 10:
        start = time.perf_counter()
        work()
        times_ms.append(1000 * (time.perf_counter() - start))
    return np.percentile(times_ms, [50, 99])


def time_row(title, folder, device, count):
    detector = load_detector(folder, device)
    spec, where = detector.spec, "cuda" if detector.backend.startswith("cuda") else "cpu"
    pairs = simulated_pairs(count, spec.window_px)
    predictor = Predictor(load_network(folder, spec)).to(where)

    @torch.inference_mode()
    def eager():
        inputs = [torch.from_numpy(array).to(where) for array in pairs.inputs_for(spec)]
        return suppress(predictor(*inputs).cpu().numpy(), spec.min_score)

    p50, p99 = percentiles_ms(lambda: detector.detect(pairs, spec.min_score))
    eager_p50, _ = percentiles_ms(eager)
    print(f"{title:44} p50 {p50:7.2f} ms  p99 {p99:7.2f} ms  eager {eager_p50:7.2f} ms  {eager_p50 / p50:5.1f}×")


def agrees_with_reference(folder, device):
    detector, reference = load_detector(folder, device), load_detector(folder, "torch")
    pairs = simulated_pairs(CHECKED_WINDOWS, detector.spec.window_px)
    score_errors, side_errors = [], []
    for ours, theirs in zip(detector.detect(pairs, 0.1), reference.detect(pairs, 0.1), strict=True):
        score_errors.append(abs(ours[:, 4].max(initial=0.1) - theirs[:, 4].max(initial=0.1)))
        if len(ours):
            side_errors += [np.abs(ours[:, :4] - box[:4]).max(1).min() for box in theirs if box[4] > 0.5]
    print(
        f"{detector.backend} against float32, {CHECKED_WINDOWS} simulated windows: best score off by at most "
        f"{max(score_errors):.3f}; box sides by {np.median(side_errors or [np.nan]):.2f} px at the median"
    )
    return max(score_errors) < SCORE_TOLERANCE


@click.command(help=__doc__)
@click.option("--device", default="auto", show_default=True)
@click.option("--model", default="assembled", show_default=True)
def main(device, model):
    folder, spec = model_folder(model), load_spec(model)
    agrees = agrees_with_reference(folder, device)
    for count in (1, 12, 64):
        time_row(f"{count} windows of {spec.window_px} px", folder, device, count)
    for shrink, title in ((2, "one 640×640 pair"), (1, "the same, RefDiffNet at its paper's size")):
        architecture = spec.architecture.model_copy(update={"cue_shrink": shrink})
        with tempfile.TemporaryDirectory() as scratch:
            large = spec.model_copy(update={"window_px": 640, "architecture": architecture})
            save_model(Path(scratch), large, load_network(folder, spec))
            time_row(title, Path(scratch), device, 1)
    sys.exit(0 if agrees else 1)


if __name__ == "__main__":
    main()
