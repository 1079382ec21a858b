"""Run a trainer until its budget is spent, saving and reporting on the way."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import distributed

from ..errors import InputError
from .pool import WindowPool
from .trainer import Trainer

REPORT_EVERY_S = 1.0
SAVE_EVERY_S = 30.0


@dataclass(frozen=True)
class Budget:
    batch: int
    steps: float = math.inf
    seconds: float = math.inf


@dataclass(frozen=True)
class Progress:
    done: float  # 0 to 1
    steps: int
    seconds: float
    loss: float  # the mean since the last report
    windows_per_s: float


def fit(
    trainer: Trainer, pool: WindowPool, budget: Budget, report: Callable[[Progress], object], save: Callable[[], object]
) -> None:
    """Raises InputError if the loss stops being finite; what was saved before is sound."""
    losses: list[torch.Tensor] = []
    reported_s = saved_s = trainer.seconds
    started = None
    done = _share_done(trainer, budget)
    while done < 1:
        losses.append(trainer.step(pool.draw(budget.batch), done))
        # The first step, which loads kernels, is not counted: it could use up the whole warm-up.
        started = started or time.monotonic() - trainer.seconds - 1e-3
        trainer.seconds = time.monotonic() - started
        done = _share_done(trainer, budget)
        if trainer.seconds - reported_s < REPORT_EVERY_S and done < 1:
            continue
        loss = torch.stack(losses).mean().item()
        if not math.isfinite(loss):
            raise InputError(f"training diverged at step {trainer.steps}. Lower the learning rate")
        if trainer.seconds - saved_s >= SAVE_EVERY_S or done == 1:
            save()
            saved_s = trainer.seconds
        rate = len(losses) * budget.batch / (trainer.seconds - reported_s)
        report(Progress(done, trainer.steps, trainer.seconds, loss, rate))
        losses, reported_s = [], trainer.seconds


def _share_done(trainer: Trainer, budget: Budget) -> float:
    done = min(max(trainer.steps / budget.steps, trainer.seconds / budget.seconds), 1.0)
    if not distributed.is_initialized():
        return done
    # Every process must use the same learning rate and stop at the same step, whatever its clock says.
    shared = torch.tensor(done, dtype=torch.float64, device=trainer.device)
    distributed.broadcast(shared, 0)
    return shared.item()
