import shutil
import threading
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from werkzeug.serving import make_server

from pcb_inspection.cameras.board import Trigger
from pcb_inspection.cell.recorder import Recorder, RecorderSettings
from pcb_inspection.geometry import map_points
from pcb_inspection.review.server import create_app

from ..cell.inspecting import inspected

HOSTILE = '=1+1,"<img src=x onerror=alert(1)>/../µ'


def dotted(board, bgr=(40, 220, 240)):
    """With an ink dot at one place on the board."""
    color = board.capture.color.copy()
    x, y = map_points(board.image_from_board, np.array([0.0, 10.0])).round().astype(int).tolist()
    return replace(board.capture, color=cv2.circle(color, (x, y), 9, bgr, -1, cv2.LINE_AA))


@pytest.fixture(scope="package")
def boards(sim, recipe_folder):
    captures = {f"GOOD-{n}": sim.board(n).capture for n in range(1, 5)}
    captures |= {
        "DOT-1": dotted(sim.board(5)),
        "DOT-2": dotted(sim.board(6)),
        "STAIN": dotted(sim.board(7), (200, 30, 220)),
        "AWAY": sim.board(8, offset_mm=(9, 0)).capture,
        HOSTILE: sim.board(2, ["component_missing", "solder_bridging"]).capture,
    }
    return dict(zip(captures, inspected(recipe_folder, *captures.values()), strict=True))


@pytest.fixture
def shift(boards, recipe_folder, tmp_path):
    """The records of those boards, with a recipe that may be changed."""
    folder = shutil.copytree(recipe_folder, tmp_path / "recipes" / "small")
    recipe, ids = replace(boards["AWAY"].recipe, folder=folder), {}
    for serial, board in boards.items():
        recorder = Recorder(RecorderSettings(records=str(tmp_path / "records")), "line")
        named = replace(board.board, trigger=Trigger(serial, 0, 0))
        ids[serial] = recorder.record(replace(board, board=named, recipe=recipe), 1).id
        recorder.close()
    return SimpleNamespace(folder=tmp_path / "records", ids=ids, recipe=folder, records=recorder.records)


@pytest.fixture
def serve():
    servers = []

    def start(app):
        servers.append(make_server("127.0.0.1", 0, app, threaded=True))
        threading.Thread(target=servers[-1].serve_forever, args=(0.02,)).start()
        return f"http://127.0.0.1:{servers[-1].port}"

    yield start
    for server in servers:
        server.shutdown()


@pytest.fixture
def site(shift, serve):
    return serve(create_app(shift.folder))


@pytest.fixture(scope="package")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium: sudo apt install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def new_page(browser):
    """Afterwards no script may have failed, and no text have become one."""
    contexts, faults = [], []

    def start():
        contexts.append(browser.new_context(viewport={"width": 1400, "height": 900}))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return page

    yield start
    for context in contexts:
        context.close()
    assert faults == []
