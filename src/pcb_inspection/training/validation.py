"""A quick score on held-out windows. `pcb-inspect evaluate` scores whole boards, through the inspector."""

from dataclasses import dataclass

import numpy as np
import torch

from ..models.boxes import suppress
from ..models.networks.network import PairNetwork, Predictor
from .windows import NO_BOX

# isort: split
from ultralytics.utils.metrics import ap_per_class, box_iou  # after our models, which switch its telemetry off

IOU_LEVELS = np.linspace(0.5, 0.95, 10)
LOWEST_SCORE = 0.02
BATCH_PIXELS = 64 * 128 * 128


@dataclass(frozen=True)
class WindowScores:
    """In Ultralytics' metric. `best_min_score` is the threshold that gives `f1`."""

    map50: float
    map50_95: float
    f1: float
    best_min_score: float
    ap50_by_label: dict[str, float]


@torch.no_grad()
def validate(network: PairNetwork, labels: tuple[str, ...], arrays: list[np.ndarray]) -> WindowScores:
    """`arrays` is as from `draw_arrays`."""
    device = next(network.parameters()).device
    predictor = Predictor(network).to(device)
    *windows, boxes = arrays
    batch = max(BATCH_PIXELS // windows[0].shape[1] ** 2, 1)
    found = []
    for start in range(0, len(boxes), batch):
        inputs = [torch.tensor(array[start : start + batch], device=device) for array in windows]
        found += suppress(predictor(*inputs).cpu().numpy(), LOWEST_SCORE)
    truths = [rows[rows[:, 4] != NO_BOX] for rows in boxes]
    hits = np.concatenate([_hits(*window) for window in zip(found, truths, strict=True)])
    if not hits.any():
        return WindowScores(0.0, 0.0, 0.0, 0.5, {})
    scores, classes = np.concatenate(found)[:, 4:].T
    *_, ap, present, _, _, f1_curves, thresholds, _ = ap_per_class(hits, scores, classes, np.concatenate(truths)[:, 4])
    f1 = f1_curves.mean(0)
    by_label = {labels[index]: float(row[0]) for index, row in zip(present, ap, strict=True)}
    return WindowScores(
        float(ap[:, 0].mean()), float(ap.mean()), float(f1.max()), float(thresholds[f1.argmax()]), by_label
    )


def _hits(found: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """(detections, IoU levels): whether each is the best-scored match of a true box."""
    hits = np.zeros((len(found), len(IOU_LEVELS)), bool)
    if len(found):
        overlaps = box_iou(torch.tensor(truths[:, :4]), torch.tensor(found[:, :4])).numpy()
        for row in overlaps * (truths[:, 4:] == found[:, 5]):
            matches = (row[:, None] >= IOU_LEVELS) & ~hits
            hits |= matches & (matches.cumsum(0) == 1)
    return hits
