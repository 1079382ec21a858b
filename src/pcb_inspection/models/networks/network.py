"""The whole network that a `ModelSpec` describes."""

from functools import partial

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv, Detect
from ultralytics.utils.tal import dist2bbox, make_anchors
from ultralytics.utils.torch_utils import fuse_conv_and_bn

from ..spec import ModelSpec
from .branches import side_by_side
from .cm_yolo import Neck
from .plain import PlainNeck
from .streams import ColorLevels, HeightLevels, Stream

INITIAL_CLASS_LOGIT = -6.0


class PairNetwork(nn.Module):
    """Takes colour and golden (N, C, S, S) in [0, 1], then both heights (N, 1, S, S) in mm if it uses depth.

    Returns the head's logits for each of A anchors: box sides (N, 64, A) and classes (N, labels, A).
    """

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        architecture = spec.architecture
        self.streams = nn.ModuleDict()
        if architecture.streams != "height":
            self.streams["color"] = Stream(ColorLevels(), spec.color_channels, spec.color_channels, architecture)
        if architecture.streams != "color":
            self.streams["height"] = Stream(HeightLevels(), 1, 2, architecture)
        self.neck = PlainNeck() if architecture.detector == "plain" else Neck(len(self.streams), architecture.dawf)
        self.head = Detect(len(spec.labels), ch=self.neck.channels)
        self.head.stride = torch.tensor(self.neck.strides, dtype=torch.float32)
        for sides, classes in zip(self.head.cv2, self.head.cv3, strict=True):
            # Ultralytics starts with boxes of 120 px, which overlap a small defect too little to learn from it.
            sides[-1].bias.data = -0.5 * torch.arange(self.head.reg_max).repeat(4)
            nn.init.constant_(classes[-1].bias, INITIAL_CLASS_LOGIT)
        self.grids = [(spec.window_px // stride,) * 2 for stride in self.neck.strides]

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        streams = side_by_side(partial(stream, *pair) for stream, pair in self.pairs_by_stream(inputs))
        scales = self.neck(streams)
        branches = zip([*self.head.cv2, *self.head.cv3], scales * 2, strict=True)
        logits = [maps.flatten(2) for maps in side_by_side(partial(branch, maps) for branch, maps in branches)]
        return torch.cat(logits[: len(scales)], 2), torch.cat(logits[len(scales) :], 2)

    def pairs_by_stream(self, inputs: tuple[Tensor, ...]) -> list[tuple[nn.Module, tuple[Tensor, ...]]]:
        return [(stream, inputs[:2] if name == "color" else inputs[2:]) for name, stream in self.streams.items()]

    def fuse(self) -> "PairNetwork":
        """Fold each batch norm into its convolution. The result cannot be trained or saved."""
        for module in self.eval().modules():
            if isinstance(module, Conv):
                module.conv = fuse_conv_and_bn(module.conv, module.bn)
                del module.bn
                module.forward = module.forward_fuse
        return self


class Decoder(nn.Module):
    """Logits as float32 (N, A, 4 + labels): x1, y1, x2, y2 in window pixels, then a score for each label."""

    def __init__(self, network: PairNetwork) -> None:
        super().__init__()
        centers, strides = make_anchors([torch.empty(0, 0, *grid) for grid in network.grids], network.head.stride)
        self.register_buffer("centers", centers, persistent=False)
        self.register_buffer("strides", strides, persistent=False)
        self.register_buffer("bins", torch.arange(network.head.reg_max, dtype=torch.float32), persistent=False)

    def forward(self, side_logits: Tensor, class_logits: Tensor) -> Tensor:
        shares = side_logits.float().transpose(1, 2).unflatten(2, (4, -1)).softmax(3)
        boxes_xyxy = dist2bbox((shares * self.bins).sum(3), self.centers, xywh=False) * self.strides
        return torch.cat([boxes_xyxy, class_logits.float().transpose(1, 2).sigmoid()], 2)


def network_inputs(*windows: Tensor) -> tuple[Tensor, ...]:
    """The arrays of `WindowPairs.inputs_for`, in the layout and range that `PairNetwork` takes."""
    colors = [color.permute(0, 3, 1, 2).float() / 255 for color in windows[:2]]
    return (*colors, *(height.unsqueeze(1).float() for height in windows[2:]))


class Predictor(nn.Module):
    """From the arrays of `WindowPairs.inputs_for` to decoded boxes: what every runtime runs."""

    def __init__(self, network: PairNetwork) -> None:
        super().__init__()
        self.network = network
        self.decode = Decoder(network)

    def forward(self, *windows: Tensor) -> Tensor:
        return self.decode(*self.network(*network_inputs(*windows)))


class Enhancer(nn.Module):
    """From the same arrays to (N, S, S, C + 1) in [0, 1]: the first stream's enhanced image, then its gate."""

    def __init__(self, network: PairNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, *windows: Tensor) -> Tensor:
        stream, pair = self.network.pairs_by_stream(network_inputs(*windows))[0]
        return torch.cat(stream.enhance(*pair), 1).permute(0, 2, 3, 1)
