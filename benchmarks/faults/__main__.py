"""Run simulated boards through real ROS processes while things go wrong, and count what must never happen.

    unshare --map-root-user --mount .venv/bin/python benchmarks/faults [--boards 2000] [--seed 0]

`unshare` lets it mount a small disk of its own to fill. It exits with 1 if any count that must be zero is not.
"""

import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import click
import rclpy
from audit import audit
from plant import FAULTS, Plant
from stock import write_stock


@click.command(help=__doc__)
@click.option("--boards", default=2000, show_default=True)
@click.option("--every", default=16, show_default=True, help="One fault in this many boards.")
@click.option("--seed", default=0, show_default=True)
@click.option("--only", multiple=True, type=click.Choice(list(FAULTS)), help="Only these faults.")
@click.option("--logs", type=click.Path(path_type=Path), help="Keep the processes' output in this folder.")
def main(boards, every, seed, only, logs):
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "disk").mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "faults", folder / "disk"], check=True)
        os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOG_DIR=str(folder / "ros"))
        defective = write_stock(folder, seed)
        rclpy.init(args=[])
        plant, done, kinds = Plant(folder, logs or folder, len(defective), rng), Counter(), []
        try:
            while len(plant.fed) < boards:
                for _ in range(every - 1):
                    plant.feed()
                kinds = kinds or rng.sample(list(only or FAULTS), len(only or FAULTS))
                print(f"board {len(plant.fed) + 1}: {kinds[-1]}", file=sys.stderr, flush=True)
                done[kinds[-1]] += 1
                FAULTS[kinds.pop()](plant)
            plant.run_out()
            sound = audit(plant, defective, done)
        finally:
            plant.close()
            subprocess.run(["umount", "--lazy", folder / "disk"], check=True)
    sys.exit(not sound)


main()
