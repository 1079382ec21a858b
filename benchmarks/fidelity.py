"""Count what the fast path loses: the screen against `dense`, and a device against float32 torch.

python benchmarks/fidelity.py simulator|FOLDER [--repose] [--limit N] [--device cuda]
"""

from collections import Counter
from itertools import groupby
from pathlib import Path

import click
import numpy as np

from pcb_inspection import Inspector, teach
from pcb_inspection.training.datasets import read_dataset, reposed, simulated_dataset
from pcb_inspection.training.evaluation.matching import match


def found(pair, result):
    matches = match(pair.boxes_xyxy, pair.labels, result.defects)[: len(pair.labels)]
    return np.array([each.finding != "missed" for each in matches], bool)


@click.command(help=__doc__)
@click.argument("data")
@click.option("--repose", is_flag=True, help="Give each side a fresh pose, light and noise.")
@click.option("--limit", default=500, show_default=True, help="Boards.")
@click.option("--device", default="auto", show_default=True)
def main(data, repose, limit, device):
    dataset = simulated_dataset(limit) if data == "simulator" else read_dataset(Path(data), "test").limited_to(limit)
    dataset = reposed(dataset) if repose else dataset
    counts = Counter()
    for _, (first, *others) in groupby(dataset.pairs, lambda pair: pair.golden_key):
        recipe = teach((read() for read in (first.golden, *first.more_goldens)), dataset.kind, dataset.mm_per_px)
        ways = [
            Inspector(recipe, device=device),
            Inspector(recipe, dense=True, device=device),
            Inspector(recipe, device="torch"),
        ]
        for pair in (first, *others):
            capture = pair.capture()
            fast, dense, reference = (inspector.inspect(capture) for inspector in ways)
            counts["dense"] += found(pair, dense).sum()
            counts["lost"] += (found(pair, dense) & ~found(pair, fast)).sum()
            counts["verdicts"] += fast.verdict != reference.verdict
            counts["fast_ms"] += fast.timings_ms["total"]
            counts["dense_ms"] += dense.timings_ms["total"]
    print(f"{dataset.name}: {len(dataset.pairs)} boards, {ways[0].detector.backend}")
    print(f"the screen lost {counts['lost']} of the {counts['dense']} defects that dense found")
    print(f"dense took {counts['dense_ms'] / counts['fast_ms']:.1f} times as long")
    print(f"{counts['verdicts']} verdicts differ from float32 torch")


if __name__ == "__main__":
    main()
