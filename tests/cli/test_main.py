import subprocess
import sys

from pcb_inspection.cli import teach
from pcb_inspection.cli.main import COMMANDS

from .running import run


def test_help_loads_nothing_slow():
    script = f"""
import sys
from pcb_inspection.cli.main import main
for arguments in [[], *([name] for name in {COMMANDS})]:
    main([*arguments, "--help"], standalone_mode=False)
print(sorted({{"numpy", "cv2", "torch", "pydantic", "rclpy"}} & set(sys.modules)))
"""
    lines = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.splitlines()
    assert sum(line.startswith("Usage:") for line in lines) == 1 + len(COMMANDS)
    assert lines[-1] == "[]"


def test_a_crash_does_not_exit_like_a_failed_board(monkeypatch):
    monkeypatch.setattr(teach.command, "callback", lambda **_: 1 / 0)
    result = run("teach")
    assert result.exit_code == 3
    assert "ZeroDivisionError" in result.stderr
