"""The inspector's subscriptions: from messages to boards that wait at the station."""

import math
import time
import zlib
from collections import deque
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from std_msgs.msg import String

from ..cameras.board import Board, Frame, Trigger
from ..cameras.pairing import SETTLE_S, Pairer
from ..cell.station import Station
from ..errors import CaptureError
from ..result import Reason
from .inspector_settings import InspectorSettings
from .stream import Stream
from .timers import steady_timer

# Parameter, without its _topic: the message type, and what the message is to a board.
_STREAMS = {
    "board_id": (String, "board_id"),
    "color_info": (CameraInfo, "color_info"),
    "depth_info": (CameraInfo, "depth_info"),
    "color": (Image, "color"),
    "compressed": (CompressedImage, "color"),
    "depth": (Image, "depth"),
    "points": (PointCloud2, "depth"),
}
_CLOCK_STEP_S = 0.05
_REMEMBERED_IDS = 20_000


class Inputs:
    def __init__(self, node: Node, settings: InspectorSettings, station: Station) -> None:
        self._node, self._settings, self._station = node, settings, station
        self.pairer = Pairer(settings)
        if settings.barcode_pattern:
            self.pairer.is_color_only = lambda board_id: (
                not station.teaching and station.changeover.is_color_only(board_id)
            )
        self.streams: dict[str, list[Stream]] = {role: [] for _, role in _STREAMS.values()}
        self._recent: deque[tuple[str, int, str]] = deque(maxlen=64)  # role, stamp and topic parameter
        self._heard_ns: deque[int] = deque(maxlen=_REMEMBERED_IDS)
        self._last_sent_s: dict[str, float] = {}  # by topic parameter
        self.frames_without_id = 0
        self._timer = steady_timer(node, SETTLE_S / 4, self._poll)
        for name, (message_type, role) in _STREAMS.items():
            if topic := getattr(settings, f"{name}_topic"):
                self.streams[role].append(Stream(node, message_type, topic, partial(self._receive, role, name)))

    @property
    def needs_depth(self) -> bool:
        """Where the next board's recipe is not known yet, depth is awaited if anybody publishes it."""
        inspector = self._station.changeover.inspector
        if self._station.orders or self._settings.barcode_pattern or not inspector:
            return self._is_published("depth")
        return inspector.recipe.uses_depth

    def add_trigger(self, trigger: Trigger) -> None:
        self.pairer.add_trigger(trigger)
        self._timer.reset()

    def has_heard(self, announced_ns: int) -> bool:
        self._poll()
        return announced_ns in self._heard_ns

    def write_off(self, board_id: str, announced_ns: int) -> None:
        """Give its result to a board that was announced while nobody listened here."""
        self._heard_ns.append(announced_ns)
        trigger = Trigger(board_id, announced_ns / 1e9, time.monotonic(), announced_ns=(announced_ns,))
        fault = CaptureError(Reason.INTERRUPTED, "the board came while the inspector was down or out of reach")
        self._station.submit(Board(self._settings, trigger, fault=fault))

    def close(self) -> None:
        """Stop listening, and hand over the boards that were still incomplete."""
        streams = [stream for streams in self.streams.values() for stream in streams]
        for stream in streams:
            stream.drain()
        for stream in streams:
            stream.close()
        self._node.destroy_timer(self._timer)
        self._submit(math.inf)

    def _is_published(self, role: str) -> bool:
        return any(stream.publishers for stream in self.streams[role])

    def _receive(self, role: str, name: str, message: Any, sent_ns: int, lost_before: int) -> None:
        sent_s = sent_ns / 1e9
        if not role.endswith("_info"):
            self._follow_clock(name, sent_s)
        if role == "board_id":
            self.pairer.expected.add(role)
            if sent_ns not in self._heard_ns:
                self._heard_ns.append(sent_ns)
                self.add_trigger(Trigger(message.data.strip(), sent_s, time.monotonic(), announced_ns=(sent_ns,)))
        elif role.endswith("_info"):
            self.pairer.infos[role] = message
        else:
            digest = zlib.crc32(memoryview(message.data)[:: 1 + len(message.data) // 2048].tobytes())
            self._add_frame(role, name, Frame(message, message.header, sent_s, time.monotonic(), lost_before, digest))

    def _follow_clock(self, name: str, sent_s: float) -> None:
        """Pairing goes by the times of publication, so it starts afresh when that clock has been set back."""
        if sent_s < self._last_sent_s.get(name, 0) - _CLOCK_STEP_S:
            self._submit(math.inf)
            self.pairer.forget()
            self._last_sent_s.clear()
        self._last_sent_s[name] = sent_s

    def _add_frame(self, role: str, name: str, frame: Frame) -> None:
        if any((role, frame.stamp_ns) == (r, stamp_ns) and name != other for r, stamp_ns, other in self._recent):
            return  # the same shot in a second form, such as the cloud of a depth image
        if frame.stamp_ns:
            self._recent.append((role, frame.stamp_ns, name))
        if not self._has_room(role, frame):
            frame.message = None  # it still pairs, so that its board gets one result, in its turn
        self.pairer.wait_for_depth = self.needs_depth
        (self.pairer.add_color if role == "color" else self.pairer.add_depth)(frame)
        self._timer.reset()
        self._poll()

    def _has_room(self, role: str, frame: Frame) -> bool:
        frames = [*self.pairer.frames(role), *(getattr(board, role) for board in self._station.waiting.copy())]
        held = [len(other.message.data) for other in frames if other and other.message]
        too_many = role == "color" and len(held) >= self._settings.queue_size
        return not held or not (too_many or sum(held) + len(frame.message.data) > self._settings.queue_mb * 10**6)

    def _poll(self) -> None:
        for role in ("board_id", "color_info", "depth_info"):
            for stream in self.streams[role]:
                stream.drain()
                if stream.new_publisher:
                    self.pairer.expected.add(role)
                stream.new_publisher = False
                if not stream.publishers:
                    self.pairer.expected.discard(role)
                elif role.endswith("_info") and role not in self.pairer.infos:
                    stream.fetch_latched()
        self._submit(time.monotonic())
        if not self.pairer.pending:
            self._timer.cancel()

    def _submit(self, now_s: float) -> None:
        for board in self.pairer.boards(now_s):
            if board.trigger or not self._settings.require_id:
                self._station.submit(board)
            else:
                self.frames_without_id += 1
