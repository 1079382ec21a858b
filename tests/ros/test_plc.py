"""The whole line, with Debian's mbpoll as the PLC."""

import re
import shutil
import socket
import subprocess

import pytest
from sensor_msgs.msg import Image

pytestmark = pytest.mark.skipif(not shutil.which("mbpoll"), reason="needs mbpoll: sudo apt install mbpoll")


class Plc:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def poll(self, register, *options):
        command = ["mbpoll", "-0", "-1", "-p", self.port, "-r", register, *options]
        return subprocess.run(list(map(str, command)), capture_output=True, text=True)

    def write(self, register, *values):
        return self.poll(register, "127.0.0.1", *values).returncode == 0

    def read(self):
        found = re.findall(r"\[(\d+)\]:\s+(\d+)", self.poll(100, "-c", 13, "127.0.0.1").stdout)
        return {int(register): int(value) for register, value in found}


def test_a_plc_triggers_boards_and_reads_their_verdicts(start_line, connect, product, other_product, recipes):
    plc = Plc()
    settings = ("cell.plc_heartbeat_s=0", "cell.plc_recipes=[A, Größe B]", "color_timeout_s=4")
    line = start_line("--recipes", recipes, "--recipe", "A", "--plc-port", plc.port, *(f"--set={s}" for s in settings))
    client = connect(line.namespace)

    def cycle(trigger_id, recipe, frames=None):
        client.until(lambda: plc.read().get(100))
        assert plc.write(0, 1, trigger_id, recipe, 0)
        if frames:
            client.status(holds=lambda _: plc.read()[107] == recipe)
            client.status()
            client.send(*frames)
        out = client.until(lambda: (out := plc.read())[102] and out)
        assert (out[100], out[101], out[104]) == (0, 0, trigger_id)
        assert plc.write(0, 0, 0, 0, 1)
        assert (plc.read()[102], plc.read()[103]) == (0, 0)
        return out[103], out[105], out[106]

    for topic in ("color/image", "depth/image"):
        client.publisher(Image, topic)
    assert cycle(11, 1, product.good) == (1, 0, 0)
    assert cycle(12, 1, product.bad) == (2, 0, 1)
    assert cycle(13, 2, other_product.good) == (1, 0, 0)
    assert cycle(14, 9) == (3, 51, 0)
    assert cycle(15, 0) == (3, 40, 0)
    assert not plc.write(103, 1)
    listening = [c.laddr.ip for child in line.children for c in child.net_connections("tcp") if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
