"""One modality's way from a pair of windows, through RefDiffNet and a backbone, to feature maps."""

import torch
from torch import Tensor, nn

from ..spec import Architecture
from .cm_yolo import Backbone
from .plain import PlainBackbone
from .refdiffnet import RefDiffNet

COLOR_DIFFERENCE_GAIN = 2.0
HEIGHT_DIFFERENCE_MM = 0.25  # gives half of the full response; about the lift of a lifted pin


class ColorLevels(nn.Module):
    """Colour (N, C, S, S) in [0, 1] is ready as it is. Returns image, golden and their difference."""

    def forward(self, color: Tensor, golden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return color, golden, (color - golden) * COLOR_DIFFERENCE_GAIN


class HeightLevels(nn.Module):
    """Height (N, 1, S, S) in mm as levels in [0, 1), finest near the board, where leads and solder are.

    Returns image, golden, and two maps: their difference and where it is known. A hole in one side is filled from the
    other, so that a drop-out is no difference.
    """

    def forward(self, height_mm: Tensor, golden_mm: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        valid, golden_valid = height_mm.isfinite(), golden_mm.isfinite()
        golden_mm = torch.where(golden_valid, golden_mm, height_mm.masked_fill(~valid, 0))
        height_mm = torch.where(valid, height_mm, golden_mm)
        rise_mm = height_mm - golden_mm
        difference = rise_mm / (rise_mm.abs() + HEIGHT_DIFFERENCE_MM)
        known = (valid & golden_valid).float()
        return self._level(height_mm), self._level(golden_mm), torch.cat([difference, known], 1)

    @staticmethod
    def _level(height_mm: Tensor) -> Tensor:
        above_floor_mm = (height_mm + 0.5).relu()
        return above_floor_mm / (above_floor_mm + 2.0)


class Stream(nn.Module):
    def __init__(self, levels: nn.Module, channels: int, difference_channels: int, architecture: Architecture) -> None:
        super().__init__()
        self.levels = levels
        self.refdiffnet = (
            RefDiffNet(channels, architecture.cues, architecture.cue_shrink) if architecture.cues else None
        )
        self.with_difference = architecture.difference
        inputs = channels + (difference_channels if architecture.difference else 0)
        plain = architecture.detector == "plain"
        self.backbone = PlainBackbone(inputs) if plain else Backbone(inputs, architecture.casc)

    def forward(self, capture: Tensor, golden: Tensor) -> list[Tensor]:
        image, reference, difference = self.levels(capture, golden)
        if self.refdiffnet is not None:
            image = self.refdiffnet(image, reference)
        if self.with_difference:
            image = torch.cat([image, difference], 1)
        weight = next(self.backbone.parameters())
        return self.backbone(image.to(weight.dtype).contiguous(memory_format=torch.channels_last))

    def enhance(self, capture: Tensor, golden: Tensor) -> tuple[Tensor, Tensor]:
        """RefDiffNet's image and gate. Without RefDiffNet, the image as it came and a closed gate."""
        image, reference, _ = self.levels(capture, golden)
        if self.refdiffnet is None:
            return image, torch.zeros_like(image[:, :1])
        return self.refdiffnet.enhance(image, reference)
