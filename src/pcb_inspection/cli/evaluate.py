"""`pcb-inspect evaluate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .common import PATH, dataset_options, echo_json, inspector_options, json_option

if TYPE_CHECKING:
    from ..training.datasets import Dataset

SIMULATOR = "simulator"


@click.command()
@click.argument("data", metavar="DATA")
@click.option("--split", help="train, val, trainval, test or all.  [default: test, else the set's own val, else all]")
@click.option("--model", help="A shipped model's name, or a folder from `train`.  [default: the one that suits]")
@click.option("-o", "--out", "--output", "out", type=PATH, help="Save the figures, plots and worst mistakes here.")
@click.option("--limit", type=click.IntRange(1), help="Use this many boards, spread over the set.  [simulator: 100]")
@click.option("--repose", is_flag=True, help="Give each capture and golden a fresh pose (±5°), light (±15%) and noise.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="For --repose and the simulator.")
@click.option("--condition", help="Simulator: ordinary, darkened, noisy or held-out-style.  [default: ordinary]")
@click.option("--camera", help="Simulator: small, medium or paper.  [default: medium]")
@inspector_options
@dataset_options
@json_option
def command(
    data: str,
    model: str | None,
    out: Path | None,
    limit: int | None,
    repose: bool,
    seed: int,
    condition: str | None,
    camera: str | None,
    device: str,
    dense: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Score the whole inspection on labelled boards.

    DATA is a folder in DeepPCB's, VOC, YOLO or COCO layout, a YOLO data file, a COCO file, or the word `simulator`.

    \b
    pcb-inspect evaluate DeepPCB/PCBData -o report/
    pcb-inspect evaluate simulator --condition noisy
    """
    from ..training.datasets import reposed
    from ..training.evaluation import evaluate

    dataset = _dataset(data, limit, seed, _given(condition=condition, camera=camera), _given(**reading))
    if repose:
        dataset = reposed(dataset, seed)
    if out:
        out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made fails before the work
    with click.progressbar(length=len(dataset.pairs), label="Inspecting", show_pos=True, file=sys.stderr) as bar:
        evaluation = evaluate(dataset, model=model, device=device, dense=dense, on_board=lambda _: bar.update(1))
    if as_json:
        echo_json(evaluation.to_dict())
    else:
        click.echo(evaluation.summary())
    if out:
        evaluation.save(out)
        click.echo(f"Figures, plots and the worst mistakes are in {out}.", err=True)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _dataset(data: str, limit: int | None, seed: int, simulating: dict[str, Any], reading: dict[str, Any]) -> "Dataset":
    from ..training.datasets import read_dataset, simulated_dataset

    if misplaced := reading if data == SIMULATOR else simulating:
        raise click.UsageError(f"--{next(iter(misplaced)).replace('_', '-')} does not apply to {data}")
    if data == SIMULATOR:
        return simulated_dataset(seed=seed, **_given(boards=limit), **simulating)
    dataset = read_dataset(data, **reading)
    return dataset.limited_to(limit) if limit else dataset
