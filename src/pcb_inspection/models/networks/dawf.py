"""CM-YOLO's differential amplification weighted fusion (DAWF): equations 9 to 16 of its paper."""

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv

from .attention import SqueezeExcitation, hourglass
from .branches import side_by_side
from .casc import unit_softmax

REDUCTION = 16
EPSILON = 1e-4


class DAWF(nn.Module):
    """Fuses two (N, C, H, W) maps into one, by way of what they share and what tells them apart."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.hourglass = hourglass(channels, REDUCTION)
        self.common_gate = SqueezeExcitation(channels, REDUCTION)
        self.differential_gate = SqueezeExcitation(channels, REDUCTION)
        self.weights = nn.Parameter(torch.ones(2))

    def forward(self, color: Tensor, height: Tensor) -> Tensor:
        weights = self.weights.relu()
        weights = weights / (weights.sum() + EPSILON)
        common, differential = side_by_side(
            [
                lambda: self._weighted(color + height, weights[0], self.common_gate),
                lambda: self._weighted(color - height, weights[1], self.differential_gate),
            ]
        )
        return common + differential

    def _weighted(self, mode: Tensor, weight: Tensor, gate: nn.Module) -> Tensor:
        amplified = self.amplify(mode)
        return amplified * (weight * gate(amplified))

    def amplify(self, mode: Tensor) -> Tensor:
        """Equations 11 to 15."""
        mean, peak = mode.mean((2, 3), keepdim=True), mode.amax((2, 3), keepdim=True)
        return mode * (unit_softmax(self.hourglass(mean) + self.hourglass(peak), 1) + 1)


class Concatenation(nn.Module):
    """The paper's baseline fusion, brought back to C channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.reduce = Conv(2 * channels, channels)

    def forward(self, color: Tensor, height: Tensor) -> Tensor:
        return self.reduce(torch.cat([color, height], 1))
