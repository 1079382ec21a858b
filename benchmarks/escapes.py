"""Count false rejects and escapes on simulated boards, at default settings, on designs that nothing was tuned on.

Each defective board has one defect, or one hard case, so that no other defect can fail it.
"""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import comb
from multiprocessing import get_context

import click
import cv2
import numpy as np

from pcb_inspection import Inspector, teach
from pcb_inspection.result import ASSEMBLED_LABELS
from pcb_inspection.simulation import CAMERAS, HARD_CASES, Simulator

GOOD_PER_DESIGN = 15
DEFECTIVE_PER_DESIGN = 50
KINDS = (*ASSEMBLED_LABELS, *ASSEMBLED_LABELS, *ASSEMBLED_LABELS, *HARD_CASES)


def run_design(design, camera, teaching_boards, device):
    cv2.setNumThreads(1)
    simulator = Simulator(design, CAMERAS[camera])
    recipe = teach((simulator.board(seed).capture for seed in range(teaching_boards)), "assembled", simulator.mm_per_px)
    inspector = Inspector(recipe, device=device)
    counts = Counter()
    for index in range(GOOD_PER_DESIGN + DEFECTIVE_PER_DESIGN):
        kind = "good" if index < GOOD_PER_DESIGN else KINDS[(design + index) % len(KINDS)]
        result = inspector.inspect(simulator.board(100 + index, [] if kind == "good" else [kind]).capture)
        counts[kind, result.verdict.value] += 1
        if (result.verdict == "pass") != (kind == "good"):
            print(f"design {design}, board {100 + index}, {kind}: {result.verdict} {result.message}", flush=True)
    return counts


def upper_bound(events, trials):
    """The one-sided 95% Clopper-Pearson bound on the rate."""
    rates = np.linspace(0, 1, 100_001)[1:-1]
    at_most = sum(float(comb(trials, k)) * rates**k * (1 - rates) ** (trials - k) for k in range(events + 1))
    return rates[np.argmax(at_most <= 0.05)]


@click.command(help=__doc__)
@click.option("--designs", default=20, show_default=True, help="Each gives 15 good and 50 defective boards.")
@click.option("--first-design", default=7000, show_default=True)
@click.option("--camera", type=click.Choice(list(CAMERAS)), default="medium", show_default=True)
@click.option("--teaching-boards", default=8, show_default=True)
@click.option("--device", default="auto", show_default=True)
@click.option("--workers", default=2, show_default=True)
def main(designs, first_design, workers, **options):
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        counts = sum(pool.map(partial(run_design, **options), range(first_design, first_design + designs)), Counter())
    for kind in dict.fromkeys(("good", *KINDS)):
        print(f"{kind:20}", "  ".join(f"{counts[kind, verdict]:4} {verdict}" for verdict in ("pass", "fail", "error")))
    rejected = counts["good", "fail"] + counts["good", "error"]
    escaped = sum(counts[kind, "pass"] for kind in set(KINDS))
    for name, events, each in (
        ("false rejects", rejected, GOOD_PER_DESIGN),
        ("escapes", escaped, DEFECTIVE_PER_DESIGN),
    ):
        print(
            f"{name}: {events} of {each * designs}; under {upper_bound(events, each * designs):.2%} at 95% confidence"
        )


if __name__ == "__main__":
    main()
