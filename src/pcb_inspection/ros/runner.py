"""Start the line's nodes as processes and stop them together, where ROS's launch system is not installed."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from ..errors import InputError
from .topology import Line

_GRACE_S = 10.0
_PR_SET_PDEATHSIG = 1


def run_line(line: Line) -> int:
    """Run until Ctrl-C, SIGTERM or the end of any node, whose exit code is then returned."""
    commands = {name: [sys.executable, "-m", f"{__package__}.main", name, *ros] for name, ros in line.nodes.items()}
    _check_installed(line)
    environment = os.environ | line.environment
    # `make setup` installs the interfaces beside this Python, where a sourced ROS does not look.
    libraries = [environment.get("LD_LIBRARY_PATH", ""), str(Path(sys.prefix, "lib"))]
    environment["LD_LIBRARY_PATH"] = ":".join(filter(None, libraries))

    stop_requests: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: stop_requests.append(number))
    nodes = {name: _start(command, environment) for name, command in commands.items()}
    viewers = [_start(["rviz2", *line.rviz], environment)] if line.rviz else []
    if line.page:  # its end does not end the line
        viewers.append(_start([sys.executable, "-m", __package__.partition(".")[0], *line.page], environment))
    while not stop_requests and all(process.poll() is None for process in nodes.values()):
        time.sleep(0.05)
    ended = {name: code for name, process in nodes.items() if (code := process.poll())}
    _stop([*nodes.values(), *viewers])
    for name, code in ended.items():
        if code < 0:
            print(f"The {name} node was ended by {signal.Signals(-code).name}.", file=sys.stderr)
    return max((code if code > 0 else 1 for code in ended.values()), default=0)


def _check_installed(line: Line) -> None:
    for module in ("rclpy", "pcb_inspection_msgs"):
        if not find_spec(module):
            raise InputError(
                f"the line needs ROS 2, and this Python has no {module}. Run `make setup` in a checkout and use "
                ".venv/bin/pcb-inspect, or source a workspace that was built with colcon"
            )
    if line.rviz and not shutil.which("rviz2"):
        raise InputError("rviz2 is not installed: sudo apt install ros-$ROS_DISTRO-rviz2, and source ROS 2")


def _start(command: list[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
    """In a session of its own, so that only this process signals it; and it ends even if this one is killed."""
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(
        command, env=environment, start_new_session=True, preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    )


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline_s = time.monotonic() + _GRACE_S
    for process in processes:
        try:
            process.wait(max(0, deadline_s - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
