"""YOLO11's loss (CIoU, class and distribution focal), from Ultralytics' parts.

Ultralytics picks out the anchors that have a box, which makes the host wait for the GPU. This masks them instead, so
that every shape is fixed and a whole step can be one CUDA graph. The value is the same.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..models.boxes import BOX_PAD_PX
from ..models.networks.network import Decoder, PairNetwork
from .windows import NO_BOX

# isort: split
from ultralytics.utils.loss import DFLoss  # after our models, which switch its telemetry off
from ultralytics.utils.metrics import bbox_iou
from ultralytics.utils.tal import TaskAlignedAssigner, bbox2dist

BOX_GAIN, CLASS_GAIN, SIDE_GAIN = 7.5, 1.0, 1.5  # Ultralytics' own, but twice its weight on the class


class MaskingAssigner(TaskAlignedAssigner):
    def select_candidates_in_gts(self, centers: Tensor, true_xyxy: Tensor, real: Tensor) -> Tensor:
        top_left, bottom_right = true_xyxy.unsqueeze(2).chunk(2, 3)
        return ((centers > top_left) & (centers < bottom_right)).all(3)

    def get_box_metrics(
        self, scores: Tensor, found_xyxy: Tensor, classes: Tensor, true_xyxy: Tensor, candidates: Tensor
    ) -> tuple[Tensor, Tensor]:
        own_scores = scores.transpose(1, 2).gather(1, classes.long().expand(-1, -1, scores.shape[1]))
        overlaps = torch.where(candidates > 0, self.iou_calculation(true_xyxy[:, :, None], found_xyxy[:, None]), 0)
        return own_scores.pow(self.alpha) * overlaps.pow(self.beta), overlaps


class DetectionLoss(nn.Module):
    def __init__(self, network: PairNetwork) -> None:
        super().__init__()
        self.decode = Decoder(network)
        self.assign = MaskingAssigner(topk=10, num_classes=network.head.nc, alpha=0.5, beta=6.0)
        self.side_loss = DFLoss(network.head.reg_max)

    def forward(self, side_logits: Tensor, class_logits: Tensor, boxes: Tensor) -> Tensor:
        """The mean loss of a window. `boxes` is as from `draw_arrays`."""
        centers, strides, bins = self.decode.centers, self.decode.strides, self.side_loss.reg_max
        predictions = self.decode(side_logits, class_logits)
        found_xyxy, scores = predictions[..., :4], predictions[..., 4:]
        padded_xyxy = torch.cat([boxes[..., :2] - BOX_PAD_PX, boxes[..., 2:4] + BOX_PAD_PX], 2)
        classes, real = boxes[..., 4:].clamp(min=0), (boxes[..., 4:] != NO_BOX).float()
        _, true_xyxy, true_scores, *_ = self.assign(scores, found_xyxy, centers * strides, classes, padded_xyxy, real)

        weights = true_scores.sum(2, keepdim=True)  # zero for an anchor without a box
        class_logits = class_logits.float().transpose(1, 2)
        class_loss = functional.binary_cross_entropy_with_logits(class_logits, true_scores, reduction="sum")
        box_loss = (1 - bbox_iou(found_xyxy, true_xyxy, xywh=False, CIoU=True, eps=1e-4)) * weights
        true_sides = bbox2dist(centers, true_xyxy / strides, bins - 1).flatten(0, 1)
        side_loss = self.side_loss(side_logits.float().transpose(1, 2).reshape(-1, bins), true_sides)
        total = (
            BOX_GAIN * box_loss.sum() + CLASS_GAIN * class_loss + SIDE_GAIN * (side_loss * weights.view(-1, 1)).sum()
        )
        return total / weights.sum().clamp(min=1)
