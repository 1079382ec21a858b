"""Runs that need a network, a disk or a clock of their own."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture(autouse=True)
def _namespaces():
    if not shutil.which("ip") or subprocess.run(["unshare", "--map-root-user", "--net", "true"]).returncode:
        pytest.skip("needs iproute2, and leave to make namespaces")


def output_of(*command):
    done = subprocess.run([sys.executable, *map(str, command)], capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_every_fault_once_sends_no_board_astray():
    pytest.importorskip("rclpy")
    output = output_of(BENCHMARKS / "faults", "--rounds", 1, "--every", 3)
    assert output.count("1 × ") == 15
    assert "'pass': " in output


def test_another_host_hears_the_line_only_once_it_is_opened():
    pytest.importorskip("rclpy")
    assert output_of(Path(__file__).with_name("overhear.py")).split() == ["default:", "0", "network:", "1"]


def test_a_cluster_gives_the_same_results_though_a_worker_is_lost():
    pytest.importorskip("ray")
    output = output_of(BENCHMARKS / "cluster.py", "--camera", "small", "--boards", 40, "--only-loss")
    assert "a worker killed: the same results" in output
