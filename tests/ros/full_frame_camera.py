"""Publishes the frames of a folder and prints each result. Arguments: NAMESPACE FOLDER reliable|best_effort|lossy."""

import sys

import numpy as np
import rclpy
from client import BEST_EFFORT, Client
from sensor_msgs.msg import Image

COUNT = 6

namespace, folder, mode = sys.argv[1:]
qos = 100 if mode == "reliable" else BEST_EFFORT
frames = dict(np.load(f"{folder}/frames.npz"))
rclpy.init(args=[])
client = Client(namespace, "full_frame_camera")
for topic in ("color/image", "depth/image"):
    client.publisher(Image, topic, qos)


def send_small_frame():
    client.status()  # a pause, in which the transport empties
    header = client.send(np.zeros((64, 64), np.uint8), frames["depth_m"][:64, :64])
    client.until(lambda: client.results and client.results[-1].header == header)


send_small_frame()
for number in range(COUNT):
    color = frames["bad" if number % 2 else "good"]
    if mode == "lossy":
        client.send(color)
    else:
        client.send(color, frames["depth_m"], str(number))
        client.until(lambda number=number: len(client.results) > number)  # one board stays in flight
client.send(board_id=None if mode == "lossy" else "last")
send_small_frame()
for result in client.results[1:-1]:
    print("result", result.board_id, result.verdict)
client.close()
rclpy.shutdown()
