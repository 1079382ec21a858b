"""Time the command line on small and large simulated boards, with each command's peak memory."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from pcb_inspection import Inspector, Recipe
from pcb_inspection.files import write_capture
from pcb_inspection.simulation import CAMERAS, Simulator

COMMAND = Path(sys.executable).with_name("pcb-inspect")
BOARDS = 6


def run(title, *arguments):
    start = time.perf_counter()
    with subprocess.Popen([COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        first_s = time.perf_counter() - start
        process.stdout.read()
        # The high-water mark of a forked child starts at its parent's, so the parent must stay the smaller.
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise click.ClickException(f"pcb-inspect {arguments[0]} failed")
    total_s = time.perf_counter() - start
    print(f"  {title:32} first line {first_s:5.2f} s, all {total_s:5.2f} s, peak {usage.ru_maxrss / 1024:5.0f} MB")


def write_boards(camera, folder):
    simulator = Simulator(9003, CAMERAS[camera])
    for part in ("good", "test"):
        (folder / part).mkdir()
    for seed in range(BOARDS):
        write_capture(simulator.board(seed).capture, folder / "good" / f"{seed}.png")
        write_capture(simulator.board(100 + seed, defects=10).capture, folder / "test" / f"{seed}.png")


def changeover(folder, device):
    Inspector(Recipe.load(folder), device=device)
    start = time.perf_counter()
    Inspector(Recipe.load(folder), device=device)
    print(f"  {'changeover, in Python':32} {time.perf_counter() - start:.2f} s")


def in_child(work, *arguments):
    child = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
    child.start()
    child.join()
    if child.exitcode:
        raise click.ClickException(f"{work.__name__} failed")


@click.command(help=__doc__)
@click.option("--device", default="auto", show_default=True)
def main(device):
    run("--help", "--help")
    for camera in ("small", "paper"):
        print(f"{BOARDS} boards of the {camera} camera, as PNG and TIFF", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            in_child(write_boards, camera, folder)
            run(
                "teach",
                "teach",
                folder / "good",
                "-o",
                folder / "recipe",
                "--mm-per-px",
                str(CAMERAS[camera].mm_per_px),
            )
            in_child(changeover, folder / "recipe", device)
            inspect = ("inspect", folder / "recipe", folder / "test", "--json", "--device", device)
            run("inspect", *inspect)
            run("inspect, saving pictures", *inspect, "-o", folder / "pictures")


if __name__ == "__main__":
    main()
