"""One input topic, received from reliable and best-effort publishers alike, with the cause when it is silent."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.subscription import Subscription

from .dds import profile
from .qos import EVERY_ARRIVAL, EVERY_MESSAGE, LATCHED

_MOST_LOST = 1000


class Stream:
    """Calls `receive(message, sent_ns, lost_before)` once for each message.

    A reliable subscription hears no best-effort publisher, and a best-effort one loses large frames that a reliable
    publisher would have sent again. So it subscribes reliably, and best-effort too while such a publisher exists.
    """

    def __init__(self, node: Node, message_type: type, topic: str, receive: Callable[[Any, int, int], None]) -> None:
        self._node, self._type, self._topic, self._receive = node, message_type, topic, receive
        self.new_publisher = False  # set here when one appears, and cleared by whoever wants to know
        self.received = 0
        self.lost = 0
        self._last_arrival_s = time.monotonic()
        self._last_number: int | None = None
        self._seen: deque[tuple[int, int]] = deque(maxlen=256)
        self._best_effort: Subscription | None = None
        self._latched: Subscription | None = None
        self._reliable = self._subscribe(EVERY_MESSAGE, on_mismatch=self._add_best_effort)
        self.topic = self._reliable.topic_name

    @property
    def publishers(self) -> int:
        # A best-effort subscription matches both kinds.
        return int((self._best_effort or self._reliable).get_publisher_count())

    def drain(self) -> None:
        """Receive what has arrived now, without waiting for the executor's turn."""
        for subscription in filter(None, (self._reliable, self._best_effort, self._latched)):
            with subscription.handle:
                while taken := subscription.handle.take_message(self._type, False):
                    self._on_message(*taken)

    def fetch_latched(self) -> None:
        """Get what a transient-local publisher sent before we came. Not for frames: an old one is no new board."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        if any(info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for info in publishers):
            self._latched = self._latched or self._subscribe(LATCHED, on_mismatch=lambda _: None)

    def check(self, silence_s: float) -> str:
        """Why nothing arrives, or an empty string if something has within `silence_s`. Call it now and then."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        expected = f"{self._type.__module__.partition('.')[0]}/msg/{self._type.__name__}"
        usable = [info for info in publishers if info.topic_type == expected]
        best_effort = any(info.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for info in usable)
        if best_effort:
            self._add_best_effort()
        elif self._best_effort and usable and len(usable) == self.publishers:
            self._node.destroy_subscription(self._best_effort)
            self._best_effort = None

        if publishers and not usable:
            return f"{self.topic} is published as {publishers[0].topic_type}, not {expected}"
        if not usable:
            others = [
                name
                for name, types in self._node.get_topic_names_and_types()
                if expected in types and any(self._is_foreign(i) for i in self._node.get_publishers_info_by_topic(name))
            ]
            return f"nobody publishes {self.topic}" + (
                f"; of that type there are {', '.join(others)}" if others else ""
            )
        silent_s = time.monotonic() - self._last_arrival_s
        if self.received and silent_s < silence_s:
            return ""
        cause = "the camera is not triggered, or runs as another user or in a container that shares no memory"
        if best_effort:
            _, path = profile()
            cause += f", or its best-effort frames are too large: give it config/{path.name}, or make it reliable"
        return f"{usable[0].node_name} publishes {self.topic}, but nothing has come for {silent_s:.0f} s: {cause}"

    def close(self) -> None:
        for subscription in filter(None, (self._reliable, self._best_effort, self._latched)):
            self._node.destroy_subscription(subscription)

    def _is_foreign(self, publisher: Any) -> bool:
        return bool(publisher.node_name != self._node.get_name())

    def _subscribe(self, qos: Any, on_mismatch: Callable[..., None] | None = None) -> Subscription:
        events = SubscriptionEventCallbacks(incompatible_qos=on_mismatch, matched=self._on_matched)
        callback: Any = self._on_message  # rclpy's annotation lacks the form with message info
        return self._node.create_subscription(self._type, self._topic, callback, qos, event_callbacks=events)

    def _add_best_effort(self, *_: object) -> None:
        self._best_effort = self._best_effort or self._subscribe(EVERY_ARRIVAL)

    def _on_matched(self, event: Any) -> None:
        self.new_publisher |= event.total_count_change > 0
        self._last_number = None

    def _on_message(self, message: Any, info: dict[str, Any]) -> None:
        number = info["publication_sequence_number"]
        identity = info["source_timestamp"], number
        if identity in self._seen:  # a reliable publisher reaches both subscriptions
            return
        self._seen.append(identity)
        # Each publisher numbers its own messages, so a gap means a loss only while there is just one.
        alone = self.publishers == 1
        lost = min(max(0, number - self._last_number - 1), _MOST_LOST) if alone and self._last_number else 0
        self._last_number = number if alone else None
        self.received += 1
        self.lost += lost
        self._last_arrival_s = time.monotonic()
        self._receive(message, info["source_timestamp"], lost)
