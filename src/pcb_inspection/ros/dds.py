"""Set Fast DDS up for large frames. Jazzy has its version 2, and later releases version 3, which renames things."""

import atexit
import fcntl
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from .topology import CONFIG

SHARED_MEMORY = Path("/dev/shm")
_LAST_RCLPY_ON_VERSION_2 = 7
# LOCALHOST only stops a node from looking further. It would still answer any host that names this one as its peer.
_THIS_HOST_ONLY = """<builtin><discovery_config>
<ignoreParticipantFlags>FILTER_DIFFERENT_HOST</ignoreParticipantFlags>
</discovery_config></builtin>"""


def profile() -> tuple[str, Path]:
    """The environment variable that names a profile, and ours, for the ROS 2 that is installed."""
    if int(version("rclpy").partition(".")[0]) <= _LAST_RCLPY_ON_VERSION_2:
        return "FASTRTPS_DEFAULT_PROFILES_FILE", CONFIG / "fastdds.xml"
    return "FASTDDS_DEFAULT_PROFILES_FILE", CONFIG / "fastdds3.xml"


def segments() -> Iterator[Path]:
    """The shared memory of each process that uses either version."""
    return (path for path in SHARED_MEMORY.iterdir() if re.fullmatch("fast(rtps|dds)_[0-9a-f]{16}", path.name))


def apply_dds_profile(segment_mb: int = 256) -> None:
    """Use the profile for large frames, unless the user chose otherwise. Call before rclpy.init."""
    variable, path = profile()
    if os.environ.keys() & {variable, "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS"}:
        return
    _remove_abandoned_segments()
    if segment_mb > 1 and shutil.disk_usage(SHARED_MEMORY).free < 2 * segment_mb << 20:
        print("/dev/shm is too small for large frames, so they will be slow. In Docker: --shm-size=1g", file=sys.stderr)
        segment_mb = 1
    text = re.sub(r"(?<=<segment_size>)\d+", str(segment_mb << 20), path.read_text())
    if os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST" and not os.environ.get("ROS_STATIC_PEERS"):
        text = text.replace("<rtps>", f"<rtps>{_THIS_HOST_ONLY}")
    with tempfile.NamedTemporaryFile("w", prefix="fastdds-", suffix=".xml", delete=False) as file:
        file.write(text)
    atexit.register(os.remove, file.name)
    os.environ[variable] = file.name


def _remove_abandoned_segments() -> None:
    """A node that is killed leaves its shared memory behind. One that lives holds the lock beside it."""
    for segment in segments():
        with suppress(OSError), (lock := Path(f"{segment}_el")).open() as file:
            if segment.stat().st_uid == os.geteuid():
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                segment.unlink()
                lock.unlink()
