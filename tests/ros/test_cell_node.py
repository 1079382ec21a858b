"""The cell in another process, between an inspector and a robot that the test plays."""

import sys

import pytest
import rclpy
from pcb_inspection_msgs.action import HandleBoard
from pcb_inspection_msgs.msg import CellState, InspectionResult
from rclpy.action import ActionServer, GoalResponse
from std_srvs.srv import Trigger

from pcb_inspection.ros.qos import LATCHED

from .client import Client, Process, new_namespace


class Robot(Client):
    """`answers` holds what it does with the next goals: refuse or abort. After those it succeeds."""

    def __init__(self, namespace, name):
        self.answers, self.goals = [], []
        self.inspector = rclpy.create_node("inspector", namespace=namespace)
        self.verdicts = self.inspector.create_publisher(InspectionResult, "result", 100)
        super().__init__(namespace, name)
        self.server = ActionServer(self.node, HandleBoard, "handle_board", self._move, goal_callback=self._accept)
        self.states = self.listen(CellState, "cell/state", LATCHED)
        self.until(lambda: self.verdicts.get_subscription_count() == 2)

    def close(self):
        self.server.destroy()
        self.inspector.destroy_node()
        super().close()

    def judge(self, *verdicts):
        for number, verdict in enumerate(verdicts, start=1):
            self.verdicts.publish(InspectionResult(board_id=str(number), sequence=number, verdict=verdict))

    def state(self, **fields):
        return self.until(lambda: self.states and all(getattr(self.states[-1], k) == v for k, v in fields.items()))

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

    def start(robot, server_name):
        namespace = new_namespace()
        ros = ["--ros-args", "-r", f"__ns:=/{namespace}", "-p", f"robot:={robot}"]
        cell = Process([sys.executable, "-m", "pcb_inspection.ros.main", "cell", *ros], tmp_path / "log")
        cells.append(cell)
        robots.append(Robot(namespace, server_name))
        return robots[-1]

    yield start
    for robot in robots:
        robot.close()
    assert [cell.ctrl_c() for cell in cells] == [0]


def test_boards_go_to_their_bins_in_order_and_a_failed_move_holds_the_rest(start_cell):
    robot = start_cell("sim", "robot_sim")
    assert not robot.call(Trigger, "cell/resume").success
    robot.answers = ["refuse", "abort"]
    robot.judge("pass", "fail", "error", "nonsense")
    robot.state(state="holding", board_id="1", waiting=4, message="the robot refused the goal")
    assert robot.call(Trigger, "cell/resume").success
    robot.state(state="holding", waiting=4, message="the robot did not complete the move: no vacuum")
    assert robot.goals == [("1", "pass")] * 2
    robot.call(Trigger, "cell/resume")
    robot.state(state="idle", handled=4, last_sequence=4)
    assert robot.goals[2:] == [("1", "pass"), ("2", "reject"), ("3", "review"), ("4", "review")]


@pytest.mark.parametrize(("setting", "state"), [("none", {"handled": 1}), ("sim", {"state": "holding"})])
def test_a_real_robot_is_never_commanded(start_cell, setting, state):
    robot = start_cell(setting, "real_arm")
    robot.judge("fail")
    robot.state(**state)
    assert robot.goals == []
