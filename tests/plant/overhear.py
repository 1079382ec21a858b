"""Print how many publishers of `result` a second host finds, when it names the line's host as its peer."""

import os
import subprocess
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import hosts

hosts.enclose()
hosts.build()
os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET", XDG_DATA_HOME=os.environ["TMPDIR"])
lines = [
    subprocess.Popen(
        [
            *hosts.on(host),
            sys.executable,
            "-m",
            "pcb_inspection",
            "line",
            "--camera=external",
            "--nodes=inspector",
            *more,
        ],
        stderr=subprocess.PIPE,
    )
    for host, more in (("camera", ["--namespace=default"]), ("inspector", ["--namespace=network", "--network"]))
]
for line in lines:
    next(text for text in line.stderr if b"Ready for boards" in text)

import rclpy  # noqa: E402

os.environ["ROS_STATIC_PEERS"] = ";".join(hosts.HOSTS.values())
rclpy.init()
node = rclpy.create_node("listener")
due_s = time.monotonic() + 30
while not node.count_publishers("/network/result") and time.monotonic() < due_s:
    time.sleep(0.1)
time.sleep(2)
for name in ("default", "network"):
    print(f"{name}:", node.count_publishers(f"/{name}/result"))
