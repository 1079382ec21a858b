"""The detector for bare boards up to its head: plain 3×3 convolutions, which a CPU runs near its peak."""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Bottleneck, Conv


class PlainBackbone(nn.Module):
    """Returns maps at strides 8 and 16."""

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.to_p3 = nn.Sequential(
            Conv(in_channels, 16, 3, 2), Conv(16, 32, 3, 2), Conv(32, 32, 3), Conv(32, 64, 3, 2), Bottleneck(64, 64)
        )
        self.to_p4 = nn.Sequential(Conv(64, 128, 3, 2), Bottleneck(128, 128), Bottleneck(128, 128), Conv(128, 64))

    def forward(self, image: Tensor) -> list[Tensor]:
        p3 = self.to_p3(image)
        return [p3, self.to_p4(p3)]


class PlainNeck(nn.Module):
    """One output scale is enough: the inspector zooms out until a defect fits its window."""

    strides = (8,)
    channels = (64,)

    def __init__(self) -> None:
        super().__init__()
        self.upsample = nn.Upsample(scale_factor=2)
        self.merge = nn.Sequential(Conv(128, 64), Conv(64, 64, 3))

    def forward(self, streams: list[list[Tensor]]) -> list[Tensor]:
        p3, p4 = streams[0]
        return [self.merge(torch.cat([p3, self.upsample(p4)], 1))]
