"""YOLO11's loss (CIoU, class and distribution focal), on our batches."""

from types import SimpleNamespace

import torch
from torch import Tensor

from ..models.boxes import BOX_PAD_PX
from ..models.networks.network import PairNetwork
from .windows import NO_BOX

# isort: split
from ultralytics.utils.loss import v8DetectionLoss  # after our models, which switch its telemetry off
from ultralytics.utils.ops import xyxy2xywh

GAINS = SimpleNamespace(box=7.5, cls=1.0, dfl=1.5)  # Ultralytics' own, but twice its weight on the class


class DetectionLoss:
    def __init__(self, network: PairNetwork, window_px: int) -> None:
        self._loss = v8DetectionLoss(SimpleNamespace(parameters=network.parameters, args=GAINS, model=[network.head]))
        # Only the feature maps' sizes are read.
        self._features = [torch.empty(0, 0, *grid, device=self._loss.device) for grid in network.grids]
        self._window_px = window_px

    def __call__(self, side_logits: Tensor, class_logits: Tensor, boxes: Tensor) -> Tensor:
        """The mean loss of a window. `boxes` is as from `draw_arrays`."""
        windows, rows = (boxes[..., 4] != NO_BOX).nonzero(as_tuple=True)
        real = boxes[windows, rows]
        boxes_xywh = xyxy2xywh(real[:, :4])
        boxes_xywh[:, 2:] += 2 * BOX_PAD_PX
        targets = {"batch_idx": windows, "cls": real[:, 4], "bboxes": boxes_xywh / self._window_px}
        outputs = {"boxes": side_logits.float(), "scores": class_logits.float(), "feats": self._features}
        return self._loss(outputs, targets)[0].sum() / len(boxes)
