"""The operator's page and the metrics, beside a running line."""

import json
import re
import shutil
import socket
from html import unescape
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from pcb_inspection_msgs.msg import CellState

from pcb_inspection.store.database import open_database
from pcb_inspection.store.records import Records

pytest.importorskip("prometheus_client")


def test_the_page_shows_a_held_cell_releases_it_and_puts_a_revision_on_the_line(start_line, connect, product, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        metrics_port = probe.getsockname()[1]
    recipe = shutil.copytree(product.folder, tmp_path / "recipe")
    options = ["--records", tmp_path / "records", "--review", "--review-port=0", "--metrics-port", metrics_port]
    options += ["--robot=sim", "--nodes=inspector,cell", "--set=cell.robot_timeout_s=1"]
    line = start_line("--recipe", recipe, *options)
    client = connect(line.namespace)
    site = client.until(lambda: re.search(r"page is at (\S+)/", line.output))[1]

    def get(url, body=None):
        headers = {"Origin": site, "Content-Type": "application/json"}
        request = Request(url if "//" in url else site + url, body and json.dumps(body).encode(), headers)
        with build_opener(ProxyHandler({})).open(request) as response:
            return response.read().decode()

    client.listen(CellState, "cell/handled")  # so the cell is up
    failed = client.inspect(*product.bad, board_id="SN1")
    page = client.until(
        lambda: "nothing serves handle_board.</strong>" in (text := get("/")) and "is gone" in text and text
    )
    assert "Look at the robot" in page
    reset = {
        "station": line.namespace,
        "board": "skip",
        "token": unescape(re.search(r'"token" value="(.*?)"', page)[1]),
    }
    assert "has changed" in get("/reset", reset | {"token": "older"})
    assert "the cell goes on" in get("/reset", reset)

    get(f"/review/{failed.id}/0", {"seen": 0, "decision": "false_call"})
    x1, y1, x2, y2 = Records(open_database(tmp_path / "records")).get(failed.id).defects[0].golden_box_xyxy
    region = {"kind": "ignore", "box_xyxy": [x1 - 25, y1 - 25, x2 + 25, y2 + 25]}
    job = json.loads(get(f"/improve/{failed.id}/0", region))["go"]
    client.until(lambda: "Save the revision" in get(job))
    assert "the line now runs" in get(f"{job}/accept", {"now": True})
    assert client.inspect(*product.bad, board_id="SN2").verdict == "pass"

    counted = 'pcb_inspection_boards_total{reason="",recipe="A",verdict="pass"} 1.0'
    client.until(lambda: counted in get(f"http://127.0.0.1:{metrics_port}/metrics"))
    assert line.ctrl_c() == 0
