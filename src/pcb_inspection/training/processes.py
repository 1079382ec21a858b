"""Where this process trains: alone, or as one of several that `torchrun` started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import cv2
import torch
from torch import distributed

from ..errors import InputError


@dataclass(frozen=True)
class Place:
    device: torch.device
    rank: int
    processes: int
    spare_cores: int  # for this process's window workers


@contextmanager
def join(device: str) -> Iterator[Place]:
    """`device` is auto, cpu, cuda or cuda:N. Under torchrun each process takes the GPU of its local rank."""
    rank, processes = int(os.environ.get("RANK", "0")), int(os.environ.get("WORLD_SIZE", "1"))
    chosen = _device(device)
    cores = cv2.getNumberOfCPUs() // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    if chosen.type == "cuda":
        torch.cuda.set_device(chosen)
    if processes > 1:
        distributed.init_process_group("nccl" if chosen.type == "cuda" else "gloo")
    try:
        yield Place(chosen, rank, processes, cores - 1 if chosen.type == "cuda" else cores // 4)
    finally:
        if processes > 1:
            distributed.destroy_process_group()


def _device(name: str) -> torch.device:
    kind, _, index = name.partition(":")
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if name not in ("auto", "cuda") and not (kind == "cuda" and index.isdecimal()):
        raise InputError(f"device {name!r} is unknown. Train on auto, cpu, cuda or cuda:N")
    number = int(index or os.environ.get("LOCAL_RANK", "0"))
    if number >= torch.cuda.device_count():
        raise InputError(f"device cuda:{number}: torch finds {torch.cuda.device_count()} GPUs here")
    return torch.device("cuda", number)
