"""Replay a labelled data set's test pairs over ROS topics at the default settings, and score the results.

    .venv/bin/python benchmarks/ros_replay.py path/to/PCBData [--limit 50]

Each pair's golden board becomes a recipe, which the line changes over to by the board's id.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import rclpy
from pcb_inspection_msgs.msg import InspectionResult

from pcb_inspection import Defect, Result, Verdict, teach
from pcb_inspection.files import write_capture
from pcb_inspection.training.datasets import read_dataset
from pcb_inspection.training.evaluation.counts import count
from pcb_inspection.training.evaluation.matching import BoardOutcome


def replay(folder: Path, boards: int) -> dict[str, InspectionResult]:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init(args=[])
    node = rclpy.create_node("scorer", namespace=f"replay_{os.getpid()}")
    results: list[InspectionResult] = []
    node.create_subscription(InspectionResult, "result", results.append, boards)
    options = [f"--camera={folder / 'boards'}", f"--recipes={folder / 'recipes'}", "--set=barcode_pattern=(.+)"]
    options += ["--set=camera.period_s=0", "--set=camera.wait_for=[scorer,cell,console]", "--robot=none"]
    options += [f"--namespace={node.get_namespace()}", f"--boards={boards}"]
    command = [Path(sys.executable).with_name("pcb-inspect"), "line", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as line:
        while line.poll() is None:
            rclpy.spin_once(node, timeout_sec=0.1)
    rclpy.shutdown()
    if len(results) != boards:
        sys.exit(f"{boards} boards gave {len(results)} results")
    return {result.board_id: result for result in results}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--limit", type=click.IntRange(1), help="Only this many pairs.")
def main(data: Path, limit: int | None) -> None:
    dataset = read_dataset(data, "test")
    pairs = (dataset.limited_to(limit) if limit else dataset).pairs
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "boards").mkdir()
        for number, pair in enumerate(pairs):
            teach([pair.golden()], dataset.kind).save(folder / "recipes" / str(number))
            write_capture(pair.capture(), folder / "boards" / f"{number}.png")
        results = replay(folder, len(pairs))

    outcomes = []
    for number, pair in enumerate(pairs):
        message = results[str(number)]
        calls = [Defect(d.label, d.score, tuple(d.box_xyxy), tuple(d.golden_box_xyxy)) for d in message.defects]
        result = Result(Verdict(message.verdict), defects=calls)
        outcomes.append(BoardOutcome(pair.name, pair.boxes_xyxy, pair.labels, result, calls))
    counts = count(outcomes)
    print(f"{counts.boards} pairs, {counts.defects} defects, verdicts {counts.verdicts}")
    print(f"rightly named: {counts.named} ({counts.named / counts.defects:.2%})")
    print(f"false calls: {counts.false_calls} ({counts.false_calls / counts.defects:.2%} of the defect count)")
    print(f"repeated calls on one defect: {counts.repeats}")


if __name__ == "__main__":
    main()
