"""What goes wrong."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import hosts
from pcb_inspection_msgs.msg import CellState
from pcb_inspection_msgs.srv import LoadRecipe
from plant import BUFFER, PATIENCE_S, PERIOD_S, STREAMS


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
    """For every process of the run at once, between a board's colour and its depth.

    Not an hour back: Fast DDS then takes that hour to hear a node that is restarted alone. docs/cell.md says so.
    """
    plant.clock_offset_s += plant.rng.choice([-20, -2, 2, 3600])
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


def lose_packets(plant):
    hosts.lose("inspector", 0.01)
    for _ in range(4):
        plant.feed()
    plant.run_out()
    hosts.lose("inspector", 0)


def cut(plant, host, seconds):
    """In mid-board. After 20 s, DDS gives the other side up."""
    shot = plant.announce()
    plant.send(shot, "color")
    hosts.plug(host, False)
    mender = threading.Timer(seconds, hosts.plug, (host, True))  # the camera may block until then
    mender.start()
    plant.send(shot, "depth_m")
    plant.wait(1)
    plant.feed(buffer=100)
    plant.until(lambda: not mender.is_alive())
    plant.run_out()


NETWORK_FAULTS = {
    "lose_packets": lose_packets,
    **{f"cut_{host}_{s}_s": partial(cut, host=host, seconds=s) for host in hosts.HOSTS for s in (3, 25)},
}
FAULTS = {
    **{f"kill_{name}": lambda p, n=name: kill_in_mid_board(p, n) for name in ("inspector", "cell", "robot", "camera")},
    "kill_all": lambda plant: kill_in_mid_board(plant, "inspector", "cell", "robot", "camera"),
    "reorder": partial(delay, reorder=True),
    **{
        fault.__name__: fault
        for fault in (drop, double, delay, stall_robot, flood, step_clock, fill_disk, corrupt_model, corrupt_recipe)
    },
}
