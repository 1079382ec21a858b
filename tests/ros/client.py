"""A camera and a listener written against ROS and the documented names alone, and the line as a process."""

import itertools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from pcb_inspection_msgs.msg import InspectionResult
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String

BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
PATIENCE_S = 60  # only ever reached by a test that fails
_lines = {}  # by namespace
_numbers = itertools.count(1)


def new_namespace():
    return f"test_{os.getpid()}_{next(_numbers)}"


def image(pixels, encoding, header, padding=0):
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding))) if padding else rows
    message = Image(header=header, height=pixels.shape[0], width=pixels.shape[1], encoding=encoding, step=rows.shape[1])
    message.is_bigendian = int(pixels.dtype.byteorder == ">")
    message.data.frombytes(rows.ravel())
    return message


class Process:
    """A command in a process group of its own, as a terminal would start it."""

    def __init__(self, command, log, **environment):
        self.log = log
        with log.open("wb") as output:
            self.popen = subprocess.Popen(
                ["env", "--default-signal=INT", *map(str, command)],  # a background job inherits it as ignored
                stdout=output,
                stderr=subprocess.STDOUT,
                env=os.environ | environment,
                start_new_session=True,
            )

    @classmethod
    def line(cls, namespace, log, *options):
        command = [Path(sys.executable).with_name("pcb-inspect"), "line", "--namespace", namespace, *options]
        _lines[namespace] = line = cls(command, log)
        line.namespace = namespace
        return line

    @property
    def output(self):
        return self.log.read_text()

    @property
    def children(self):
        return psutil.Process(self.popen.pid).children(recursive=True)

    def process_of(self, node):
        (process,) = (child for child in self.children if node in child.cmdline())
        return process

    def wait(self):
        return self.popen.wait(PATIENCE_S)

    def ctrl_c(self):
        if self.popen.poll() is None:
            os.killpg(self.popen.pid, signal.SIGINT)
        return self.wait()


class Client:
    def __init__(self, namespace, name="client", listening=True):
        self.namespace = namespace
        self.line = _lines.get(namespace)
        self.node = rclpy.create_node(name, namespace=namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.results = self.listen(InspectionResult, "result") if listening else []
        self._diagnostics = []
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._diagnostics.append, 100)
        self._publishers = {}

    def close(self):
        self.executor.shutdown()
        self.node.destroy_node()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not (value := condition()):
            assert not self.line or (self.line.popen.poll() or 0) <= 0, self.line.output
            assert time.monotonic() < deadline, "it never happened"
            self.executor.spin_once(timeout_sec=0.02)
        return value

    def listen(self, message_type, topic, qos=100):
        received = []
        subscription = self.node.create_subscription(message_type, topic, received.append, qos)
        self.until(subscription.get_publisher_count)
        return received

    def publisher(self, message_type, topic, qos=100):
        """Made on first use, and returned once the line listens."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(message_type, topic, qos)
            self.until(self._publishers[topic].get_subscription_count)
        return self._publishers[topic]

    def header(self, offset_s=0.0):
        stamp = rclpy.time.Time(nanoseconds=time.time_ns() + round(offset_s * 1e9))
        return Header(stamp=stamp.to_msg(), frame_id="camera")

    def send(self, color=None, depth=None, board_id=None, depth_offset_s=0.0, qos=100):
        """Arrays or ready messages. Returns the header given to arrays."""
        header = self.header()
        if isinstance(color, np.ndarray):
            color = image(color, "bgr8" if color.ndim == 3 else "mono8", header)
        if isinstance(depth, np.ndarray):
            stamp = rclpy.time.Time.from_msg(header.stamp) + rclpy.duration.Duration(seconds=depth_offset_s)
            depth = image(depth, "32FC1", Header(stamp=stamp.to_msg(), frame_id="camera"))
        messages = {
            "board_id": board_id and String(data=board_id),
            "color/image" if isinstance(color, Image) else "color/image/compressed": color,
            "depth/image" if isinstance(depth, Image) else "depth/points": depth,
        }
        is_first_id = "board_id" not in self._publishers
        publishers = [(self.publisher(type(m), topic, qos), m) for topic, m in messages.items() if m]
        for publisher, message in publishers:
            publisher.publish(message)
            if is_first_id and isinstance(message, String):  # the line may not know of this publisher yet
                publisher.wait_for_all_acked(rclpy.duration.Duration(seconds=PATIENCE_S))
        return header

    def next_results(self, count):
        self.until(lambda: len(self.results) >= count)
        taken, self.results[:] = self.results[:count], self.results[count:]
        return taken

    def inspect(self, *arguments, **options):
        self.send(*arguments, **options)
        return self.next_results(1)[0]

    def start_call(self, service_type, name, **fields):
        client = self.node.create_client(service_type, name)
        self.until(client.service_is_ready)
        return client.call_async(service_type.Request(**fields))

    def finish(self, future):
        self.until(future.done)
        return future.result()

    def call(self, service_type, name, **fields):
        return self.finish(self.start_call(service_type, name, **fields))

    def status(self, part="", holds=lambda _: True):
        """The inspector's next diagnostic status of that name for which `holds` is true."""
        name = f"/{self.namespace}/inspector" + (f": {part}" if part else "")
        self._diagnostics.clear()
        statuses = lambda: (s for array in self._diagnostics for s in array.status if s.name == name)  # noqa: E731
        return self.until(lambda: next(filter(holds, statuses()), None))
