"""Run simulated boards through real ROS processes while things go wrong, and count what must never happen.

    python benchmarks/faults [--boards 2000] [--seed 0]

It has namespaces of its own, with a small disk to fill and a clock to step. That needs `unshare`, `ip` and `cc`.
It exits with 1 if any count that must be zero is not.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import rclpy
from audit import audit
from plant import FAULTS, Plant
from stock import write_stock


def run_enclosed():
    """Whatever the run starts ends with it."""
    with tempfile.TemporaryDirectory() as scratch:
        clock, library = Path(scratch, "clock"), Path(scratch, "clock.so")
        clock.write_bytes(bytes(8))
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("clock.c")], check=True)
        own = {"LD_PRELOAD": library, "STEPPED_CLOCK": clock, "ROS_LOG_DIR": scratch, "TMPDIR": scratch}
        enclosure = ["unshare", "--map-root-user", "--mount", "--net", "--pid", "--kill-child", "--mount-proc"]
        set_up = ["sh", "-c", 'ip link set lo up && mount -t tmpfs shm /dev/shm && exec env "$@"', "sh"]
        variables = [f"{name}={value}" for name, value in own.items()]
        return subprocess.run([*enclosure, *set_up, *variables, sys.executable, *sys.argv]).returncode


@click.command(help=__doc__)
@click.option("--boards", default=2000, show_default=True)
@click.option("--every", default=16, show_default=True, help="One fault in this many boards.")
@click.option("--seed", default=0, show_default=True)
@click.option("--only", multiple=True, type=click.Choice(list(FAULTS)), help="Only these faults.")
@click.option("--logs", type=click.Path(path_type=Path), help="Keep the processes' output in this folder.")
def main(boards, every, seed, only, logs):
    if "STEPPED_CLOCK" not in os.environ:
        sys.exit(run_enclosed())
    rng, folder = random.Random(seed), Path(tempfile.gettempdir())
    (folder / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "faults", folder / "disk"], check=True)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    defective = write_stock(folder, seed)
    rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
    plant, done, kinds = Plant(folder, logs or folder, len(defective), rng), {}, []
    while len(plant.fed) < boards:
        for _ in range(every - 1):
            plant.feed()
        kinds = kinds or rng.sample(list(only or FAULTS), len(only or FAULTS))
        print(f"{time.monotonic() - started_s:.0f} s, board {len(plant.fed) + 1}: {kinds[-1]}", file=sys.stderr)
        done[len(plant.fed) + 1] = kinds[-1]
        FAULTS[kinds.pop()](plant)
    plant.run_out()
    plant.wait(2)  # for anything that comes twice
    sys.exit(not audit(plant, defective, done))


started_s = time.monotonic()
main()
