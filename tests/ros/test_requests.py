"""Services, the action, parameters and the lifecycle."""

import numpy as np
import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from pcb_inspection_msgs.action import InspectBoard
from pcb_inspection_msgs.srv import LoadRecipe, Teach
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from pcb_inspection import Capture, Recipe, teach
from pcb_inspection.files import write_capture


def change_state(client, label):
    return client.call(ChangeState, "inspector/change_state", transition=Transition(label=label)).success


def set_parameter(client, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return client.call(SetParameters, "inspector/set_parameters", parameters=parameters).results[0]


def test_changeover_by_service(client, product, other_product):
    assert client.inspect(*other_product.good).verdict != "pass"
    assert client.call(LoadRecipe, "load_recipe", recipe="Größe B").recipe_id == other_product.recipe.id
    refusal = client.call(LoadRecipe, "load_recipe", recipe="absent")
    assert not refusal.success
    assert "absent" in refusal.message
    assert client.inspect(*other_product.good).verdict == "pass"
    assert client.call(LoadRecipe, "load_recipe", recipe=str(product.folder)).success


def test_changeover_by_barcode(start_line, connect, recipes, product, other_product):
    teach([Capture(capture.color) for capture in product.taught]).save(recipes / "flat")
    settings = [r"--set=barcode_pattern=^(.+)-\d+$", "--set=depth_timeout_s=600"]
    client = connect(start_line("--recipes", recipes, *settings).namespace)
    boards = [("A-1", product.good), ("Größe B-2", other_product.good), ("A-3", product.bad)]
    boards += [(board_id, product.good) for board_id in ("C-4", f"../{recipes.name}/A-5", None, "A-7")]
    for board_id, frames in boards:
        client.send(*frames, board_id)
    assert [(result.recipe_name, result.reason) for result in client.next_results(7)] == [
        ("A", ""),
        ("Größe B", ""),
        ("A", "defects"),
        *[("", "not_ready")] * 3,
        ("A", ""),
    ]
    assert client.inspect(product.bad[0], None, "flat-8").verdict == "fail"  # without waiting for depth


def test_teaching_from_files(client, product, other_product, tmp_path):
    (tmp_path / "good").mkdir()
    for number, capture in enumerate(other_product.taught):
        write_capture(capture, tmp_path / "good" / f"{number}.png")
    request = {"recipe": str(tmp_path / "new"), "paths": [str(tmp_path / "good")], "mm_per_px": 0.04}
    reply = client.call(Teach, "teach", **request)
    assert reply.success, reply.message
    assert Recipe.load(tmp_path / "new").id == reply.recipe_id
    assert client.inspect(*other_product.good).verdict == "pass"
    assert "exists already" in client.call(Teach, "teach", **request).message
    client.call(LoadRecipe, "load_recipe", recipe="A")


def test_teaching_from_the_camera(client, other_product, tmp_path):
    teaching = client.start_call(Teach, "teach", recipe=str(tmp_path / "new"), boards=5)
    client.status(holds=lambda status: status.message == "teaching")
    assert "busy" in client.call(LoadRecipe, "load_recipe", recipe="A").message
    assert client.inspect(np.zeros((9, 9, 2), np.uint8), other_product.good[1]).reason == "bad_image"
    for capture in other_product.taught:
        assert client.inspect(capture.color, capture.depth_m).reason == "not_ready"
    assert client.finish(teaching).success
    assert Recipe.load(tmp_path / "new").boards == 5
    assert [client.inspect(*frames).verdict for frames in (other_product.good, other_product.bad)] == ["pass", "fail"]
    client.call(LoadRecipe, "load_recipe", recipe="A")


def test_teaching_that_cannot_work_says_why_and_keeps_the_recipe(client, tmp_path):
    for fields, cause in [
        ({}, "either paths"),
        ({"boards": 1, "kind": "populated"}, "populated"),
        ({"boards": 1, "mm_per_px": -1.0}, "mm_per_px"),
        ({"paths": [str(tmp_path / "absent")]}, "absent"),
        ({"boards": 2, "timeout_s": 0.1}, "0 of 2 boards"),
    ]:
        reply = client.call(Teach, "teach", recipe=str(tmp_path / "new"), **fields)
        assert not reply.success
        assert cause in reply.message
    assert not (tmp_path / "new").exists()


def test_the_action_triggers_the_camera_and_returns_that_boards_result(client, product):
    replies = iter([True, False])

    def capture(_, response):
        response.success = next(replies)
        if response.success:
            client.send(*product.bad)
        return response

    client.inspect(*product.good)
    client.node.create_service(Trigger, "capture", capture)
    client.status()
    action = ActionClient(client.node, InspectBoard, "inspect_board")
    client.until(action.server_is_ready)
    for board_id, reason in [("first", "defects"), ("second", "color_missing")]:
        handle = client.finish(action.send_goal_async(InspectBoard.Goal(board_id=board_id)))
        result = client.finish(handle.get_result_async()).result.result
        assert (result.board_id, result.reason) == (board_id, reason)
        assert client.next_results(1)[0].sequence == result.sequence
    action.destroy()


def test_parameters_have_descriptions_and_ranges_and_are_fixed_while_configured(client):
    (descriptor,) = client.call(DescribeParameters, "inspector/describe_parameters", names=["queue_size"]).descriptors
    assert "queue_full" in descriptor.description
    assert (descriptor.integer_range[0].from_value, descriptor.integer_range[0].to_value) == (1, 1000)
    assert "clean up first" in set_parameter(client, "queue_size", 9).reason


def test_the_lifecycle(start_line, connect, product, tmp_path):
    line = start_line(
        "--recipe", product.folder, "--set", "autostart=false", "--set", "min_score=7", "--set", "depth_timeout_s=600"
    )
    client = connect(line.namespace)
    assert not change_state(client, "configure")
    assert "min_score" in client.status(holds=lambda status: "cannot configure" in status.message).message
    assert "not configured" in client.call(LoadRecipe, "load_recipe", recipe="A").message
    assert set_parameter(client, "min_score", 0.5).successful
    for labels, reason in [(["configure"], "not_ready"), (["activate"], ""), (["deactivate"], "not_ready")]:
        assert all(change_state(client, label) for label in labels)
        assert client.inspect(*product.good).reason == reason

    client.send(product.good[0], None, "incomplete")
    client.status("color", lambda status: ("received", "4") in [(pair.key, pair.value) for pair in status.values])
    teaching = client.start_call(Teach, "teach", recipe=str(tmp_path / "new"), boards=3)
    client.status(holds=lambda status: status.message == "teaching")
    assert all(change_state(client, label) for label in ("cleanup", "configure", "activate"))
    assert "stopped" in client.finish(teaching).message
    assert client.next_results(1)[0].board_id == "incomplete"
    assert connect(line.namespace, "second").inspect(*product.good, "again").verdict == "pass"


@pytest.mark.parametrize(
    ("options", "causes"),
    [
        (["--set", "queue_sise=3", "--set", "pair_tolerance_s=-1"], ["queue_sise", "pair_tolerance_s"]),
        (["--recipe", "/no/such/recipe"], ["/no/such/recipe"]),
    ],
)
def test_a_wrong_parameter_ends_the_line_with_its_name(start_line, options, causes):
    line = start_line("--camera", "external", *options)
    assert line.wait() == 2
    assert all(cause in line.output for cause in causes)
    assert "Traceback" not in line.output
