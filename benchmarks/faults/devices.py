"""The camera and the robot, each a process that can be killed: `devices.py camera|robot FOLDER --ros-args ...`."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
from sensor_msgs.msg import Image

from pcb_inspection.cameras.board import SIMULATED_FRAME_ID
from pcb_inspection.ros.convert import header_at, image_message
from pcb_inspection.ros.dds import apply_dds_profile

sys.path.append(str(Path(__file__).parents[2] / "examples"))
from robot_server import Robot


def moves_in(folder):
    path = folder / "moves.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


class BlindRobot(Robot):
    """It takes whichever board lies first on the belt, whatever the goal says, as a real arm would."""

    def __init__(self, folder):
        super().__init__("robot_sim")
        self.folder, self.taken = folder, len(moves_in(folder))

    def pick(self, goal):
        self.goal = goal
        while (self.folder / "stalled").exists():
            time.sleep(0.02)
        time.sleep(0.015)

    def place(self, bin_name):
        self.taken += 1
        move = {"board": self.taken, "id": self.goal.id, "serial": self.goal.board_id, "bin": bin_name}
        with (self.folder / "moves.jsonl").open("a") as moves:
            moves.write(json.dumps(move) + "\n")
        time.sleep(0.015)


def camera(folder):
    """Each line of input orders one frame: its stream, the board in stock and the stamp."""
    stock = dict(np.load(folder / "stock.npz"))
    node = rclpy.create_node("camera")
    topics = {"color": "color/image", "depth_m": "depth/image"}
    publishers = {stream: node.create_publisher(Image, topic, 50) for stream, topic in topics.items()}
    while not all(publisher.get_subscription_count() for publisher in publishers.values()):
        time.sleep(0.02)
    print("ready", flush=True)
    for line in sys.stdin:
        stream, index, stamp_ns = line.split()
        publishers[stream].publish(
            image_message(stock[stream][int(index)], header_at(int(stamp_ns), SIMULATED_FRAME_ID))
        )
        print("sent", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "camera":
        apply_dds_profile(64)
    rclpy.init()
    if sys.argv[1] == "camera":
        camera(Path(sys.argv[2]))
    else:
        rclpy.spin(BlindRobot(Path(sys.argv[2])))
