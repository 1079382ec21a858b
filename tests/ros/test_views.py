from pcb_inspection_msgs.msg import CellState

from pcb_inspection.store.database import open_database
from pcb_inspection.store.records import Records

from ..views.boards import dirt_at, panel_recipe, views


def test_the_views_of_a_panel_give_one_result_and_one_move(start_line, connect, tmp_path):
    panel_recipe().save(tmp_path / "panel")
    line = start_line("--recipe", tmp_path / "panel", "--records", tmp_path / "records", "--set=view_timeout_s=4")
    client = connect(line.namespace)
    handled = client.listen(CellState, "cell/handled")
    good, bad = views(1), views(2, dirt_at(5 + 0.3j))
    for board_id, captures in (("good", good), ("short", good[:2]), ("bad", bad), ("last", good[:3])):
        for capture in captures:
            client.send(capture.color, capture.depth_m, board_id)
    results = client.next_results(4)
    assert [(r.board_id, r.reason) for r in results] == [
        ("good", ""),
        ("short", "view_missing"),
        ("bad", "defects"),
        ("last", "view_missing"),
    ]
    assert (results[2].units, results[2].defects[0].unit) == (["pass", "pass", "pass", "fail"], 4)
    assert all(part.measured and abs(part.offset_x_mm) < 0.1 for part in results[0].parts)
    client.until(lambda: len(handled) == 4)
    assert ([state.last_bin for state in handled], handled[-1].waiting) == (["pass", "review", "reject", "review"], 0)
    assert Records(open_database(tmp_path / "records")).evidence(results[2].id, 0)
