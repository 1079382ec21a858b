"""A run's whole state in one safetensors file, so that it can go on after a kill."""

from collections import defaultdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from ..errors import InputError
from ..support.atomic import write_atomically
from .trainer import Trainer

CHECKPOINT_FILE = "checkpoint.safetensors"
FORMAT_VERSION = "1"


def save_checkpoint(path: Path, trainer: Trainer, run: str) -> None:
    """`run` identifies the data and the settings."""
    parts = {"network": trainer.network.state_dict(), "averaged": trainer.averaged.state_dict()}
    parts |= {str(index): state for index, state in trainer.optimizer.state_dict()["state"].items()}
    tensors = {
        f"{part}/{name}": tensor.cpu().contiguous() for part, state in parts.items() for name, tensor in state.items()
    }
    notes = {"format_version": FORMAT_VERSION, "run": run, "steps": str(trainer.steps), "seconds": str(trainer.seconds)}
    write_atomically(path, save(tensors, notes))


def restore_checkpoint(path: Path, trainer: Trainer, run: str) -> None:
    """Raises InputError where the file is damaged or belongs to another run."""
    parts: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as file:
            notes = file.metadata() or {}
        for key, tensor in load_file(path).items():
            part, _, name = key.partition("/")
            parts[part][name] = tensor.contiguous(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path} is damaged: {error}. Delete it to start again") from error
    if (notes.get("format_version"), notes.get("run")) != (FORMAT_VERSION, run):
        raise InputError(f"{path} is from a run with other data or settings. Repeat its command, or use a new folder")
    trainer.network.load_state_dict(parts.pop("network"))
    trainer.averaged.load_state_dict(parts.pop("averaged"))
    state = {int(index): tensors for index, tensors in parts.items()}
    trainer.optimizer.load_state_dict({**trainer.optimizer.state_dict(), "state": state})
    trainer.steps, trainer.seconds = int(notes["steps"]), float(notes["seconds"])
