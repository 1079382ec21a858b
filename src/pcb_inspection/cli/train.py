"""`pcb-inspect train`."""

import json
import math
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .common import dataset_options

if TYPE_CHECKING:
    from ..training.curriculum import TrainingData
    from ..training.schedule import Progress

SIMULATOR = "simulator"
LINE_EVERY_S = 10
READING_OPTIONS = ("golden", "depth", "depth_scale", "kind", "val_group")
# Named here as well as in training.settings, so that --help needs no slow import.
PRESET_NAMES = ("refdiffnet", "cm-yolo")
VARIANT_NAMES = ("cm-yolo", "casc-only", "dawf-only", "concatenation", "rgb-only", "depth-only", "plain")


@click.command()
@click.argument("sources", metavar="DATA...", nargs=-1, required=True)
@click.option("-o", "--out", type=click.Path(path_type=Path), required=True, help="The model folder to write.")
@click.option("--base", metavar="MODEL", help="Fine-tune this shipped model or model folder.")
@click.option("--minutes", type=float, help="Time budget.  [default: 10, unless --steps or --epochs is given]")
@click.option("--steps", type=int, help="Stop after this many batches.")
@click.option("--epochs", type=int, help="Stop after this many windows for each labelled pair.")
@click.option("--batch", type=int, help="Windows a step, for each process.  [default: 32 on a CPU, 128 on a GPU]")
@click.option("--learning-rate", type=float, help="The peak.  [default: 0.002]")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--preset", type=click.Choice(PRESET_NAMES), help="A paper's network and training settings.")
@click.option("--variant", type=click.Choice(VARIANT_NAMES), help="[default: cm-yolo with depth, plain without]")
@click.option("--cues", metavar="LIST", help="RefDiffNet's cues, from haar,signed,morphology; none leaves it out.")
@click.option("--cue-shrink", type=int, help="1 runs RefDiffNet at full size, as its paper does.  [default: 2]")
@click.option("--difference/--no-difference", default=None, help="Show the detector the difference from the golden.")
@click.option("--window", "window_px", type=int, help="The window's side in pixels.  [default: 128]")
@click.option("--background", "backgrounds", multiple=True, metavar="IMAGE", help="A bare board for the simulator.")
@dataset_options
@click.option("--no-validation", is_flag=True, help="Train on the validation split too.")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N.")
@click.option("--workers", type=click.IntRange(0, 256), help="Processes that make windows.  [default: spare cores]")
@click.option("--json", "as_json", is_flag=True, help="Print progress and the summary as one JSON object a line.")
def command(
    sources: tuple[str, ...],
    out: Path,
    base: str | None,
    backgrounds: tuple[str, ...],
    no_validation: bool,
    device: str,
    workers: int | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Train a detector on labelled boards.

    DATA is a data set's folder, or the word `simulator`. Several are mixed in equal parts. After a kill, the same
    command goes on from the last checkpoint.
    """
    from ..support.extras import require_extra

    require_extra("train", "training")

    from ..training.settings import make_settings

    reading = {name: choices.pop(name) for name in READING_OPTIONS}
    settings = make_settings(**choices)
    if base and (settings.architecture or choices["window_px"]):
        raise click.UsageError("--base fixes the network and its window: leave out the options that shape them")
    data = _read_data(sources, backgrounds, no_validation, reading)

    from ..training.train import train

    display = _Display(data.pair_count, as_json)
    summary = train(
        data, out, settings, base=base, device=device, workers=workers, on_pair=display.pair, on_progress=display.step
    )
    if summary:
        display.summary(summary, out)


def _read_data(
    sources: tuple[str, ...], backgrounds: tuple[str, ...], no_validation: bool, reading: dict
) -> "TrainingData":
    from dataclasses import replace

    from ..files import read_color
    from ..models.windows import with_channels
    from ..training.curriculum import TrainingData
    from ..training.datasets import read_dataset

    datasets = []
    for path in (source for source in sources if source != SIMULATOR):
        training = read_dataset(path, "trainval" if no_validation else "train", **reading)
        for note in training.notes:
            click.echo(note, err=True)
        validate = not no_validation and len(training.pairs) > 1
        datasets.append((training, read_dataset(path, "val", **reading) if validate else replace(training, pairs=[])))
    pictures = [with_channels(read_color(path)[None], 3)[0] for path in backgrounds]
    return TrainingData(datasets, SIMULATOR in sources, pictures)


class _Display:
    """One line that rewrites itself on a terminal; a line every few seconds in a log."""

    def __init__(self, pair_count: int, as_json: bool) -> None:
        self._pair_count = pair_count
        self._as_json = as_json
        self._live = sys.stderr.isatty() and not as_json
        self._pairs_read = 0
        self._shown_s = -math.inf

    def pair(self, refusal: str | None) -> None:
        self._pairs_read += 1
        if os.environ.get("RANK", "0") != "0":
            return
        if refusal:
            self._show(refusal, True)
        if self._live or self._pairs_read == self._pair_count:
            self._show(f"read {self._pairs_read} of {self._pair_count} pairs", self._pairs_read == self._pair_count)

    def step(self, progress: "Progress") -> None:
        if self._as_json:
            click.echo(json.dumps(vars(progress)))
        elif self._live or progress.done == 1 or progress.seconds - self._shown_s >= LINE_EVERY_S:
            self._shown_s = progress.seconds
            left_s = round(progress.seconds * (1 / progress.done - 1))
            self._show(
                f"{progress.done:4.0%}  step {progress.steps}  loss {progress.loss:.3f}  "
                f"{progress.windows_per_s:.0f} windows/s  {left_s // 60}:{left_s % 60:02} left",
                progress.done == 1,
            )

    def summary(self, summary: dict, out: Path) -> None:
        if self._as_json:
            click.echo(json.dumps({"model": str(out), **summary}))
            return
        if scores := summary["validation_windows"]:
            click.echo("Validation windows: mAP50 {map50:.3f}, mAP50:95 {map50_95:.3f}, F1 {f1:.3f}".format(**scores))
        click.echo(f"Wrote {out}. Give it to `pcb-inspect evaluate` or `teach` as --model.")

    def _show(self, line: str, last: bool) -> None:
        click.echo(f"\r{line}\033[K" if self._live else line, err=True, nl=last or not self._live)
