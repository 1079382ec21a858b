"""Average precision, by the two libraries that papers quote. An anomaly has no class, so it counts in neither."""

from contextlib import redirect_stdout
from dataclasses import dataclass
from io import StringIO
from types import SimpleNamespace
from typing import Any

import numpy as np

from ... import models  # noqa: F401  switches Ultralytics' telemetry off before it is imported
from .matching import BoardOutcome, boxes_of


@dataclass(frozen=True)
class AveragePrecision:
    """Over the labels that have a true defect."""

    map50: float
    map50_95: float
    ap50: dict[str, float]
    ap50_95: dict[str, float]
    curves: dict[str, np.ndarray]  # precision at IoU 0.5, at evenly spaced recalls from 0 to 1
    best_f1: float | None = None  # Ultralytics only: at the threshold that suits these very boards best


def coco_precision(outcomes: list[BoardOutcome], labels: list[str]) -> AveragePrecision:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    def as_coco(rows: list[tuple[int, str, Any, float]]) -> Any:
        annotations: list[dict] = []
        for image_id, label, (x1, y1, x2, y2), score in rows:
            box = {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1), "iscrowd": 0, "score": score}
            annotations.append(
                {"id": len(annotations) + 1, "image_id": image_id, "category_id": labels.index(label), **box}
            )
        coco = COCO()
        coco.dataset = {
            "images": [{"id": index} for index in range(len(outcomes))],
            "categories": [{"id": index} for index in range(len(labels))],
            "annotations": annotations,
        }
        coco.createIndex()
        return coco

    truths, calls = [], []
    for index, outcome in enumerate(outcomes):
        truths += [(index, *truth, 1.0) for truth in zip(outcome.labels, outcome.boxes_xyxy.tolist(), strict=True)]
        calls += [(index, call.label, call.box_xyxy, call.score) for call in outcome.ranked if call.label in labels]
    with redirect_stdout(StringIO()):  # it prints its progress
        scorer = COCOeval(as_coco(truths), as_coco(calls), "bbox")
        scorer.params.areaRng, scorer.params.areaRngLbl = scorer.params.areaRng[:1], ["all"]
        scorer.evaluate()
        scorer.accumulate()
    precision = scorer.eval["precision"][..., 0, -1]  # (IoU, recall, class), at COCO's 100 calls an image and class
    return _summary(labels, precision.mean(axis=1).T, precision[0].T)


def ultralytics_precision(outcomes: list[BoardOutcome], labels: list[str]) -> AveragePrecision:
    import torch
    from ultralytics.engine.validator import BaseValidator
    from ultralytics.utils.metrics import ap_per_class, box_iou

    validator = SimpleNamespace(iouv=torch.linspace(0.5, 0.95, 10))  # all that its matching reads of a validator
    hits, scores, called, true = [], [], [], []
    for outcome in outcomes:
        calls = sorted((call for call in outcome.ranked if call.label in labels), key=lambda call: -call.score)
        call_classes = [labels.index(call.label) for call in calls]
        true_classes = [labels.index(label) for label in outcome.labels]
        iou = box_iou(torch.tensor(outcome.boxes_xyxy), torch.tensor(boxes_of(calls)))
        hits.append(
            BaseValidator.match_predictions(validator, torch.tensor(call_classes), torch.tensor(true_classes), iou)
        )
        scores += [call.score for call in calls]
        called += call_classes
        true += true_classes
    _, _, _, _, f1, ap, *_, curves = ap_per_class(torch.cat(hits).numpy(), *map(np.array, (scores, called, true)))
    return _summary(labels, ap, curves, float(f1.mean()))


def _summary(labels: list[str], ap: np.ndarray, curves: np.ndarray, best_f1: float | None = None) -> AveragePrecision:
    """`ap` is (class, IoU), for IoU 0.5 to 0.95."""
    return AveragePrecision(
        map50=float(ap[:, 0].mean()),
        map50_95=float(ap.mean()),
        ap50=dict(zip(labels, ap[:, 0].tolist(), strict=True)),
        ap50_95=dict(zip(labels, ap.mean(axis=1).tolist(), strict=True)),
        curves=dict(zip(labels, curves, strict=False)),
        best_f1=best_f1,
    )
