"""Attention blocks that both papers take from earlier work."""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv


def hourglass(channels: int, reduction: int) -> nn.Sequential:
    """Two 1×1 convolutions with a narrow waist."""
    waist = max(channels // reduction, 4)
    return nn.Sequential(nn.Conv2d(channels, waist, 1), nn.ReLU(), nn.Conv2d(waist, channels, 1))


class SqueezeExcitation(nn.Module):
    """Returns a weight in (0, 1) for each channel, (N, C, 1, 1). Hu et al., 2018."""

    def __init__(self, channels: int, reduction: int) -> None:
        super().__init__()
        self.excite = hourglass(channels, reduction)

    def forward(self, features: Tensor) -> Tensor:
        return self.excite(features.mean((2, 3), keepdim=True)).sigmoid()


class CoordinateAttention(nn.Module):
    """Weights each channel by row and by column. Hou et al., 2021."""

    def __init__(self, channels: int, waist: int = 8) -> None:
        super().__init__()
        self.squeeze = Conv(channels, waist)
        self.rows = nn.Conv2d(waist, channels, 1)
        self.columns = nn.Conv2d(waist, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        height, width = features.shape[2:]
        profiles = torch.cat([features.mean(3, keepdim=True), features.mean(2, keepdim=True).transpose(2, 3)], 2)
        rows, columns = self.squeeze(profiles).split([height, width], 2)
        return features * self.rows(rows).sigmoid() * self.columns(columns.transpose(2, 3)).sigmoid()
