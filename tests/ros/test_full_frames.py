"""5312×4608 colour with 1280×720 depth, from an independent client in a process of its own."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

from pcb_inspection import teach
from pcb_inspection.ros.dds import profile
from pcb_inspection.simulation import CAMERAS, Simulator

from .client import Process


@pytest.fixture(scope="module")
def full_size(tmp_path_factory):
    folder = tmp_path_factory.mktemp("full_size")
    simulator = Simulator(7, CAMERAS["paper"])
    good = simulator.board(1).capture
    teach([good], "assembled", simulator.mm_per_px).save(folder / "recipe")
    bad = good.color.copy()
    bad[2000:2060, 2500:2560] = (255, 0, 255)
    np.savez(folder / "frames.npz", good=good.color, bad=bad, depth_m=good.depth_m)
    return folder


VARIABLE, PROFILE = profile()
INSPECTED = [(str(number), "fail" if number % 2 else "pass") for number in range(6)]


@pytest.mark.parametrize(
    ("mode", "environment", "expected"),
    [
        ("reliable", {}, INSPECTED),
        ("best_effort", {VARIABLE: str(PROFILE)}, INSPECTED),
        ("lossy", {}, [("", "error")] * 6),
    ],
    ids=["reliable with the default settings", "best effort with the profile", "best effort that loses them"],
)
def test_each_full_frame_gets_exactly_one_result(full_size, start_line, tmp_path, mode, environment, expected):
    line = start_line("--recipe", full_size / "recipe", "--device=cpu", "--set", "depth_timeout_s=20")
    command = [sys.executable, Path(__file__).with_name("full_frame_camera.py"), line.namespace, full_size, mode]
    camera = Process(command, tmp_path / "log", **environment)
    assert camera.wait() == 0, camera.output
    assert re.findall(r"^result (\S*) (\w+)", camera.output, re.MULTILINE) == expected

    inspector = line.process_of("inspector")
    peak_kb = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{inspector.pid}/status").read_text())[1])
    assert peak_kb * 1024 < 1.5e9
    assert not any(name in Path(f"/proc/{inspector.pid}/maps").read_text() for name in ("cv_bridge", "libtorch"))
    assert line.ctrl_c() == 0
