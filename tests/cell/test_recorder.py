import cv2
import numpy as np
import pytest
import sqlalchemy as sql

from pcb_inspection import Recipe
from pcb_inspection.cell.recorder import Recorder, RecorderSettings
from pcb_inspection.store.captures import kept_ids, read_kept
from pcb_inspection.store.database import open_database
from pcb_inspection.store.records import Records

from .inspecting import inspected

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def boards(sim, recipe_folder):
    return inspected(recipe_folder, sim.board(1).capture, sim.board(2, ["component_missing"]).capture)


def record_all(folder, boards, **settings):
    """With a recorder for each, as if the inspector were restarted."""
    records = []
    for board in boards:
        recorder = Recorder(RecorderSettings(records=str(folder), **settings), "/line")
        records.append(recorder.record(board, 1))
        recorder.close()
    return records


def test_a_record_holds_what_judged_the_board_and_its_own_pixels(boards, recipe, recipe_folder, tmp_path):
    good, bad = record_all(tmp_path, boards, keep_captures="not_passed")
    records = Records(open_database(tmp_path))
    stored = records.get(bad.id)
    assert stored.model_dump(exclude={"timings_ms"}) == bad.model_dump(exclude={"timings_ms"})
    assert (stored.station, stored.previous_id, stored.verdict) == ("line", good.id, "fail")
    assert Recipe.load(recipe_folder, stored.recipe_id).id == recipe.id
    assert stored.model_id.startswith("assembled-")
    evidence = records.evidence(bad.id, 0)
    left, top, right, bottom = map(round, evidence.box_xyxy)
    crop = cv2.imdecode(np.frombuffer(evidence.color_png, np.uint8), cv2.IMREAD_COLOR)
    assert np.array_equal(crop, boards[1].capture.color[top:bottom, left:right])
    assert read_kept(tmp_path, "line", good.id) is None
    (kept,) = read_kept(tmp_path, "line", bad.id)
    assert np.array_equal(kept.color, boards[1].capture.color)
    assert np.allclose(kept.depth_m, boards[1].capture.depth_m, equal_nan=True, atol=1e-7)


def test_the_oldest_captures_make_room_and_their_records_stay(boards, tmp_path):
    one_gb = (boards[0].capture.color.nbytes + boards[0].capture.depth_m.nbytes) / 1e9
    written = record_all(tmp_path, [boards[1]] * 4, captures_gb=2.5 * one_gb)
    assert [read_kept(tmp_path, "line", record.id) is not None for record in written] == [False, False, True, True]
    records = Records(open_database(tmp_path))
    assert all(records.get(record.id) and records.evidence(record.id, 0) for record in written)


def test_of_good_boards_only_the_last_dozen_samples_stay(boards, tmp_path):
    written = record_all(tmp_path, [boards[1], *[boards[0]] * 14])
    assert kept_ids(tmp_path) == [record.id for record in written[:1] + written[3:]]


def test_a_board_whose_record_cannot_be_written_does_not_pass_and_is_recorded_later(boards, tmp_path):
    recorder, engine = Recorder(RecorderSettings(records=str(tmp_path)), "line"), open_database(tmp_path)
    with engine.begin() as connection:
        connection.execute(sql.text("CREATE TRIGGER t BEFORE INSERT ON boards BEGIN SELECT RAISE(FAIL, 'full'); END"))
    written = [recorder.record(board, 1) for board in boards]
    assert [(r.verdict, r.reason) for r in written] == [("error", "not_recorded"), ("fail", "defects")]
    assert recorder.after(written[0].id)[0].id == written[1].id
    with engine.begin() as connection:
        connection.execute(sql.text("DROP TRIGGER t"))
    written.append(recorder.record(boards[0], 1))
    assert [(r.id, r.verdict) for r in Records(engine).where(newest=False)] == [(r.id, r.verdict) for r in written]
    assert written[2].verdict == "pass"
