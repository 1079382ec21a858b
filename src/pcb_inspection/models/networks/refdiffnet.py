"""RefDiffNet: marks where an image differs from its reference, ahead of any detector.

Equation numbers are those of "RefDiffNet: Learning to Expose Subtle PCB Defects Before Detection".
"""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv, DWConv

from ..spec import ALL_CUES, Cue
from .attention import CoordinateAttention, SqueezeExcitation
from .branches import side_by_side

HIDDEN_CHANNELS = 24
MAPS_PER_CHANNEL = {"haar": 8, "signed": 2, "morphology": 2}
HAAR_KERNELS = (((1, 1), (1, 1)), ((-1, -1), (1, 1)), ((-1, 1), (-1, 1)), ((1, -1), (-1, 1)))  # LL, LH, HL, HH


class LocalContrastNorm(nn.Module):
    """Equations 3 and 4. Needs float32: in 16 bits the variance is lost to rounding.

    `epsilon` is the variance of 8 grey levels. A smaller one turns the sensor's noise on flat areas into structure.
    """

    def __init__(self, size: int = 7, epsilon: float = 1e-3) -> None:
        super().__init__()
        self.local_mean = nn.AvgPool2d(size, 1, size // 2, count_include_pad=False)
        self.epsilon = epsilon

    def forward(self, image: Tensor) -> Tensor:
        mean = self.local_mean(image)
        variance = (self.local_mean(image * image) - mean * mean).relu()
        return (image - mean) * (variance + self.epsilon).rsqrt()


class RefDiffNet(nn.Module):
    """`enhanced = block(image, reference)`, all (N, channels, H, W) in [0, 1].

    `shrink` averages the pair down by that factor before the cues are made; the correction is still added at full size.
    The paper has 1, and 2 does a quarter of the work.
    """

    def __init__(self, channels: int = 3, cues: Sequence[Cue] = ALL_CUES, shrink: int = 1) -> None:
        super().__init__()
        if not cues or not set(cues) <= set(ALL_CUES):
            raise ValueError(f"cues must be some of {ALL_CUES}, not {cues}")
        self.cues = set(cues)
        self.shrink = nn.AvgPool2d(shrink) if shrink > 1 else nn.Identity()
        self.normalize = LocalContrastNorm()
        haar = torch.tensor(HAAR_KERNELS).repeat(2 * channels, 1, 1).unsqueeze(1) / 2
        self.register_buffer("haar", haar, persistent=False)

        hidden, relu = HIDDEN_CHANNELS, nn.ReLU()  # in layers this thin, SiLU would cost more than the convolution
        self.encoder = nn.Sequential(
            Conv(channels * sum(MAPS_PER_CHANNEL[cue] for cue in self.cues), hidden, act=relu),
            DWConv(hidden, hidden, 3, act=relu),
            Conv(hidden, hidden, act=relu),
            DWConv(hidden, hidden, 3, act=relu),
            Conv(hidden, hidden, act=relu),
        )
        self.channel_gate = SqueezeExcitation(hidden, reduction=4)
        self.correction = nn.Sequential(
            DWConv(hidden, hidden, 3, act=relu),
            Conv(hidden, hidden, act=relu),
            nn.Conv2d(hidden, channels, 1),
            nn.Tanh(),
        )
        self.spatial_gate = nn.Sequential(CoordinateAttention(hidden), nn.Conv2d(hidden, 1, 3, padding=1), nn.Sigmoid())
        self.alpha = nn.Parameter(torch.tensor(0.2))

    def forward(self, image: Tensor, reference: Tensor) -> Tensor:
        return self.enhance(image, reference)[0]

    def enhance(self, image: Tensor, reference: Tensor) -> tuple[Tensor, Tensor]:
        """The enhanced image and the gate (N, 1, H, W): equations 12 to 19, then 1."""
        features = self.encoder(self.cue_stack(self.shrink(image), self.shrink(reference)))
        features = features * self.channel_gate(features)
        maps = torch.cat(side_by_side(partial(head, features) for head in (self.correction, self.spatial_gate)), 1)
        maps = functional.interpolate(maps, image.shape[2:], mode="bilinear")
        correction, gate = maps[:, :-1], maps[:, -1:]
        return (image + self.alpha * gate * correction).clamp(0, 1), gate

    def cue_stack(self, image: Tensor, reference: Tensor) -> Tensor:
        """Equations 2 to 11: (B_d, B_g, P, N, M_p, M_n) at half size, less the cues that are switched off."""
        pair = self.normalize(torch.cat([image, reference], 1).float()).to(self.haar.dtype)
        pooled_image, pooled_reference = functional.avg_pool2d(pair, 2).chunk(2, 1)
        residual = pooled_image - pooled_reference
        signed = torch.cat([residual, -residual], 1).relu()
        stack = []
        if "haar" in self.cues:
            stack.append(functional.conv2d(pair, self.haar, stride=2, groups=pair.shape[1]))
        if "signed" in self.cues:
            stack.append(signed)
        if "morphology" in self.cues:
            stack.append(functional.max_pool2d(signed, 3, 1, 1))
        return torch.cat(stack, 1)
