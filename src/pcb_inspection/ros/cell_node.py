"""The `cell` node: sends each inspected board to its bin."""

import time
from functools import partial
from typing import Literal

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from pcb_inspection_msgs.action import HandleBoard
from pcb_inspection_msgs.msg import CellState, InspectionResult
from pydantic import Field
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from ..cell.router import Router, bin_for
from ..settings import Strict
from .parameters import declare_and_read
from .qos import EVERY_MESSAGE, LATCHED, RESULTS


class CellSettings(Strict):
    robot: Literal["none", "sim"] = Field(
        default="none", description="sim: send goals to robot_sim. none: only publish each board's bin and pose"
    )
    robot_timeout_s: float = Field(default=30.0, ge=0.1, le=3600, description="The cell holds if a move takes longer")


class CellNode(Node):
    def __init__(self, namespace: str) -> None:
        super().__init__("cell", namespace=namespace)
        self._settings = declare_and_read(self, CellSettings)
        self._router: Router[InspectionResult] = Router()
        self._move = 0  # counts moves, so that the answer to one that timed out is not taken for its retry's
        self._move_started_s = 0.0
        self._unsent: HandleBoard.Goal | None = None
        self._pick_poses = self.create_publisher(PoseStamped, "pick_pose", RESULTS)
        self._states = self.create_publisher(CellState, "cell/state", LATCHED)
        self._handled = self.create_publisher(CellState, "cell/handled", RESULTS)
        self._robot = ActionClient(self, HandleBoard, "handle_board") if self._settings.robot == "sim" else None
        self.create_service(Trigger, "cell/resume", self._resume)
        self.create_subscription(InspectionResult, "result", self._on_result, EVERY_MESSAGE)
        self.create_timer(0.1, self._watch_move)
        self._advance()

    def _on_result(self, result: InspectionResult) -> None:
        self._router.waiting.append(result)
        self._advance()

    def _resume(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = self._router.resume()
        response.message = "trying the held board again" if response.success else "the cell is not holding"
        self._advance()
        return response

    def _advance(self) -> None:
        if result := self._router.start():
            pick_pose = PoseStamped(header=result.header, pose=result.pose.in_camera)
            if result.pose.metric:
                self._pick_poses.publish(pick_pose)
            if not self._robot:
                self._finish()
                return
            self._move_started_s = time.monotonic()
            self._unsent = HandleBoard.Goal(
                board_id=result.board_id,
                verdict=result.verdict,
                bin=bin_for(result.verdict),
                has_pose=result.pose.metric,
                pick_pose=pick_pose,
                simulated=result.simulated,
            )
        self._states.publish(self._state())
        self._watch_move()

    def _watch_move(self) -> None:
        if not self._robot or self._router.state != "moving":
            return
        if time.monotonic() - self._move_started_s > self._settings.robot_timeout_s:
            self._hold("nothing serves handle_board" if self._unsent else "the robot did not finish in time")
        elif self._unsent and self._robot.server_is_ready():
            self._send(self._robot, self._unsent)

    def _send(self, robot: ActionClient, goal: HandleBoard.Goal) -> None:
        servers = {info.node_name for info in self.get_publishers_info_by_topic(self._robot_status_topic())}
        if "_NODE_NAME_UNKNOWN_" in servers:  # discovery has not finished
            return
        if servers != {"robot_sim"}:
            others = ", ".join(sorted(servers - {"robot_sim"}))
            self._hold(f"handle_board is served by {others}, and without a calibration only robot_sim is commanded")
            return
        self._unsent = None
        robot.send_goal_async(goal).add_done_callback(partial(self._on_goal_answered, self._move))

    def _robot_status_topic(self) -> str:
        return f"{self.resolve_topic_name('handle_board', only_expand=True)}/_action/status"

    def _on_goal_answered(self, move: int, answer: Future) -> None:
        if move != self._move:
            return
        if answer.result().accepted:
            answer.result().get_result_async().add_done_callback(partial(self._on_move_ended, move))
        else:
            self._hold("the robot refused the goal")

    def _on_move_ended(self, move: int, outcome: Future) -> None:
        if move != self._move:
            return
        if outcome.result().status == GoalStatus.STATUS_SUCCEEDED:
            self._finish()
        else:
            self._hold(f"the robot did not complete the move: {outcome.result().result.message}")

    def _finish(self) -> None:
        self._move += 1
        self._router.finish()
        self._handled.publish(self._state())
        self._advance()

    def _hold(self, reason: str) -> None:
        self._move += 1
        self._router.hold(reason)
        self.get_logger().error(f"Holding until cell/resume is called: {reason}")
        self._states.publish(self._state())

    def _state(self) -> CellState:
        router = self._router
        return CellState(
            stamp=self.get_clock().now().to_msg(),
            state=router.state,
            message=router.hold_reason,
            board_id=router.waiting[0].board_id if router.waiting else "",
            waiting=len(router.waiting),
            handled=router.handled,
            last_sequence=router.last.sequence if router.last else 0,
            last_bin=bin_for(router.last.verdict) if router.last else "",
        )


create = CellNode
