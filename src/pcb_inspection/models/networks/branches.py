"""Parts of a network that do not depend on each other."""

from collections.abc import Callable, Iterable

import torch


def side_by_side[Output](branches: Iterable[Callable[[], Output]]) -> list[Output]:
    """Each branch's result. In a CUDA graph for inference they run at once: one alone would not fill the GPU."""
    if torch.is_grad_enabled() or not torch.cuda.is_initialized() or not torch.cuda.is_current_stream_capturing():
        return [branch() for branch in branches]
    trunk = torch.cuda.current_stream()
    jobs = [(branch, torch.cuda.Stream()) for branch in branches]
    for _, stream in jobs:
        stream.wait_stream(trunk)
    outputs = []
    for branch, stream in jobs:
        with torch.cuda.stream(stream):
            outputs.append(branch())
    for _, stream in jobs:
        trunk.wait_stream(stream)
    return outputs
