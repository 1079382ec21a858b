"""The `robot_sim` node: a picture of an arm that moves boards to bins."""

import time
from collections import Counter
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from pcb_inspection_msgs.action import HandleBoard
from pydantic import Field
from rclpy.action import ActionServer
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ..cameras.board import SIMULATED_FRAME_ID
from ..support.schema import Strict
from .parameters import declare_and_read
from .qos import LATCHED

# In the camera's optical frame, in metres, with z measured from the belt. Up is negative.
_SHOULDER = np.array([0.0, -0.09, -0.05])
_REST = np.array([0.05, -0.05, -0.04])
_BIN_COLORS = {"pass": (0.2, 0.7, 0.3), "fail": (0.85, 0.2, 0.2), "error": (0.95, 0.7, 0.1)}
_BIN_PLACES = {verdict: np.array([0.09, 0.06 * (index - 1), 0.0]) for index, verdict in enumerate(_BIN_COLORS)}
_FRAMES_A_SECOND = 30


class RobotSettings(Strict):
    cycle_s: float = Field(default=0.6, ge=0, le=60, description="How long one board's move takes")


class RobotSimNode(Node):
    def __init__(self, namespace: str) -> None:
        super().__init__("robot_sim", namespace=namespace)
        self._settings = declare_and_read(self, RobotSettings)
        self._counts: Counter[str] = Counter()
        self._bins = {"pass": "pass", "fail": "reject", "error": "review"}
        self._frame_id, self._belt, self._axes = SIMULATED_FRAME_ID, np.array([0, 0, 0.2]), np.ones(3)
        self._markers = self.create_publisher(MarkerArray, "robot/markers", LATCHED)
        self._server = ActionServer(self, HandleBoard, "handle_board", self._handle)
        self._draw(_REST)

    def _handle(self, handle: Any) -> HandleBoard.Result:
        goal = handle.request
        position = goal.pick_pose.pose.position
        verdict = goal.verdict if goal.verdict in _BIN_PLACES else "error"
        self._bins[verdict] = goal.bin
        pick = np.array([position.x, position.y, 0])
        if goal.has_pose:
            self._frame_id, self._belt = goal.pick_pose.header.frame_id, np.array([0, 0, position.z])
            if goal.calibrated:  # the scene stands round the board, and z is up
                self._belt, self._axes, pick = self._belt + pick, np.array([1, -1, -1]), np.zeros(3)
        steps = {"pick": pick, "place": _BIN_PLACES[verdict], "return": _REST}
        step_s, start = self._settings.cycle_s / len(steps), _REST
        frames = max(1, round(step_s * _FRAMES_A_SECOND))
        for step, end in steps.items():
            handle.publish_feedback(HandleBoard.Feedback(step=step))
            self._counts[goal.bin] += step == "return"
            for hand in np.linspace(start, end, frames + 1)[1:]:
                time.sleep(step_s / frames)
                self._draw(hand)
            start = end
        handle.succeed()
        return HandleBoard.Result(message=f"in the {goal.bin} bin")

    def _draw(self, hand: np.ndarray) -> None:
        elbow = (_SHOULDER + hand) / 2 - (0, 0, 0.04)
        arm = self._marker("arm", Marker.LINE_STRIP, (0.7, 0.7, 0.75), np.zeros(3), (0.005, 0, 0))
        joints = (_SHOULDER * (1, 1, 0), _SHOULDER, elbow, hand - (0, 0, 0.015), hand)
        arm.points = [Point(x=x, y=y, z=z) for x, y, z in (np.array(joints) * self._axes).tolist()]
        markers = [arm]
        for name, place in _BIN_PLACES.items():
            label = self._marker(
                f"{name} count", Marker.TEXT_VIEW_FACING, (1, 1, 1), place - (0, 0, 0.015), (0, 0, 0.008)
            )
            label.text = f"{self._bins[name]}:{self._counts[self._bins[name]]}"
            markers += [self._marker(name, Marker.CUBE, _BIN_COLORS[name], place, (0.05, 0.05, 0.01)), label]
        self._markers.publish(MarkerArray(markers=markers))

    def _marker(
        self, name: str, shape: int, rgb: tuple[float, ...], place: np.ndarray, size: tuple[float, ...]
    ) -> Marker:
        red, green, blue = map(float, rgb)
        marker = Marker(ns=name, type=shape, color=ColorRGBA(r=red, g=green, b=blue, a=1.0))
        marker.header.frame_id = self._frame_id
        marker.pose.position.x, marker.pose.position.y, marker.pose.position.z = (
            self._belt + place * self._axes
        ).tolist()
        marker.scale.x, marker.scale.y, marker.scale.z = map(float, size)
        return marker


create = RobotSimNode
