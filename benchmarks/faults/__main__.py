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

sys.path.append(str(Path(__file__).parents[1]))
import hosts
from audit import audit
from mishaps import FAULTS, NETWORK_FAULTS
from plant import Plant
from stock import write_stock

from pcb_inspection.simulation import CAMERAS


def own_clock(folder):
    (folder / "clock").write_bytes(bytes(8))
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", folder / "clock.so", Path(__file__).with_name("clock.c")], check=True
    )
    return {"LD_PRELOAD": folder / "clock.so", "STEPPED_CLOCK": folder / "clock"}


@click.command(help=__doc__)
@click.option("--boards", default=2000, show_default=True)
@click.option("--rounds", type=int, help="Instead, go on until each fault has come this often.")
@click.option("--every", default=16, show_default=True, help="One fault in this many boards.")
@click.option("--seed", default=0, show_default=True)
@click.option("--only", multiple=True, type=click.Choice([*FAULTS, *NETWORK_FAULTS]), help="Only these faults.")
@click.option("--logs", type=click.Path(path_type=Path), help="Keep the processes' output in this folder.")
@click.option(
    "--hosts",
    "apart",
    is_flag=True,
    help="Use three hosts and a second station, and fault the network. Needs iptables.",
)
@click.option("--camera", default="small", show_default=True, type=click.Choice(list(CAMERAS)))
def main(boards, every, seed, only, logs, apart, camera, rounds):
    hosts.enclose(own_clock)
    rng, folder = random.Random(seed), Path(tempfile.gettempdir())
    (folder / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "faults", folder / "disk"], check=True)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET" if apart else "LOCALHOST"
    if apart:
        hosts.build()
    only = only or list(NETWORK_FAULTS if apart else FAULTS)
    defective = write_stock(folder, seed, camera)
    rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
    plant, done, kinds = Plant(folder, logs or folder, len(defective), rng, apart, camera == "paper"), {}, []
    while len(done) < rounds * len(only) if rounds else len(plant.fed) < boards:
        for _ in range(every - 1):
            plant.feed()
        kinds = kinds or rng.sample(only, len(only))
        print(f"{time.monotonic() - started_s:.0f} s, board {len(plant.fed) + 1}: {kinds[-1]}", file=sys.stderr)
        done[len(plant.fed) + 1] = kinds[-1]
        (FAULTS | NETWORK_FAULTS)[kinds.pop()](plant)
    plant.run_out()
    plant.wait(2)  # for anything that comes twice
    sys.exit(not audit(plant, defective, done))


started_s = time.monotonic()
main()
