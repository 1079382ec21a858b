"""Train a model into a folder that a recipe can name."""

import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch

from ..errors import InputError
from ..models import ModelSpec, load_spec
from ..models.networks.network import PairNetwork
from ..models.spec import SPEC_FILE, model_folder
from ..models.weights import load_network, save_model
from ..support.atomic import write_atomically
from .checkpoint import CHECKPOINT_FILE, restore_checkpoint, save_checkpoint
from .curriculum import Curriculum, TrainingData, plan
from .pool import WindowPool
from .processes import Place, join
from .schedule import Budget, Progress, fit
from .settings import TrainSettings
from .trainer import Trainer
from .validation import validate
from .windows import draw_arrays

SUMMARY_FILE = "training.json"
DEFAULT_MINUTES = 10
BATCH_PIXELS = {"cpu": 32 * 128 * 128, "cuda": 128 * 128 * 128}
VALIDATION_PIXELS = 2048 * 128 * 128
MIN_SCORE_RANGE = (0.3, 0.5)  # a small validation set puts the best threshold almost anywhere


def train(
    data: TrainingData,
    out: Path,
    settings: TrainSettings,
    *,
    base: str | None = None,
    device: str = "auto",
    workers: int | None = None,
    on_pair: Callable[[str | None], object] = lambda _: None,
    on_progress: Callable[[Progress], object] = lambda _: None,
) -> dict | None:
    """Returns what `training.json` holds; None in all but the first of torchrun's processes.

    `base` is a model to fine-tune, whose shape then holds. If `out` has the checkpoint of an unfinished run with the
    same data and settings, that run goes on. Raises InputError before training starts where it can.
    """
    _claim(out)
    with join(device) as place:
        curriculum = plan(data, out.resolve().name, settings, load_spec(base) if base else None, on_pair)
        spec = curriculum.spec
        torch.manual_seed(settings.seed)
        network = fine_tunable(base, spec) if base else PairNetwork(spec)
        trainer = Trainer(network, spec, settings, place.device, curriculum.relit_share)

        checkpoint, run = out / CHECKPOINT_FILE, _run_id(data, spec, settings, base)
        if checkpoint.exists():
            restore_checkpoint(checkpoint, trainer, run)
        seed = [settings.seed, place.rank, trainer.steps]
        torch.manual_seed(int(np.random.default_rng(seed).integers(2**62)))
        budget = _budget(settings, curriculum, place)
        workers = place.spare_cores if workers is None else workers
        with WindowPool(curriculum.training, spec, place.device, workers, seed) as pool:
            if place.rank:
                fit(trainer, pool, budget, lambda _: None, lambda: None)
                return None
            fit(trainer, pool, budget, on_progress, lambda: save_checkpoint(checkpoint, trainer, run))
        summary = finish(trainer, curriculum, out, budget.batch * place.processes, {"base": base})
        checkpoint.unlink()
    if find_spec("openvino"):  # a GPU host may train from the source alone, and leave the export to another machine
        from ..models.export import export_model

        export_model(out)
    return summary


def finish(trainer: Trainer, curriculum: Curriculum, out: Path, batch: int, notes: dict) -> dict:
    """Score the averaged weights, choose the threshold and write the model folder."""
    spec, scores, windows = curriculum.spec, None, trainer.steps * batch
    if curriculum.validation:
        count = max(min(VALIDATION_PIXELS // spec.window_px**2, windows // 10), 16)
        arrays = draw_arrays(curriculum.validation, spec, count, np.random.default_rng(2**40))
        scores = validate(trainer.averaged, spec.labels, arrays)
        spec = spec.model_copy(update={"min_score": round(float(np.clip(scores.best_min_score, *MIN_SCORE_RANGE)), 2)})
    summary = {
        "format_version": 1,
        **notes,
        "settings": trainer.settings.model_dump(mode="json"),
        "device": torch.cuda.get_device_name(trainer.device) if trainer.device.type == "cuda" else "cpu",
        "steps": trainer.steps,
        "windows": windows,
        "seconds": round(trainer.seconds, 1),
        "validation_windows": scores and asdict(scores),
    }
    write_atomically(out / SUMMARY_FILE, (json.dumps(summary, indent=2) + "\n").encode())
    save_model(out, spec, trainer.averaged)
    return summary


def fine_tunable(base: str, spec: ModelSpec) -> PairNetwork:
    """The base model's weights under `spec`'s labels. A known label keeps its output; a new one starts afresh."""
    base_spec = load_spec(base)
    weights = load_network(model_folder(base), base_spec).state_dict()
    network = PairNetwork(spec)
    outputs = {branch[-1] for branch in network.head.cv3}
    for prefix in (name for name, module in network.named_modules() if module in outputs):
        for name in (f"{prefix}.weight", f"{prefix}.bias"):
            known, weights[name] = weights[name], network.state_dict()[name]
            for row, label in enumerate(spec.labels):
                if label in base_spec.labels:
                    weights[name][row] = known[base_spec.labels.index(label)]
    network.load_state_dict(weights)
    return network


def _claim(out: Path) -> None:
    if (out / SPEC_FILE).exists():
        raise InputError(f"{out} already holds a model. Train into a new folder; --base {out} goes on from that model")
    try:
        write_atomically(probe := out / f".{np.random.default_rng().integers(2**62)}", b"")
        probe.unlink()
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from error


def _budget(settings: TrainSettings, curriculum: Curriculum, place: Place) -> Budget:
    batch = settings.batch or max(BATCH_PIXELS[place.device.type] // curriculum.spec.window_px**2, 2)
    steps: float = settings.steps or math.inf
    if settings.epochs:
        steps = min(steps, math.ceil(settings.epochs * curriculum.epoch_windows / (batch * place.processes)))
    return Budget(batch, steps, 60 * (settings.minutes or (DEFAULT_MINUTES if steps == math.inf else math.inf)))


def _run_id(data: TrainingData, spec: ModelSpec, settings: TrainSettings, base: str | None) -> str:
    names = [[pair.name for pair in part.pairs] for part, _ in data.datasets]
    facts = [names, data.simulated, spec.model_dump(exclude={"name"}), settings.model_dump(), base]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()
