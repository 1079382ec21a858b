"""Time from publishing a simulated board's frames to its result, beside bare delivery plus the core's own time.

    .venv/bin/python benchmarks/ros_latency.py [--boards 30] [--camera paper] [--soak 2000]

The ways take turns on the same boards, so a busy machine slows them alike.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import click
import numpy as np
import psutil
import rclpy
from pcb_inspection_msgs.msg import InspectionResult
from sensor_msgs.msg import CompressedImage, Image, PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from pcb_inspection import Capture, Inspector, teach
from pcb_inspection.ros.convert import image_message
from pcb_inspection.ros.dds import apply_dds_profile
from pcb_inspection.simulation import CAMERAS, Simulator

TOPICS = ("color/image", "depth/image")
VIEWS = {"annotated": Image, "annotated/compressed": CompressedImage, "markers": MarkerArray, "cloud": PointCloud2}
WARM_UP = 3
PERIOD_S = 0.4  # from a result to the next board, in which the last is drawn


class Camera:
    """Publishes frames in one namespace, and waits for the answer."""

    def __init__(self, namespace: str) -> None:
        self.node = rclpy.create_node("benchmark", namespace=namespace)
        self.answers: list[InspectionResult] = []
        self.publishers = [self.node.create_publisher(Image, topic, 2) for topic in TOPICS]
        results = self.node.create_subscription(InspectionResult, "result", self.answers.append, 10)
        self.until(lambda: results.get_publisher_count() and all(p.get_subscription_count() for p in self.publishers))

    def until(self, condition) -> None:
        deadline_s = time.monotonic() + 120
        while not condition():
            if time.monotonic() > deadline_s:
                sys.exit(f"{self.node.get_namespace()} did not answer")
            rclpy.spin_once(self.node, timeout_sec=0.05)

    def round_trip_ms(self, capture: Capture) -> float:
        header = Header(stamp=self.node.get_clock().now().to_msg())
        messages = [image_message(pixels, header) for pixels in (capture.color, capture.depth_m)]
        self.answers.clear()
        started_s = time.perf_counter()
        for publisher, message in zip(self.publishers, messages, strict=True):
            publisher.publish(message)
        self.until(lambda: self.answers)
        elapsed_ms = 1000 * (time.perf_counter() - started_s)
        if self.answers[0].verdict == "error":
            sys.exit(f"a board was not inspected: {self.answers[0].message}")
        return elapsed_ms


def answer_at_once(namespace: str) -> None:
    """Bare delivery: a node that takes both frames and publishes an empty result."""
    node = rclpy.create_node("bare", namespace=namespace)
    results = node.create_publisher(InspectionResult, "result", 10)
    frames = []

    def take(frame: Image) -> None:
        frames.append(frame)
        if len(frames) == len(TOPICS):
            results.publish(InspectionResult(header=frame.header))
            frames.clear()

    for topic in TOPICS:
        node.create_subscription(Image, topic, take, 2)
    rclpy.spin(node)


def watch(namespace: str) -> None:
    node = rclpy.create_node("viewer", namespace=namespace)
    for topic, message_type in VIEWS.items():
        node.create_subscription(message_type, topic, lambda _: None, 2)
    rclpy.spin(node)


def start(stack: ExitStack, *command: object) -> psutil.Process:
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    stack.callback(process.wait)
    stack.callback(process.terminate)
    return process


def memory_mb(line: psutil.Process, field: str) -> float:
    (inspector,) = (child for child in line.children() if "inspector" in child.cmdline())
    status = Path(f"/proc/{inspector.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def compare(cameras: dict[str, Camera], inspector: Inspector, captures: list[Capture], boards: int) -> None:
    times_ms: dict[str, list[float]] = {name: [] for name in ("core", *cameras)}
    for number in range(WARM_UP + boards):
        capture = captures[number % len(captures)]
        times_ms["core"].append(inspector.inspect(capture).timings_ms["total"])
        for name, camera in cameras.items():
            times_ms[name].append(camera.round_trip_ms(capture))
            time.sleep(PERIOD_S)
    floor_ms = np.median(np.add(times_ms["bare"], times_ms["core"])[WARM_UP:])
    print(f"{'':32}{'p50 ms':>8}{'p99 ms':>8}  p50 over bare + core")
    titles = {"bare": "bare delivery", "core": "the core alone", "line": "publish to result"}
    for name, title in (titles | {"watched": "the same, every view watched"}).items():
        p50, p99 = np.percentile(times_ms[name][WARM_UP:], (50, 99))
        print(f"{title:32}{p50:8.1f}{p99:8.1f}" + ("" if name in ("bare", "core") else f"  {p50 / floor_ms:.2f}×"))


@click.command(help=__doc__)
@click.option("--boards", default=30, show_default=True, help="Timed boards for each way.")
@click.option("--camera", "size", type=click.Choice(list(CAMERAS)), default="paper", show_default=True)
@click.option("--soak", default=0, help="Then send this many more boards, and print the inspector's memory.")
@click.option("--role", type=(click.Choice(["bare", "viewer"]), str), hidden=True)
def main(boards: int, size: str, soak: int, role: tuple[str, str] | None) -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if role:
        rclpy.init(args=[])
        {"bare": answer_at_once, "viewer": watch}[role[0]](role[1])
        return

    simulator = Simulator(7, CAMERAS[size])
    recipe = teach((simulator.board(100 + seed).capture for seed in range(3)), "assembled", simulator.mm_per_px)
    captures = [simulator.board(seed, defects=10).capture for seed in range(3)]
    names = {name: f"latency_{os.getpid()}_{name}" for name in ("bare", "line", "watched")}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "recipe")
        recipe.save(folder)
        command = [Path(sys.executable).with_name("pcb-inspect"), "line", "--recipe", folder, "--namespace"]
        lines = {name: start(stack, *command, names[name]) for name in ("line", "watched")}
        start(stack, sys.executable, __file__, "--role", "viewer", names["watched"])
        apply_dds_profile()
        start(stack, sys.executable, __file__, "--role", "bare", names["bare"])
        rclpy.init(args=[])
        stack.callback(rclpy.shutdown)
        cameras = {name: Camera(namespace) for name, namespace in names.items()}

        width, height = simulator.camera.color_size_px
        print(f"{boards} simulated boards, {width}×{height} with depth, 10 defects each, {os.cpu_count()} cores")
        compare(cameras, Inspector(recipe), captures, boards)
        for number in range(1, soak + 1):
            cameras["line"].round_trip_ms(captures[number % len(captures)])
            if number % max(1, soak // 10) == 0:
                print(f"after {number} more boards the inspector holds {memory_mb(lines['line'], 'VmRSS'):.0f} MB")
        for name, line in lines.items():
            print(f"peak memory of the inspector ({name}): {memory_mb(line, 'VmHWM'):.0f} MB, shared memory included")


if __name__ == "__main__":
    main()
