"""Run one node until Ctrl-C or SIGTERM: `python -m pcb_inspection.ros.main NAME --ros-args ...`."""

import os
import signal
import sys
from functools import partial
from importlib import import_module

from ..errors import InputError
from .dds import apply_dds_profile
from .topology import NAMESPACE

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# A segment holds what its process sends, and is resident in full. The inspector sends pictures, not frames.
_SEGMENT_MB = {"camera": 256, "inspector": 40}


def run(name: str) -> int:
    """The exit code: 0 when stopped or finished, 2 for a wrong parameter, recipe or path."""
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)
    try:
        _spin(name)
    except KeyboardInterrupt:
        pass
    except InputError as error:
        print(f"Error in {name}: {error}", file=sys.stderr)
        return 2
    return 0


def _interrupt(*_: object) -> None:
    _ignore_stop_signals()
    raise KeyboardInterrupt


def _ignore_stop_signals() -> None:
    """Ctrl-C comes from the terminal and again from the launcher. The second must not break into the clean-up."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _spin(name: str) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    apply_dds_profile(_SEGMENT_MB.get(name, 1))
    # rclpy's own handlers would shut the context down before the last results are published.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = None
    try:
        node = import_module(f"{__package__}.{name}_node").create(NAMESPACE)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        # From here a signal only asks. An exception would break into a callback, or into rclpy's C code, which crashes.
        stop_requests: list[int] = []
        for number in _STOP_SIGNALS:
            signal.signal(number, lambda number, _: stop_requests.append(number))
        while not stop_requests:
            executor.spin_once(timeout_sec=0.2)  # Python handles signals only between waits
    finally:
        _ignore_stop_signals()
        if node:
            node.destroy_node()
        rclpy.shutdown()


inspector = partial(run, "inspector")
camera = partial(run, "camera")
cell = partial(run, "cell")
robot_sim = partial(run, "robot_sim")
console = partial(run, "console")

if __name__ == "__main__":
    sys.exit(run(sys.argv[1]))
