"""Set the parts' measurements against the simulator's truth, and repeat them over reloads.

    python benchmarks/gauge.py [--camera paper] [--taught 20] [--boards 10] [--design 9100]

Each board is loaded three times, with a fresh pose, light and noise. Every fifth part is shifted by up to 0.12 mm.
"""

import cmath
import copy
import math
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from pcb_inspection import Capture, Inspector, teach
from pcb_inspection.cad.design import Cad
from pcb_inspection.simulation import CAMERAS, Simulator
from pcb_inspection.simulation.shapes import Pose
from pcb_inspection.teaching.from_cad import with_cad

RELOADS = 3
LIMITS = {"offset": "offset_mm", "rotation": "rotation_deg", "height": "height_mm", "lift": "lift_mm"}


class Builder:
    """Gives every photograph the assembly of the first."""

    def __init__(self, seed):
        self.rng, self.mounted = random.Random(seed), None

    def __call__(self, assembly):
        if not self.mounted:
            for item in assembly.mounted[self.rng.randrange(5) :: 5]:
                shift = cmath.rect(self.rng.uniform(0, 0.12), self.rng.uniform(0, math.tau))
                item.pose = item.pose.after(
                    Pose(shift, cmath.rect(1, self.rng.uniform(-0.1, 0.1) / abs(item.part.package.size)))
                )
            self.mounted = copy.deepcopy(assembly.mounted)
        assembly.mounted = self.mounted


def errors(item, reading):
    """Measured less true, by quantity. The truth is against the design, not against the taught boards."""
    shift, package = item.pose.origin - item.part.pose.origin, item.part.package
    seating = next(a.heights[0] - b.heights[0] for a, b in zip(item.body, package.body, strict=True) if not a.film)
    pairs = {
        ("offset", "x"): (reading.offset_x_mm, shift.real),
        ("offset", "y"): (reading.offset_y_mm, -shift.imag),
        ("rotation", ""): (reading.rotation_deg, -math.degrees(cmath.phase(item.pose.turn / item.part.pose.turn))),
        ("height", ""): (reading.height_change_mm, seating),
        **{("lift", number): (lift, 0) for number, (_, lift) in enumerate(reading.lifts_mm)},
    }
    return {key: np.nan if value is None else value - truth for key, (value, truth) in pairs.items()}


@click.command(help=__doc__)
@click.option("--camera", default="paper", type=click.Choice(list(CAMERAS)))
@click.option("--taught", default=20)
@click.option("--boards", default=10)
@click.option("--design", default=9100)
def main(camera, taught, boards, design):
    simulator = Simulator(design, CAMERAS[camera])
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, f"{seed}.npz") for seed in range(taught)]
        for seed, file in enumerate(files):
            capture = simulator.board(1000 + seed).capture
            np.savez(file, color=capture.color, depth_m=capture.depth_m)
        recipe = teach((Capture(**np.load(file)) for file in files), "assembled", simulator.mm_per_px)
        recipe = with_cad(recipe, Cad(simulator.design.placements()), (Capture(**np.load(file)) for file in files))
    inspector, found, results = Inspector(recipe), defaultdict(lambda: defaultdict(list)), []
    for board in range(boards):
        builder = Builder(board)
        for load in range(RELOADS):
            results.append(inspector.inspect(simulator.board(RELOADS * board + load, alter=builder).capture))
            items = {item.part.designator: item for item in builder.mounted}
            for reading in results[-1].parts:
                for (quantity, which), error in errors(items[reading.designator], reading).items():
                    found[quantity][board, reading.designator, which].append(error)
    print(
        f"Simulated, {camera} camera, taught from {taught}: {len(results[0].parts)} of {len(items)} parts are measured"
    )
    print(f"measuring takes {np.median([result.timings_ms['gauge'] for result in results]):.0f} ms a board")
    for quantity, limit in LIMITS.items():
        loads = np.array(list(found[quantity].values()))
        whole = loads[np.isfinite(loads).all(1)]
        share = 6 * np.sqrt(whole.var(1, ddof=1).mean()) / (2 * getattr(recipe.settings.limits, limit))
        factor, unit = (1, "°") if quantity == "rotation" else (1000, " µm")
        print(
            f"{quantity}: 3σ {3 * factor * np.sqrt(np.nanmean(loads**2)):.2f}{unit}, "
            f"worst {factor * np.nanmax(np.abs(loads)):.2f}; "
            f"repeatability {share:.1%} of the tolerance; {np.isnan(loads).mean():.1%} not measured"
        )
    for result in results:
        if result.verdict != "pass":
            print(f"{result.verdict}: {result.message}")


if __name__ == "__main__":
    main()
