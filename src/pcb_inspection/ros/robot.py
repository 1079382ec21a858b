"""The cell's side of the `handle_board` action."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from pcb_inspection_msgs.action import HandleBoard
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from ..store.journal import Ticket
from .convert import pose_message


class Robot:
    """Sends one goal at a time, and never sends one again by itself."""

    def __init__(
        self, node: Node, simulated: bool, timeout_s: float, finish: Callable[[], None], hold: Callable[[str], None]
    ) -> None:
        self._node, self._simulated, self._timeout_s = node, simulated, timeout_s
        self._finish, self._hold = finish, hold
        self._client = ActionClient(node, HandleBoard, "handle_board")
        self._move = 0  # counts moves, so that a late answer is not taken for the next one's
        self._due_s: float | None = None
        self._absent_s: float | None = None
        self._handle: Any = None

    def objection_to(self, ticket: Ticket) -> str:
        """Why this board must not be sent to whoever serves the action. Empty if it may."""
        servers = self._servers() - {"_NODE_NAME_UNKNOWN_"}
        if len(servers) > 1:
            return f"handle_board has several servers, which would all move: {', '.join(sorted(servers))}"
        if self._simulated:
            return "".join(f"handle_board is served by {name}, and robot is sim" for name in servers - {"robot_sim"})
        if ticket.simulated:
            return "the result is of a simulated board, and the robot is real"
        return "" if ticket.calibrated else "the inspector has no calibration that fits, so no real robot is commanded"

    def is_there(self) -> bool:
        """Call it while a board waits. The cell holds if it stays false."""
        servers = self._servers()
        if self._client.server_is_ready() and servers and "_NODE_NAME_UNKNOWN_" not in servers:
            self._absent_s = None
            return True
        self._absent_s = self._absent_s or time.monotonic()
        if time.monotonic() - self._absent_s > self._timeout_s:
            self._absent_s = None
            self._hold("nothing serves handle_board")
        return False

    def move(self, ticket: Ticket) -> None:
        self.forget()
        self._due_s = time.monotonic() + self._timeout_s
        same = ticket.model_dump(include={"verdict", "bin", "calibrated", "simulated"})
        goal = HandleBoard.Goal(id=ticket.board_id or "", board_id=ticket.serial, has_pose=bool(ticket.pick), **same)
        if ticket.pick:
            goal.pick_pose = pose_message(ticket.pick, ticket.stamp_ns)
        self._client.send_goal_async(goal).add_done_callback(partial(self._on_answer, self._move))

    def watch(self) -> None:
        if self._due_s and time.monotonic() > self._due_s:
            self._due_s = None
            self._hold("the robot did not finish in time, and may or may not have moved the board")
            if self._handle:
                self._handle.cancel_goal_async()

    def forget(self) -> None:
        """Whatever is still heard of the last goal is ignored."""
        self._move += 1
        self._due_s = self._handle = None

    def _servers(self) -> set[str]:
        topic = f"{self._node.resolve_topic_name('handle_board', only_expand=True)}/_action/status"
        return {info.node_name for info in self._node.get_publishers_info_by_topic(topic)}

    def _on_answer(self, move: int, answer: Future) -> None:
        handle = answer.result()
        if handle.accepted and (move != self._move or not self._due_s):
            handle.cancel_goal_async()
        if move == self._move and handle.accepted:
            self._handle = handle
            handle.get_result_async().add_done_callback(partial(self._on_end, move))
        elif move == self._move:
            self.forget()
            self._hold("the robot refused the goal")

    def _on_end(self, move: int, outcome: Future) -> None:
        if move != self._move:
            return
        self.forget()
        if outcome.result().status == GoalStatus.STATUS_SUCCEEDED:
            self._finish()
        else:
            self._hold(f"the robot did not complete the move: {outcome.result().result.message}")
