"""Train several variants of one model on the very same batches, and score them on the same held-out windows.

    python benchmarks/ablation.py simulator --minutes 3
    python benchmarks/ablation.py path/to/PCBData --minutes 3

The simulator compares CM-YOLO's variants. A data set compares ways to show the golden to the plain detector.
"""

from pathlib import Path

import click
import numpy as np
import torch

from pcb_inspection.models import Architecture
from pcb_inspection.models.networks.network import PairNetwork
from pcb_inspection.models.weights import save_model
from pcb_inspection.training.curriculum import TrainingData, plan
from pcb_inspection.training.datasets import read_dataset
from pcb_inspection.training.pool import WindowPool
from pcb_inspection.training.processes import join
from pcb_inspection.training.schedule import Budget, fit
from pcb_inspection.training.settings import VARIANTS, make_settings
from pcb_inspection.training.trainer import Trainer
from pcb_inspection.training.validation import validate
from pcb_inspection.training.windows import draw_arrays

FUSIONS = {name: VARIANTS[name] for name in ("rgb-only", "depth-only", "concatenation", "cm-yolo")}
REFERENCES = {
    "no-golden": VARIANTS["plain"] | {"cues": (), "difference": False},
    "refdiffnet-as-published": VARIANTS["plain"] | {"cue_shrink": 1, "difference": False},
    "difference": VARIANTS["plain"] | {"cues": ()},
    "refdiffnet-and-difference": VARIANTS["plain"],
}


class Together:
    """Steps several trainers as one."""

    def __init__(self, trainers):
        self.trainers, self.steps, self.seconds = trainers, 0, 0.0

    def step(self, batch, progress):
        self.steps += 1
        return sum(trainer.step(batch, progress) for trainer in self.trainers)


@click.command(help=__doc__)
@click.argument("source")
@click.option("--minutes", default=3.0, show_default=True, help="For all variants together.")
@click.option("--batch", default=128, show_default=True)
@click.option("--windows", default=2000, show_default=True, help="How many to score on.")
@click.option("--workers", default=4, show_default=True)
@click.option("--out", type=Path, help="Keep the models in this folder.")
def main(source, minutes, batch, windows, workers, out):
    simulated = source == "simulator"
    datasets = [] if simulated else [(read_dataset(source, "train"), read_dataset(source, "val"))]
    settings = make_settings(learning_rate=3e-3)
    curriculum = plan(TrainingData(datasets, simulated), "ablation", settings)
    specs = [
        curriculum.spec.model_copy(update={"name": name, "architecture": Architecture(**shape)})
        for name, shape in (FUSIONS if simulated else REFERENCES).items()
    ]
    with join("auto") as place, WindowPool(curriculum.training, curriculum.spec, place.device, workers, [0]) as pool:
        torch.manual_seed(settings.seed)
        group = Together([Trainer(PairNetwork(s), s, settings, place.device, curriculum.relit_share) for s in specs])
        held_out = draw_arrays(curriculum.validation, curriculum.spec, windows, np.random.default_rng(2**40))
        fit(group, pool, Budget(batch, seconds=60 * minutes), lambda _: None, lambda: None)
    print(f"{group.steps} steps of {batch} windows each; scored on {windows} windows")
    for spec, trainer in zip(specs, group.trainers, strict=True):
        scores = validate(trainer.averaged, spec.labels, held_out)
        size = sum(parameter.numel() for parameter in trainer.network.parameters()) / 1e6
        by_label = ", ".join(f"{label} {value:.3f}" for label, value in scores.ap50_by_label.items())
        print(f"{spec.name}: {size:.2f} M, mAP50 {scores.map50:.3f}, mAP50:95 {scores.map50_95:.3f}; {by_label}")
        if out:
            save_model(out / spec.name, spec, trainer.averaged)


if __name__ == "__main__":
    main()
