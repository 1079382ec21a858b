"""Run one node until Ctrl-C or SIGTERM: `python -m pcb_inspection.ros.main NAME --ros-args ...`."""

import atexit
import fcntl
import os
import re
import shutil
import signal
import sys
import tempfile
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from ..errors import InputError
from .topology import CONFIG, NAMESPACE

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
# A segment holds what its process sends, and is resident in full. The inspector sends pictures, not frames.
_SEGMENT_MB = {"camera": 256, "inspector": 40}
# LOCALHOST only stops a node from looking further. It would still answer any host that names this one as its peer.
_THIS_HOST_ONLY = """<builtin><discovery_config>
<ignoreParticipantFlags>FILTER_DIFFERENT_HOST</ignoreParticipantFlags>
</discovery_config></builtin>"""


def apply_dds_profile(segment_mb: int = 256) -> None:
    """Use the profile for large frames, unless the user chose otherwise. Call before rclpy.init."""
    if _PROFILE_VARIABLE in os.environ or "FASTDDS_BUILTIN_TRANSPORTS" in os.environ:
        return
    _remove_abandoned_segments()
    if segment_mb > 1 and shutil.disk_usage("/dev/shm").free < 2 * segment_mb << 20:
        print("/dev/shm is too small for large frames, so they will be slow. In Docker: --shm-size=1g", file=sys.stderr)
        segment_mb = 1
    profile = re.sub(r"(?<=<segment_size>)\d+", str(segment_mb << 20), (CONFIG / "fastdds.xml").read_text())
    if os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST" and not os.environ.get("ROS_STATIC_PEERS"):
        profile = profile.replace("<rtps>", f"<rtps>{_THIS_HOST_ONLY}")
    with tempfile.NamedTemporaryFile("w", prefix="fastdds-", suffix=".xml", delete=False) as file:
        file.write(profile)
    atexit.register(os.remove, file.name)
    os.environ[_PROFILE_VARIABLE] = file.name


def _remove_abandoned_segments() -> None:
    """A node that is killed leaves its shared memory behind. One that lives holds the lock beside it."""
    for segment in Path("/dev/shm").glob("fastrtps_" + "[0-9a-f]" * 16):
        with suppress(OSError), (lock := Path(f"{segment}_el")).open() as file:
            if segment.stat().st_uid == os.geteuid():
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                segment.unlink()
                lock.unlink()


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
        while True:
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
