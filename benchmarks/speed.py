"""Time inspections and their peers in one run, on an otherwise idle machine.

    python benchmarks/speed.py [ROWS...] [--deeppcb FOLDER] [--hripcb FOLDER] [--photos FOLDER] [--device cuda]

With no ROWS it runs every row that it has the data for. The peers need `pip install nncf`; PatchCore needs anomalib.
"""

import importlib.util
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import click
import numpy as np
import peers

from pcb_inspection import Inspector, teach
from pcb_inspection.geometry import map_points
from pcb_inspection.geometry.pyramid import Pyramid
from pcb_inspection.register import Registrar
from pcb_inspection.simulation import CAMERAS, Simulator
from pcb_inspection.training.datasets import read_dataset, reposed
from pcb_inspection.training.evaluation.matching import match

HERE = Path(__file__).parent
DESIGNS = (9001, 9002)
TEACHING_BOARDS = 8
BOARDS = 4


def elapsed_ms(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def time_ours(title, jobs, repeats):
    """Each job is an inspector, a capture, and the true boxes and labels. Returns the median."""
    findings = Counter()
    for inspector, capture, boxes, labels in jobs:
        findings.update(found.finding for found in match(boxes, labels, inspector.inspect(capture).defects))
    results = [inspector.inspect(capture) for _ in range(repeats) for inspector, capture, *_ in jobs]
    p50, p99 = np.percentile([result.timings_ms["total"] for result in results], [50, 99])
    stages = ", ".join(
        f"{stage} {np.median([result.timings_ms.get(stage, 0) for result in results]):.1f}"
        for stage in ("register", "screen", "detect", "measure")
    )
    share = np.mean([result.network_share for result in results])
    total = findings["named"] + findings["misnamed"] + findings["missed"]
    print(f"\n{title} ({jobs[0][0].detector.backend})\n  ours: p50 {p50:.1f} ms, p99 {p99:.1f} ms ({stages})")
    print(
        f"  of {total} defects on {len(jobs)} boards: {findings['named']} named, {findings['misnamed']} found but not "
        f"named, {findings['missed']} missed; {findings['false_call']} false calls; {share:.1%} reached the network"
    )
    return p50


def time_peer(title, ours_ms, work, inputs, repeats=3):
    work(inputs[0])
    p50, p99 = np.percentile([elapsed_ms(work, item) for item in inputs * repeats], [50, 99])
    print(f"  {title}: p50 {p50:.1f} ms, p99 {p99:.1f} ms. We are {p50 / ours_ms:.1f}× as fast")


def simulated_jobs(simulator, recipe, defects, device, boards=BOARDS):
    inspector = Inspector(recipe, device=device)
    return [
        (inspector, board.capture, np.array([d.box_xyxy for d in board.defects]), [d.label for d in board.defects])
        for board in (simulator.board(100 + seed, defects) for seed in range(boards))
    ]


@cache
def taught(design, camera=CAMERAS["paper"], boards=TEACHING_BOARDS):
    simulator = Simulator(design, camera)
    return simulator, teach((simulator.board(seed).capture for seed in range(boards)), "assembled", simulator.mm_per_px)


@cache
def int8_yolo():
    return peers.int8_yolo(Simulator(DESIGNS[0]).board(0).capture.color)


def frame(device, with_peers, **_):
    jobs = [job for design in DESIGNS for job in simulated_jobs(*taught(design), 10, device)]
    ours_ms = time_ours("24 MP RGB-D, simulated, 10 defects", jobs, repeats=12)
    if with_peers:
        capture = jobs[0][1]
        tensors = peers.as_tensors(capture.color)
        time_peer(f"YOLO11n int8 over {len(tensors)} tiles, network alone", ours_ms, int8_yolo(), [tensors], 5)
        eager = peers.eager_papers(taught(DESIGNS[0])[1].golden)
        time_peer("RefDiffNet and CM-YOLO over those tiles in eager torch", ours_ms, eager, [capture], 1)


def registration(**_):
    simulator, recipe = taught(DESIGNS[0])
    golden = recipe.view.golden
    registrar = Registrar(golden.pyramid, golden.region, golden.level)
    ways = {
        "ours": lambda image: registrar.register(Pyramid(image)).image_from_golden,
        "ECC on a pyramid": peers.pyramid_ecc(golden.image),
    }
    boards = [simulator.board(200 + seed, 10) for seed in range(BOARDS)]
    board_xy = map_points(np.linalg.inv(simulator.board(0).image_from_board), golden.outline_xy)
    print("\nRegistration at 24 MP, simulated")
    medians_ms = []
    for name, register in ways.items():
        errors = [
            map_points(register(board.capture.color), golden.outline_xy) - map_points(board.image_from_board, board_xy)
            for board in boards
        ]
        p50, p99 = np.percentile([elapsed_ms(register, board.capture.color) for board in boards * 5], [50, 99])
        medians_ms.append(p50)
        print(
            f"  {name}: p50 {p50:.1f} ms, p99 {p99:.1f} ms, worst corner {np.linalg.norm(errors, axis=2).max():.2f} px"
        )
    print(f"  We are {medians_ms[1] / medians_ms[0]:.1f}× as fast")


def labelled_jobs(pairs, device):
    return [
        (Inspector(teach([pair.golden()], "bare"), device=device), pair.capture(), pair.boxes_xyxy, pair.labels)
        for pair in pairs
    ]


def hripcb(hripcb, device, with_peers, **_):
    jobs = labelled_jobs(reposed(read_dataset(hripcb, "test")).pairs[::12], device)
    ours_ms = time_ours("HRIPCB, rebuilt, freshly posed and lit", jobs, repeats=5)
    if with_peers:
        frames = [peers.as_tensors(capture.color) for _, capture, *_ in jobs[::3]]
        time_peer("YOLO11n int8 over each frame's tiles, network alone", ours_ms, int8_yolo(), frames)


def deeppcb(deeppcb, device, with_peers, **_):
    jobs = labelled_jobs(read_dataset(deeppcb, "test").pairs[::5], device)
    ours_ms = time_ours("One DeepPCB pair", jobs, repeats=3)
    if with_peers:
        images = [np.dstack([capture.color] * 3)[..., :3].copy() for _, capture, *_ in jobs]
        with tempfile.TemporaryDirectory() as scratch:
            time_peer(
                "Ultralytics' predict, YOLO11n on OpenVINO", ours_ms, peers.ultralytics_predict(Path(scratch)), images
            )


def growth(device, **_):
    for defects in (10, 100):
        time_ours(f"24 MP, {defects} defects", simulated_jobs(*taught(DESIGNS[0]), defects, device, 2), repeats=5)
    paper = CAMERAS["paper"]
    for factor in (0.5, 2):
        color, depth = (
            tuple(int(side * factor) for side in size) for size in (paper.color_size_px, paper.depth_size_px)
        )
        camera = replace(paper, color_size_px=color, depth_size_px=depth, mm_per_px=paper.mm_per_px / factor)
        jobs = simulated_jobs(*taught(DESIGNS[0], camera, 4), 10, device, 2)
        time_ours(f"{np.prod(color) / 1e6:.0f} MP of the same field, 10 defects", jobs, repeats=5)


def script(name, *arguments):
    print(f"\n{name}", flush=True)
    subprocess.run([sys.executable, HERE / name, *arguments], check=True)


ROWS = {
    "frame": frame,
    "registration": registration,
    "hripcb": hripcb,
    "deeppcb": deeppcb,
    "growth": growth,
    "commands": lambda device, **_: script("commands.py", "--device", device),
    "network": lambda device, **_: script("network.py", "--device", device),
    "photos": lambda photos, **_: script("patchcore.py", photos),
    "ros": lambda **_: script("ros_latency.py"),
}
NEEDS = {"photos": "anomalib", "ros": "rclpy"}
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--deeppcb", type=FOLDER, help="DeepPCB's PCBData folder.")
@click.option("--hripcb", type=FOLDER, help="HRIPCB in its VOC layout.")
@click.option("--photos", type=FOLDER, help="A folder with good/ and defective/ photos.")
@click.option("--device", default="auto", show_default=True)
@click.option("--peers/--no-peers", "with_peers", default=True, help="Run the YOLO peers, which need OpenVINO.")
def main(rows, **options):
    for row in rows or ROWS:
        if options.get(row, True) is None:
            print(f"\n{row}: skipped, as --{row} is not given")
        elif row in NEEDS and not importlib.util.find_spec(NEEDS[row]):
            print(f"\n{row}: skipped, as {NEEDS[row]} is not installed")
        else:
            ROWS[row](**options)


if __name__ == "__main__":
    main()
