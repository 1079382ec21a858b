"""CM-YOLO up to its head: YOLO11's backbone once for each stream, fused at three scales, and YOLO11's neck."""

from functools import partial

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import C2PSA, SPPF, C3k2, Conv

from .branches import side_by_side
from .casc import C3k2CASC
from .dawf import DAWF, Concatenation

# YOLO11n's widths, except 192 for its last 256: that brings two streams to the paper's parameter count.
P3, P4, P5 = 128, 128, 192


class Backbone(nn.Module):
    """Returns maps at strides 8, 16 and 32."""

    def __init__(self, in_channels: int, casc: bool) -> None:
        super().__init__()

        def stage(before: int, middle: int, after: int, deep: bool) -> nn.Sequential:
            expansion = 0.5 if deep else 0.25
            block = C3k2CASC(middle, after, expansion) if casc else C3k2(middle, after, c3k=deep, e=expansion)
            return nn.Sequential(Conv(before, middle, 3, 2), block)

        self.to_p3 = nn.Sequential(Conv(in_channels, 16, 3, 2), stage(16, 32, 64, False), stage(64, 64, P3, False))
        self.to_p4 = stage(P3, P4, P4, True)
        self.to_p5 = stage(P4, P5, P5, True)

    def forward(self, image: Tensor) -> list[Tensor]:
        p3 = self.to_p3(image)
        p4 = self.to_p4(p3)
        return [p3, p4, self.to_p5(p4)]


class Neck(nn.Module):
    """Takes each stream's maps. With one stream there is nothing to fuse, and the whole is YOLO11."""

    strides = (8, 16, 32)
    channels = (64, P4, P5)

    def __init__(self, streams: int, dawf: bool) -> None:
        super().__init__()
        fusion = DAWF if dawf else Concatenation
        self.fusions = nn.ModuleList([fusion(width) for width in (P3, P4, P5)] if streams == 2 else [])
        self.context = nn.Sequential(SPPF(P5, P5), C2PSA(P5, P5))
        self.upsample = nn.Upsample(scale_factor=2)
        self.down_p4 = C3k2(P5 + P4, P4)
        self.down_p3 = C3k2(P4 + P3, 64)
        self.shrink_p3 = Conv(64, 64, 3, 2)
        self.up_p4 = C3k2(64 + P4, P4)
        self.shrink_p4 = Conv(P4, P4, 3, 2)
        self.up_p5 = C3k2(P4 + P5, P5, c3k=True)

    def forward(self, streams: list[list[Tensor]]) -> list[Tensor]:
        if self.fusions:
            p3, p4, p5 = side_by_side(partial(fuse, *maps) for fuse, *maps in zip(self.fusions, *streams, strict=True))
        else:
            p3, p4, p5 = streams[0]
        p5 = self.context(p5)
        p4 = self.down_p4(torch.cat([self.upsample(p5), p4], 1))
        p3 = self.down_p3(torch.cat([self.upsample(p4), p3], 1))
        p4 = self.up_p4(torch.cat([self.shrink_p3(p3), p4], 1))
        return [p3, p4, self.up_p5(torch.cat([self.shrink_p4(p4), p5], 1))]
