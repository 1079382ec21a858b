"""A belt with an id reader, a supervisor that restarts processes, an operator who resets the cell; and the faults."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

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
    def __init__(self, folder, logs, stock, rng):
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

    def start(self, name):
        node = [sys.executable, "-m", "pcb_inspection.ros.main", name]
        device = [sys.executable, Path(__file__).with_name("devices.py"), name, self.folder]
        records = f"records:={self.folder / 'disk'}"
        parameters = {
            "inspector": [
                *(records, f"recipe:={self.folder / 'recipe'}", "require_id:=true", "captures_gb:=0.05"),
                *("depth_timeout_s:=1.0", "color_timeout_s:=1.5"),
            ],
            "cell": [records, "robot:=sim", "robot_timeout_s:=2.0"],
        }
        arguments = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        arguments += [part for parameter in parameters.get(name, ()) for part in ("-p", parameter)]
        self.logs.mkdir(exist_ok=True)
        with (self.logs / f"{name}.log").open("a") as log:
            command = [*(node if name in parameters else device), *arguments]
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

    def feed(self, period_s=PERIOD_S, buffer=BUFFER):
        self.until(lambda: len(self.fed) - len(moves_in(self.folder)) < buffer)
        self.send(self.announce(), *STREAMS)
        self.wait(period_s)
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


def kill_in_mid_board(plant, *names):
    shot = plant.announce()
    plant.send(shot, "color")
    if "camera" not in names:
        plant.send(shot, "depth_m")
    time.sleep(plant.rng.uniform(0.01, 0.1))
    for name in names:
        plant.kill(name)
    if "cell" in names:
        plant.state = CellState(waiting=1)
    for name in names:
        plant.start(name)
    if {"inspector", "cell"} <= set(names):  # a belt stops with the power, and nobody would hear an id
        plant.until(lambda: plant.state.state and plant.loader.service_is_ready())
        plant.wait(2)


def drop(plant):
    plant.send(plant.announce(), *plant.rng.choice([(), ("color",), ("depth_m",)]))
    plant.wait(PERIOD_S)


def double(plant):
    shot = plant.announce()
    plant.send(shot, *STREAMS, *plant.rng.choice([STREAMS, ("color",), ("depth_m",)]))
    plant.wait(PERIOD_S)
    following = plant.announce()
    plant.send(shot, *STREAMS)
    plant.send(following, *STREAMS)
    plant.wait(PERIOD_S)


def delay(plant, reorder=False):
    """Until after the next board's id, or even its frames."""
    late, shot = plant.rng.choice([STREAMS, ("color",), ("depth_m",)]), plant.announce()
    plant.send(shot, *(stream for stream in STREAMS if stream not in late))
    plant.wait(plant.rng.choice([PERIOD_S, 2]))
    following = plant.announce()
    for frames in [(shot, *late), (following, *STREAMS[::-1])][:: -1 if reorder else 1]:
        plant.send(*frames)
    plant.wait(PERIOD_S)


def stall_robot(plant):
    (plant.folder / "stalled").touch()
    plant.feed(buffer=BUFFER + 1)
    plant.until(lambda: plant.state.state == CellState.HOLDING)
    (plant.folder / "stalled").unlink()


def flood(plant):
    plant.run_out()
    for _ in range(50):
        plant.feed(PERIOD_S / 10, buffer=100)


def step_clock(plant):
    """For every process of the run at once, between a board's colour and its depth."""
    plant.clock_offset_s = 0 if plant.clock_offset_s else plant.rng.choice([-3600, -2, 2, 3600])
    shot = plant.announce()
    plant.send(shot, "color")
    with Path(os.environ["STEPPED_CLOCK"]).open("r+b") as clock:
        clock.write(plant.clock_offset_s.to_bytes(8, sys.byteorder, signed=True))
    plant.send(shot, "depth_m")
    plant.wait(PERIOD_S)


def fill_disk(plant):
    plant.run_out()
    with (plant.folder / "disk" / "filler").open("wb", buffering=0) as filler:
        for _ in range(BUFFER + 3):
            with suppress(OSError):
                while True:
                    filler.write(bytes(2**16))
            plant.feed(buffer=100)
    (plant.folder / "disk" / "filler").unlink()


def corrupt_model(plant):
    """A changeover to it must be refused, and the line go on with the model that it has."""
    plant.run_out()
    weights = plant.folder / "model" / "weights.safetensors"
    sound = weights.read_bytes()
    weights.write_bytes(sound[:-5000] + bytes(100) + sound[-4900:])
    _refuses_changeover(plant)
    plant.feed()
    weights.write_bytes(sound)


def corrupt_recipe(plant):
    """The inspector must refuse to start on it, and the last revision bring it back."""
    plant.run_out()
    manifest = plant.folder / "recipe" / "recipe.json"
    manifest.write_bytes(manifest.read_bytes()[:200])
    _refuses_changeover(plant)
    plant.kill("inspector")
    plant.start("inspector")
    plant.feed(buffer=100)
    if plant.processes["inspector"].wait(PATIENCE_S) != 2:
        sys.exit("the inspector did not refuse a damaged recipe")
    revert = [Path(sys.executable).with_name("pcb-inspect"), "teach", "-o", manifest.parent, "--revert", "1"]
    subprocess.run(revert, check=True, stdout=subprocess.DEVNULL)
    plant.start("inspector")


def _refuses_changeover(plant):
    reply = plant.call(plant.loader, LoadRecipe.Request(recipe=str(plant.folder / "recipe")))
    if not reply or reply.success:
        sys.exit(f"a damaged recipe or model was not refused: {reply}")


FAULTS = {
    **{f"kill_{name}": lambda p, n=name: kill_in_mid_board(p, n) for name in ("inspector", "cell", "robot", "camera")},
    "kill_all": lambda plant: kill_in_mid_board(plant, "inspector", "cell", "robot", "camera"),
    "reorder": partial(delay, reorder=True),
    **{
        fault.__name__: fault
        for fault in (drop, double, delay, stall_robot, flood, step_clock, fill_disk, corrupt_model, corrupt_recipe)
    },
}
