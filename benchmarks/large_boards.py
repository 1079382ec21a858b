"""Simulate boards of several views and a panel, teach them, and run them through the ROS line, all by command.

python benchmarks/large_boards.py [--camera medium]
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np

from pcb_inspection.store.database import open_database
from pcb_inspection.store.records import Records

COMMAND = Path(sys.executable).with_name("pcb-inspect")
BOARDS = 4
CASES = {"90×40 mm": "--board=90x40", "160×100 mm": "--board=160x100", "2×3 panel": "--panel=2x3"}


def run(*arguments):
    return subprocess.run([COMMAND, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


@click.command(help=__doc__)
@click.option("--camera", default="medium")
def main(camera):
    for name, shape in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder, options = Path(scratch), [shape, "--camera", camera, "--good=5", "-n", BOARDS, "--design=9400"]
            made = json.loads(run("simulate", folder, *options, "--json").splitlines()[-1])
            teaching = shlex.split(made["next"][0])[1:]
            run(*teaching)
            line = ["--recipe", folder / "recipe", "--camera", folder / "images", "--records", folder / "records"]
            print(run("line", *line, "--boards", BOARDS, "--namespace", f"large_{os.getpid()}"), end="")
            records = Records(open_database(folder / "records")).where()
            area_cm2 = (
                np.prod(records[0].golden_wh)
                * json.loads((folder / "recipe" / "views.json").read_text())["mm_per_px"] ** 2
                / 100
            )
            each_ms = np.median([record.timings_ms["total"] for record in records])
            views = sum(word.startswith("--view") for word in teaching)
            print(f"{name}, simulated: {views} views, {each_ms:.0f} ms a board, {each_ms / area_cm2:.1f} ms/cm²\n")


if __name__ == "__main__":
    main()
