"""Make freshly installed ROS 2 wheels usable in this virtual environment. Safe to run again."""

import re
import sys
import sysconfig
from pathlib import Path

PREFIX = Path(sys.prefix)
SITE_PACKAGES = Path(sysconfig.get_path("purelib"))


def drop_builder_paths() -> None:
    """The wheels name include folders of the machine that built them, and CMake refuses folders that do not exist."""
    for export in PREFIX.glob("share/*/cmake/*generator_pyExport.cmake"):
        export.write_text(re.sub(r'"/opt/python/cp3[^"]*"', '""', export.read_text()))


def shorten_start_up() -> None:
    """The wheels restart every Python to set the library path, after a search that takes 40 ms. Search once, here."""
    folders = ":".join(map(str, [PREFIX / "lib", *sorted(SITE_PACKAGES.glob("ros_*.libs"))]))
    (SITE_PACKAGES / "ros_wheels_bootstrapper.pth").unlink(missing_ok=True)
    # Named to run first, so that the other .pth files run only once.
    (SITE_PACKAGES / "0_ros_library_path.pth").write_text(
        f"import os, sys; ours = {folders!a}; given = os.environ.get('LD_LIBRARY_PATH', ''); ours in given or "
        "os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], "
        "{**os.environ, 'LD_LIBRARY_PATH': f'{given}:{ours}'.lstrip(':')})\n"
    )


if __name__ == "__main__":
    drop_builder_paths()
    shorten_start_up()
