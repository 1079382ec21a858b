from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pcb_inspection.cameras.board import Trigger
from pcb_inspection.cell.recorder import Recorder, RecorderSettings
from pcb_inspection.review.server import create_app
from pcb_inspection.store import tables
from pcb_inspection.store.database import open_for_reading
from pcb_inspection.store.records import Records

from ..cell.inspecting import inspected
from ..cli.running import run
from .conftest import until

pytestmark = pytest.mark.slow


def test_stations_lose_and_double_nothing_when_the_server_is_killed(postgres, sim, recipe_folder, tmp_path):
    boards = inspected(recipe_folder, sim.board(1).capture, sim.board(2, ["component_missing"]).capture)

    def start(name):
        settings = RecorderSettings(records=str(tmp_path / name), database=postgres.url, keep_captures="none")
        return Recorder(settings, name)

    def judge(count):
        for _ in range(count):
            for name, recorder in stations.items():
                board = boards[len(written[name]) % 2]
                named = replace(board.board, trigger=Trigger(f"{name}\0{len(written[name])}", 0, 0))
                written[name].append(recorder.record(replace(board, board=named), 1))

    stations = {name: start(name) for name in ("east", "west")}
    written = {name: [] for name in stations}
    shared = Records(open_for_reading(tmp_path, postgres.url))
    judge(60)
    until(lambda: shared.latest(1))
    postgres.kill()  # while they are copying
    judge(10)
    until(lambda: all(recorder.forwarder.fault for recorder in stations.values()))
    stations["west"].close()
    stations["west"] = start("west")
    judge(10)
    postgres.start()
    until(lambda: len(shared.where()) >= 160 and not any(r.forwarder.fault for r in stations.values()))

    for name, recorder in stations.items():
        assert [record.verdict for record in written[name]] == ["pass", "fail"] * 40
        assert shared.latest(99, station=name) == recorder.records.latest(99)
        assert shared.all_evidence(written[name][-1].id) == recorder.records.all_evidence(written[name][-1].id) != []
        recorder.close()
    with shared.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []

    page = create_app(tmp_path / "office", postgres.url).test_client()
    decision = {"json": {"seen": 0, "decision": "false_call"}, "headers": {"Origin": "http://localhost"}}
    assert [page.post(f"/review/{written['east'][1].id}/0", **decision).status_code for _ in range(2)] == [200, 409]
    assert "<strong>160</strong>" in page.get("/trends").text
    assert all(name in page.get(url).text for name in stations for url in ("/", "/review", "/boards.csv"))
    assert page.get("/search?serial=west").text.count("<tr>") == 50
    assert "east" in page.get("/improve").text
    postgres.kill()
    assert page.get("/trends").status_code == 503
    postgres.start()


def test_a_wrong_url_is_refused_without_its_password(tmp_path):
    result = run("report", "--database", "mysql://line:secret@127.0.0.1/x", "-o", tmp_path / "a.html")
    assert (result.exit_code, "postgresql://" in result.stderr, "secret" in result.stderr) == (2, True, False)
