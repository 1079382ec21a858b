"""Augmentation of a whole batch on the training device, so that a window looks new each time it is drawn."""

import torch
from torch import Tensor

from ..models import ModelSpec
from ..models.networks.network import network_inputs
from .windows import NO_BOX

GREY_SHARE = 0.08
RECOLORED_SHARE = 0.5
NO_DEPTH_SHARE = 0.15
DEPTH_ONLY_LABEL = "lifted_pin"


def augment(batch: list[Tensor], spec: ModelSpec, relit_share: float) -> tuple[tuple[Tensor, ...], Tensor]:
    """From the arrays of `draw_arrays` to the network's inputs and the boxes that go with them."""
    *windows, boxes = batch
    windows, boxes = flip(windows, boxes)
    color, golden, *heights = network_inputs(*windows)
    relit = _chance(color, relit_share)
    lit_color, lit_golden = _relight(color, golden)
    color, golden = torch.where(relit, lit_color, color), torch.where(relit, lit_golden, golden)
    if heights:
        heights = _vary_heights(*heights)
    if spec.architecture.streams == "both":
        heights, boxes = _drop_depth(heights, boxes, spec.labels)
    return (color, golden, *heights), boxes


def flip(windows: list[Tensor], boxes: Tensor) -> tuple[list[Tensor], Tensor]:
    """Gives each window (N, S, S, ...) one of the square's eight symmetries."""
    size = windows[0].shape[1]
    x1, y1, x2, y2, label = boxes.unbind(2)
    mirror_x, mirror_y, transpose = torch.rand(3, len(boxes), 1, device=boxes.device) < 0.5
    x1, x2 = torch.where(mirror_x, size - x2, x1), torch.where(mirror_x, size - x1, x2)
    y1, y2 = torch.where(mirror_y, size - y2, y1), torch.where(mirror_y, size - y1, y2)
    straight, crossed = torch.stack([x1, y1, x2, y2, label], 2), torch.stack([y1, x1, y2, x2, label], 2)

    def moved(images: Tensor) -> Tensor:
        shape = (-1,) + (1,) * (images.ndim - 1)
        images = torch.where(mirror_x.view(shape), images.flip(2), images)
        images = torch.where(mirror_y.view(shape), images.flip(1), images)
        return torch.where(transpose.view(shape), images.transpose(1, 2), images)

    return [moved(images) for images in windows], torch.where(transpose[..., None], crossed, straight)


def _relight(color: Tensor, golden: Tensor) -> tuple[Tensor, Tensor]:
    """The board's colours and the cell's exposure are shared. Drift, shading and noise belong to each side."""
    count, channels = color.shape[:2]
    mixing = _color_mixing(color)
    exposure = torch.where(_chance(color, 0.2), _uniform(color, 0.25, 0.7), _uniform(color, 0.7, 1.4))
    gamma = _uniform(color, -0.35, 0.35).exp()
    haze = _uniform(color, 0, 0.25) * _chance(color, 0.3)
    drift = _uniform(color, 0, 1)
    noise = _uniform(color, 0, 1) ** 3 * 0.07
    ramp = torch.linspace(-1, 1, color.shape[2], device=color.device)
    grey = _chance(color, GREY_SHARE)

    def light(image: Tensor, noise: Tensor) -> Tensor:
        image = (mixing @ image.flatten(2)).view(image.shape).clamp(0, 1) ** gamma
        cast = torch.randn(count, channels, 1, 1, device=image.device) * 0.03
        shading = _uniform(image, -0.08, 0.08) * ramp + _uniform(image, -0.08, 0.08) * ramp[:, None]
        gain = exposure * (1 + drift * (_uniform(image, -0.15, 0.15) + cast + shading))
        image = (image * (1 - haze) + haze) * gain + torch.randn_like(image) * noise
        return torch.where(grey, image.mean(1, keepdim=True), image).clamp(0, 1)

    return light(color, noise), light(golden, noise * _uniform(color, 0, 1.2))


def _color_mixing(color: Tensor) -> Tensor:
    """(N, C, C) matrices that change hue and saturation and leave grey grey, so that metal still looks like metal."""
    count, channels = color.shape[:2]
    identity = torch.eye(channels, device=color.device)
    shuffled = identity[torch.rand(count, channels, device=color.device).argsort(1)]
    mixing = shuffled + torch.rand(count, channels, channels, device=color.device) ** 3 * 0.8
    mixing = mixing / mixing.sum(2, keepdim=True)
    return torch.where(_chance(color, RECOLORED_SHARE)[:, 0], mixing, identity)


def _vary_heights(height_mm: Tensor, golden_mm: Tensor) -> list[Tensor]:
    scale = _uniform(height_mm, -0.25, 0.35).exp()
    noise_mm = _uniform(height_mm, 0, 1) ** 3 * 0.03
    return [
        side * scale + _uniform(side, -0.015, 0.015) + torch.randn_like(side) * noise_mm * _uniform(side, 0.3, 1)
        for side in (height_mm, golden_mm)
    ]


def _drop_depth(heights: list[Tensor], boxes: Tensor, labels: tuple[str, ...]) -> tuple[list[Tensor], Tensor]:
    """The model must also serve cameras without depth, and must not guess there at what only depth shows."""
    dropped = _chance(heights[0], NO_DEPTH_SHARE)
    if DEPTH_ONLY_LABEL in labels:
        unseen = dropped[:, 0] & (boxes[..., 4:] == labels.index(DEPTH_ONLY_LABEL))
        boxes = boxes.masked_fill(unseen, NO_BOX)
    return [height.masked_fill(dropped, torch.nan) for height in heights], boxes


def _uniform(batch: Tensor, low: float, high: float) -> Tensor:
    return torch.empty(len(batch), 1, 1, 1, device=batch.device).uniform_(low, high)


def _chance(batch: Tensor, share: float) -> Tensor:
    return _uniform(batch, 0, 1) < share
