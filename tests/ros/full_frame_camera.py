"""Publishes FOLDER's frames as fast as it can and prints each result: NAMESPACE FOLDER reliable|best_effort COUNT."""

import sys

import numpy as np
import rclpy
from client import BEST_EFFORT, Client

namespace, folder, reliability, count = sys.argv[1:]
rclpy.init(args=[])
client = Client(namespace, "full_frame_camera")
frames = np.load(f"{folder}/frames.npz")
good, bad, depth_m = frames["good"], frames["bad"], frames["depth_m"]
for number in range(int(count)):
    client.send(
        bad if number % 2 else good, depth_m, str(number), qos=BEST_EFFORT if reliability != "reliable" else 100
    )
    if number:  # one frame stays in flight, as on a fast line
        client.until(lambda number=number: len(client.results) >= number)
client.send(board_id="end")
client.send(np.zeros((64, 64), np.uint8), depth_m[:64, :64], "after")
client.until(lambda: client.results and client.results[-1].board_id == "after")
for result in client.results[:-2]:
    print("result", result.board_id, result.verdict)
client.close()
rclpy.shutdown()
