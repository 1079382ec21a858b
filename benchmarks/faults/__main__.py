"""Run simulated boards through real ROS processes while things go wrong, and count what must never happen.

    python benchmarks/faults [--boards 2000] [--seed 0]

It runs under `unshare`, to mount a small disk of its own to fill, and under libfaketime, to step a clock of its own.
It exits with 1 if any count that must be zero is not.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import rclpy
from audit import audit
from plant import FAULTS, Plant
from stock import write_stock


def run_enclosed():
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if not library:
        sys.exit("libfaketime is needed: sudo apt install libfaketime")
    with tempfile.TemporaryDirectory() as scratch:
        (clock := Path(scratch, "clock")).write_text("+0\n")
        faked = {"LD_PRELOAD": library, "FAKETIME_TIMESTAMP_FILE": clock, "FAKETIME_NO_CACHE": 1}
        faked |= {"FAKETIME_DONT_FAKE_MONOTONIC": 1, "NO_FAKE_STAT": 1}
        command = ["unshare", "--map-root-user", "--mount", "env", *(f"{k}={v}" for k, v in faked.items())]
        return subprocess.run([*command, sys.executable, *sys.argv]).returncode


@click.command(help=__doc__)
@click.option("--boards", default=2000, show_default=True)
@click.option("--every", default=16, show_default=True, help="One fault in this many boards.")
@click.option("--seed", default=0, show_default=True)
@click.option("--only", multiple=True, type=click.Choice(list(FAULTS)), help="Only these faults.")
@click.option("--logs", type=click.Path(path_type=Path), help="Keep the processes' output in this folder.")
def main(boards, every, seed, only, logs):
    if "FAKETIME_TIMESTAMP_FILE" not in os.environ:
        sys.exit(run_enclosed())
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "disk").mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "faults", folder / "disk"], check=True)
        os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOG_DIR=str(folder / "ros"))
        defective = write_stock(folder, seed)
        rclpy.init(args=[])
        plant, done, kinds = Plant(folder, logs or folder, len(defective), rng), {}, []
        try:
            while len(plant.fed) < boards:
                for _ in range(every - 1):
                    plant.feed()
                kinds = kinds or rng.sample(list(only or FAULTS), len(only or FAULTS))
                print(f"board {len(plant.fed) + 1}: {kinds[-1]}", file=sys.stderr, flush=True)
                done[len(plant.fed) + 1] = kinds[-1]
                FAULTS[kinds.pop()](plant)
            plant.run_out()
            plant.wait(2)  # for anything that comes twice
            sound = audit(plant, defective, done)
        finally:
            plant.close()
            subprocess.run(["umount", "--lazy", folder / "disk"], check=True)
    sys.exit(not sound)


main()
