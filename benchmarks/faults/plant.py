"""A belt with an id reader, a supervisor that restarts processes, and an operator who resets the cell."""

import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import hosts
import psutil
import rclpy
from devices import moves_in
from pcb_inspection_msgs.msg import CellState
from pcb_inspection_msgs.srv import LoadRecipe, ResetCell
from std_msgs.msg import String

from pcb_inspection.ros.qos import LATCHED

PERIOD_S = 0.12
BUFFER = 5  # boards between the camera and the robot, before the belt stops
PATIENCE_S = 90
STREAMS = ("color", "depth_m")


class Plant:
    def __init__(self, folder, logs, stock, rng, apart, full_size):
        self.apart, self.period_s = apart, 1.0 if full_size else PERIOD_S
        self.folder, self.logs, self.stock, self.rng = folder, logs, stock, rng
        self.fed, self.resets, self.memory_mb = [], 0, {"inspector": [], "cell": [], "shared memory": []}
        self.clock_offset_s = 0
        self.namespace = "/faults"
        self.node = rclpy.create_node("belt", namespace=self.namespace)
        self.ids = self.node.create_publisher(String, "board_id", 200)
        self.state = CellState()
        self.node.create_subscription(CellState, "cell/state", partial(setattr, self, "state"), LATCHED)
        self.resetter = self.node.create_client(ResetCell, "cell/reset")
        self.loader = self.node.create_client(LoadRecipe, "load_recipe")
        self.processes = {}
        for name in ("inspector", "cell", "robot", "camera"):
            self.start(name)
        self.until(lambda: self.ids.get_subscription_count() == 2)
        if apart:  # it simulates boards of its own, with the same topics under another namespace
            line = [sys.executable, "-m", "pcb_inspection", "line", "--network", "--namespace=neighbour"]
            line += [f"--records={folder / 'neighbour'}", "--set=camera.size=small", "--set=camera.period_s=2"]
            subprocess.Popen([*hosts.on("camera"), *line], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def start(self, name):
        node = [sys.executable, "-m", "pcb_inspection.ros.main", name]
        device = [sys.executable, Path(__file__).with_name("devices.py"), name, self.folder]
        records = f"records:={self.folder / 'disk'}"
        parameters = {
            "inspector": [
                *(records, f"recipe:={self.folder / 'recipe'}", "require_id:=true", "captures_gb:=0.05"),
                *(() if self.apart else ("depth_timeout_s:=1.0", "color_timeout_s:=1.5")),
            ],
            "cell": [
                f"records:={self.folder / 'cell'}" if self.apart else records,
                "robot:=sim",
                "robot_timeout_s:=2.0",
            ],
        }
        arguments = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        arguments += [part for parameter in parameters.get(name, ()) for part in ("-p", parameter)]
        self.logs.mkdir(exist_ok=True)
        with (self.logs / f"{name}.log").open("a") as log:
            command = [*(hosts.on(name) if self.apart else ()), *(node if name in parameters else device), *arguments]
            self.processes[name] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        if name == "camera":
            self.processes[name].stdout.readline()

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def announce(self):
        """Put the next board on the belt. Returns what orders its frames."""
        self.fed.append(self.rng.randrange(self.stock))
        self.ids.publish(String(data=f"SN{len(self.fed)}"))
        return self.fed[-1], time.time_ns()

    def send(self, shot, *streams):
        camera = self.processes["camera"]
        for stream in streams:
            camera.stdin.write(f"{stream} {shot[0]} {shot[1]}\n".encode())
            camera.stdin.flush()
            camera.stdout.readline()

    def feed(self, period_s=None, buffer=BUFFER):
        self.until(lambda: len(self.fed) - len(moves_in(self.folder)) < buffer)
        self.send(self.announce(), *STREAMS)
        self.wait(period_s or self.period_s)
        self.memory_mb["shared memory"].append(psutil.disk_usage("/dev/shm").used / 1e6)
        for name in ("inspector", "cell"):
            with suppress(psutil.NoSuchProcess):
                self.memory_mb[name].append(psutil.Process(self.processes[name].pid).memory_info().rss / 1e6)

    def run_out(self):
        self.until(lambda: len(moves_in(self.folder)) >= len(self.fed) and self.state.waiting == 0)
        self.wait(0.3)

    def wait(self, seconds):
        due_s = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > due_s)

    def until(self, condition):
        due_s = time.monotonic() + PATIENCE_S
        while not condition():
            if time.monotonic() > due_s:
                sys.exit(
                    f"the line is stuck at board {len(self.fed)}, {len(moves_in(self.folder))} moved: {self.state}"
                )
            rclpy.spin_once(self.node, timeout_sec=0.01)
            if self.state.state == CellState.HOLDING and not (self.folder / "stalled").exists():
                self._operate()

    def call(self, client, request):
        """None if no reply came."""
        if not client.wait_for_service(5):
            return None
        reply = client.call_async(request)
        rclpy.spin_until_future_complete(self.node, reply, timeout_sec=5)
        return reply.result()

    def _operate(self):
        """A person waits for the arm to stop, and sees whether the held board is still on the belt."""
        time.sleep(0.2)
        held, self.state = self.state, CellState(waiting=1)
        gone = held.board_id and int(held.board_id.removeprefix("SN")) <= len(moves_in(self.folder))
        reply = self.call(self.resetter, ResetCell.Request(board="skip" if gone else "retry"))
        self.resets += bool(reply and reply.success)
        if reply is None and not self.state.state:
            self.state = held
