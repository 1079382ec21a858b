"""The state of a training run, and one step of it."""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor, distributed, nn

from ..models import ModelSpec
from ..models.networks.network import PairNetwork
from .augment import augment
from .loss import DetectionLoss
from .settings import TrainSettings

MAX_GRADIENT_NORM = 10.0
SGD_MOMENTUM = 0.937
WARM_UP_RUNS = 2
AVERAGED_SHARE = 0.04  # of the steps so far: the horizon of the averaged weights


class Trainer:
    """`averaged` is the moving average of `network`, and is the one to evaluate and ship."""

    def __init__(
        self, network: PairNetwork, spec: ModelSpec, settings: TrainSettings, device: torch.device, relit_share: float
    ) -> None:
        self.network = network.to(device, memory_format=torch.channels_last).train()
        self.averaged = copy.deepcopy(self.network).eval().requires_grad_(False)
        self.steps = 0
        self.seconds = 0.0
        self._spec, self.settings, self.device, self._relit_share = spec, settings, device, relit_share
        self._parameters = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        self.optimizer = _optimizer(self._parameters, settings)
        self._loss = DetectionLoss(network).to(device)
        self._live, self._mean = _float_tensors(self.network), _float_tensors(self.averaged)
        self._bfloat16 = _has_bfloat16(device)
        self._forward: nn.Module = self.network
        self._backpropagate: Callable[[list[Tensor]], Tensor] = self.backpropagate
        if distributed.is_initialized():
            self._forward = nn.parallel.DistributedDataParallel(self.network)
        elif device.type == "cuda":
            self._backpropagate = Replayed(self.backpropagate)

    def step(self, batch: list[Tensor], progress: float) -> Tensor:
        """Learn from one batch of the pool, `progress` (0 to 1) of the way through the run. Returns the loss."""
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate(self.settings, progress)
        loss = self._backpropagate(batch)
        self.optimizer.step()
        self.steps += 1
        torch._foreach_lerp_(self._mean, self._live, 1 / (1 + AVERAGED_SHARE * self.steps))
        return loss

    def backpropagate(self, batch: list[Tensor]) -> Tensor:
        """Sets the gradients and returns the loss. Nothing in here may read a value from the device."""
        self.optimizer.zero_grad()
        inputs, boxes = augment(batch, self._spec, self._relit_share)
        with torch.autocast(self.device.type, torch.bfloat16, self._bfloat16, cache_enabled=False):
            side_logits, class_logits = self._forward(*inputs)
        loss = self._loss(side_logits, class_logits, boxes)
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, MAX_GRADIENT_NORM)
        return loss.detach()


class Replayed:
    """Records work on CUDA tensors at its first call, and replays it from then on.

    These networks are so small that launching their kernels one by one would leave a GPU mostly idle.
    """

    def __init__(self, work: Callable[[list[Tensor]], Tensor]) -> None:
        self._work = work
        self._graph = torch.cuda.CUDAGraph()
        self._inputs: list[Tensor] = []

    def __call__(self, inputs: list[Tensor]) -> Tensor:
        if not self._inputs:
            self._inputs = [tensor.clone() for tensor in inputs]
            stream = torch.cuda.Stream()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                for _ in range(WARM_UP_RUNS):
                    self._work(self._inputs)
            with torch.cuda.graph(self._graph, stream=stream):
                self._output = self._work(self._inputs)
        for recorded, tensor in zip(self._inputs, inputs, strict=True):
            recorded.copy_(tensor)
        self._graph.replay()
        return self._output.clone()


def learning_rate(settings: TrainSettings, progress: float) -> float:
    """A linear warm-up into a cosine decay."""
    warmth = min(0.02 + progress / settings.warm_up_share, 1)
    decay = (1 + math.cos(math.pi * progress)) / 2
    return settings.learning_rate * warmth * (settings.final_rate_share + (1 - settings.final_rate_share) * decay)


def _optimizer(parameters: list[nn.Parameter], settings: TrainSettings) -> torch.optim.Optimizer:
    groups = [
        {"params": [kernel for kernel in parameters if kernel.ndim > 1], "weight_decay": settings.weight_decay},
        {"params": [vector for vector in parameters if vector.ndim <= 1], "weight_decay": 0.0},
    ]
    if settings.optimizer == "sgd":
        return torch.optim.SGD(groups, momentum=SGD_MOMENTUM, nesterov=True)
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


def _float_tensors(network: nn.Module) -> list[Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
