"""RefDiffNet trains in front of each kind of detector in its paper."""

import pytest
import torch

from pcb_inspection.models.networks.refdiffnet import RefDiffNet

# isort: split
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from ultralytics.cfg import get_cfg
from ultralytics.nn.tasks import DetectionModel, RTDETRDetectionModel

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("seeded_torch")]

SIZE_PX = 64
BOXES_XYXY = torch.tensor([[8.0, 8, 40, 36], [26, 20, 58, 56]])
LABELS = {
    "batch_idx": torch.tensor([0.0, 1.0]),
    "cls": torch.tensor([[0.0], [1.0]]),
    "bboxes": torch.cat([BOXES_XYXY[:, :2] + BOXES_XYXY[:, 2:], 2 * (BOXES_XYXY[:, 2:] - BOXES_XYXY[:, :2])], 1) / 128,
}


def assert_trains(detector, loss_of, learning_rate=1e-3):
    block, golden = RefDiffNet(), torch.rand(2, 3, SIZE_PX, SIZE_PX) / 2
    image = golden.clone()
    for side, (x1, y1, x2, y2) in zip(image, BOXES_XYXY.int(), strict=True):
        side[:, y1:y2, x1:x2] += 0.3
    optimizer = torch.optim.AdamW([*block.parameters(), *detector.parameters()], learning_rate, fused=True)
    losses = []
    for _ in range(8):
        optimizer.zero_grad()
        loss = loss_of(block(image, golden))
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert min(losses[-2:]) < losses[0], losses
    assert all(parameter.grad.abs().sum() > 0 for parameter in block.parameters())


@pytest.mark.parametrize("name", ["yolov8n", "yolov9t", "yolov10n", "yolo11n", "yolo12n", "yolo26n"])
def test_yolo(name):
    detector = DetectionModel(f"{name}.yaml", nc=2, verbose=False).train()
    detector.args = get_cfg()
    assert_trains(detector, lambda enhanced: detector({"img": enhanced, **LABELS})[0].sum())


def test_rt_detr():
    detector = RTDETRDetectionModel("yolov8n-rtdetr.yaml", nc=2, verbose=False).train()
    detector.nc = 2
    detector.model[-1].num_queries, detector.model[-1].num_denoising = 10, 4  # a 64 px image has only 84 places
    assert_trains(detector, lambda enhanced: detector({"img": enhanced, **LABELS})[0])


def test_faster_r_cnn():
    backbone = resnet_fpn_backbone(backbone_name="resnet18", weights=None, norm_layer=torch.nn.BatchNorm2d)
    detector = FasterRCNN(backbone, 3, min_size=SIZE_PX, box_batch_size_per_image=8, rpn_post_nms_top_n_train=20)
    targets = [{"boxes": box[None], "labels": torch.tensor([label])} for label, box in enumerate(BOXES_XYXY, 1)]
    assert_trains(detector, lambda enhanced: sum(detector(list(enhanced), targets).values()), learning_rate=5e-5)
