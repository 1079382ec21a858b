"""The cell in another process, between an inspector and a robot that the test plays."""

import sys
from pathlib import Path

import pytest
import rclpy
from pcb_inspection_msgs.action import HandleBoard
from pcb_inspection_msgs.msg import CellState, Defect, InspectionResult
from pcb_inspection_msgs.srv import ResetCell
from rclpy.action import ActionServer, GoalResponse

from pcb_inspection.ros.qos import LATCHED

from .client import Client, Process, new_namespace

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "examples" / "robot_server.py"


class Robot(Client):
    """`answers` holds what it does with the next goals: refuse or abort. After those it succeeds."""

    def __init__(self, namespace, name):
        self.answers, self.goals = [], []
        self.inspector = rclpy.create_node("inspector", namespace=namespace)
        self.verdicts = self.inspector.create_publisher(InspectionResult, "result", 100)
        super().__init__(namespace, name or "client")
        self.server = name and ActionServer(
            self.node, HandleBoard, "handle_board", self._move, goal_callback=self._accept
        )
        self.states = self.listen(CellState, "cell/state", LATCHED)
        self.until(lambda: self.verdicts.get_subscription_count() == 2)

    def close(self):
        if self.server:
            self.server.destroy()
        self.inspector.destroy_node()
        super().close()

    def judge(self, *verdicts, **fields):
        for number, verdict in enumerate(verdicts, start=1):
            self.verdicts.publish(InspectionResult(board_id=str(number), sequence=number, verdict=verdict, **fields))

    def state(self, **fields):
        return self.until(lambda: self.states and all(getattr(self.states[-1], k) == v for k, v in fields.items()))

    def reset(self, board=""):
        return self.call(ResetCell, "cell/reset", board=board).success

    def _accept(self, goal):
        self.goals.append((goal.board_id, goal.bin))
        refuse = self.answers[:1] == ["refuse"] and self.answers.pop(0)
        return GoalResponse.REJECT if refuse else GoalResponse.ACCEPT

    def _move(self, handle):
        (handle.abort if self.answers and self.answers.pop(0) else handle.succeed)()
        return HandleBoard.Result(message="no vacuum")


@pytest.fixture
def start_cell(tmp_path):
    cells, robots = [], []

    def start(server_name, *settings):
        namespace = new_namespace()
        ros = ["--ros-args", "-r", f"__ns:=/{namespace}", *(part for each in settings for part in ("-p", each))]
        cell = Process([sys.executable, "-m", "pcb_inspection.ros.main", "cell", *ros], tmp_path / "log")
        cells.append(cell)
        robots.append(Robot(namespace, server_name))
        return robots[-1]

    yield start
    for robot in robots:
        robot.close()
    assert [cell.ctrl_c() for cell in cells] == [0]


def test_boards_go_to_their_bins_in_order_and_a_failed_move_holds_the_rest(start_cell):
    robot = start_cell("robot_sim", "robot:=sim", "error_bin:=bench")
    assert not robot.reset("retry")
    robot.answers = ["refuse", "abort"]
    robot.judge("pass", "fail", "error", "nonsense")
    robot.state(state="holding", board_id="1", waiting=4, message="the robot refused the goal")
    assert not robot.reset()
    assert robot.reset("retry")
    robot.state(state="holding", waiting=4, message="the robot did not complete the move: no vacuum")
    assert robot.goals == [("1", "pass")] * 2
    assert robot.reset("skip")
    robot.state(state="idle", handled=3, last_sequence=4)
    assert robot.goals[2:] == [("2", "reject"), ("3", "bench"), ("4", "bench")]


@pytest.mark.parametrize(
    ("setting", "result", "state"),
    [
        ("none", {"calibration_id": "c"}, {"handled": 1}),
        ("sim", {"calibration_id": "c"}, {"state": "holding"}),
        ("external", {}, {"state": "holding"}),
        ("external", {"calibration_id": "c", "simulated": True}, {"state": "holding"}),
    ],
)
def test_a_real_robot_is_not_commanded_unasked_uncalibrated_or_for_a_simulated_board(
    start_cell, setting, result, state
):
    robot = start_cell("real_arm", f"robot:={setting}")
    robot.judge("fail", **result)
    robot.state(**state)
    assert robot.goals == []


def test_the_example_server_moves_boards_and_a_repeated_defect_raises_an_alarm(start_cell, tmp_path):
    line = start_cell(None, "robot:=external")
    server = Process([sys.executable, EXAMPLE, "--ros-args", "-r", f"__ns:=/{line.namespace}"], tmp_path / "robot")
    try:
        defects = [Defect(label="dirt", golden_box_xyxy=[0.0, 0.0, 8.0, 8.0])]
        line.judge("fail", "fail", "fail", calibration_id="c", has_pick_pose=True, defects=defects)
        line.state(state="idle", handled=3, last_bin="reject")
    finally:
        server.ctrl_c()
    assert server.output.count("placing in reject") == 3
    assert "3 boards have dirt at (4, 4)" in line.states[-1].alarms[0]
    assert line.reset()
    line.state(alarms=[])
