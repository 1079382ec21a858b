"""CM-YOLO's cross attention of space and channel (CASC): equations 1 to 8 of its paper."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import C3k2

from .branches import side_by_side

KERNEL_SIZES = (3, 5, 7, 9)


def unit_softmax(values: Tensor, dim: int) -> Tensor:
    """A softmax whose mean is 1. The paper's sums to 1, which would scale the features it weights by 1/n."""
    return values.softmax(dim) * values.shape[dim]


class DFConv(nn.Module):
    """Depthwise 1-D convolutions on (N, C, L), with another kernel size for each quarter of the channels.

    They run as one convolution, whose shorter kernels are masked.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        longest = max(KERNEL_SIZES)
        self.conv = nn.Conv1d(channels, channels, longest, padding=longest // 2, groups=channels)
        reach = torch.tensor(KERNEL_SIZES).repeat_interleave(channels // 4) // 2
        taps = (torch.arange(longest) - longest // 2).abs()
        self.register_buffer("mask", (taps <= reach[:, None, None]).float(), persistent=False)

    def forward(self, profile: Tensor) -> Tensor:
        conv = self.conv
        return functional.conv1d(profile, conv.weight * self.mask, conv.bias, padding=conv.padding, groups=conv.groups)


class SpatialAttention(nn.Module):
    """Equations 1 to 3: a weight for each row and each column of each channel."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.dfconv = DFConv(channels)
        self.norm = nn.GroupNorm(len(KERNEL_SIZES), channels)
        nn.init.constant_(self.norm.weight, 0.1)  # start near the identity: the softmax is steep

    def forward(self, features: Tensor) -> Tensor:
        rows, columns = side_by_side(partial(self._weights, features, across) for across in (3, 2))
        return features * rows[..., None] * columns[:, :, None]

    def _weights(self, features: Tensor, across: int) -> Tensor:
        return unit_softmax(self.norm(self.dfconv(features.mean(across))), 2)


class ChannelAttention(nn.Module):
    """DW-SHSA, equations 4 to 8: single-head self-attention between channels gives each a weight."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.GroupNorm(1, channels)
        # A depthwise 1×1 convolution is a gain and an offset for each channel: one pair each for Q, K and V.
        self.gain = nn.Parameter(torch.empty(3, 1, channels, 1).uniform_(-1, 1))
        self.offset = nn.Parameter(torch.zeros(3, 1, channels, 1))

    def forward(self, features: Tensor) -> Tensor:
        pooled = self.norm(functional.max_pool2d(features, 2).flatten(2))
        query, key, value = (pooled * self.gain + self.offset).unbind(0)
        attention = (query * pooled.shape[2] ** -0.5 @ key.transpose(1, 2)).softmax(2)
        weights = unit_softmax((attention @ value).amax(2), 1)
        return features * weights[..., None, None]


class CASC(nn.Module):
    """Takes the place of C3K2's bottleneck, and keeps its shortcut."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.spatial = SpatialAttention(channels)
        self.channel = ChannelAttention(channels)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.channel(self.spatial(features))


class C3k2CASC(C3k2):
    def __init__(self, in_channels: int, out_channels: int, expansion: float) -> None:
        super().__init__(in_channels, out_channels, e=expansion)
        self.m = nn.ModuleList([CASC(self.c)])
