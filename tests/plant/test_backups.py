import shutil
import threading

from pcb_inspection import Recipe
from pcb_inspection.cell.recorder import Recorder, RecorderSettings
from pcb_inspection.store.captures import read_kept
from pcb_inspection.store.database import open_database
from pcb_inspection.store.records import Records

from ..cell.inspecting import inspected
from ..cli.running import run


def test_a_backup_of_a_running_station_brings_back_its_records_and_recipe(sim, recipe_folder, tmp_path):
    station = tmp_path / "station"
    (board,) = inspected(shutil.copytree(recipe_folder, station / "psu"), sim.board(2, ["component_missing"]).capture)
    recorder = Recorder(RecorderSettings(records=str(station / "records")), "line")
    first = recorder.record(board, 1)
    recorder.close()
    recorder = Recorder(RecorderSettings(records=str(station / "records"), keep_captures="none"), "line")
    line = threading.Thread(target=lambda: [recorder.record(board, 1) for _ in range(60)])
    line.start()
    assert run("backup", tmp_path / "backup", "--records", station / "records", "--captures").exit_code == 0
    line.join()
    written = recorder.records.where(newest=False)
    recorder.close()
    assert "in use" in run("restore", tmp_path / "backup", "--records", station / "records").stderr

    shutil.rmtree(station)
    assert run("restore", tmp_path / "backup", "--records", station / "records").exit_code == 0
    records = Records(open_database(station / "records"))
    restored = records.where(newest=False)
    assert restored == written[: len(restored)] != []
    assert all(records.evidence(record.id, 0) for record in restored)
    assert Recipe.load(records.recipe(id=first.recipe_id).folder).id == first.recipe_id
    assert read_kept(station / "records", "line", first.id)

    (tmp_path / "backup" / "records.db").write_bytes((tmp_path / "backup" / "records.db").read_bytes()[:9000])
    assert "not a sound backup" in run("restore", tmp_path / "backup", "--records", tmp_path / "other").stderr
