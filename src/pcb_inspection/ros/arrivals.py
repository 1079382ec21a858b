"""How the cell learns of boards: each result once and in order, even those that it or the inspector was down for."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from pcb_inspection_msgs.msg import InspectionResult
from pcb_inspection_msgs.srv import Recall
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import String

from ..cell.router import Router
from ..store.journal import Ticket
from .qos import EVERY_KEPT, EVERY_MESSAGE
from .stream import Stream
from .timers import steady_timer

_RECALL_EVERY_S = 0.5
_REPLY_S = 3.0
_PATIENCE_S = 7.0  # DDS may take this long to send a lost id again
_MOST_OVERDUE = 100


class Arrivals:
    """Results name the one before them. Where that chain breaks, the inspector's `recall` service fills it in."""

    def __init__(
        self, node: Node, router: Router, board_id_topic: str, take: Callable[[InspectionResult, str], None]
    ) -> None:
        self._router, self._take = router, take
        self._taken: deque[str] = deque([router.last_id], maxlen=2000)
        self._unchained: InspectionResult | None = None  # the first result beyond a break
        self._first_seen_s: dict[str, float] = {}
        self._catching_up = bool(router.last_id)
        self._recall = node.create_client(Recall, "recall")
        self._call: Future | None = None
        self._called_s = 0.0
        self._node, self._started_ns = node, time.time_ns()
        on_kept: Any = self._on_kept  # rclpy's annotation lacks the form with message info
        self._kept = (
            None if router.last_id else node.create_subscription(InspectionResult, "result", on_kept, EVERY_KEPT)
        )
        self._ids = Stream(node, String, board_id_topic, self._on_board_id) if board_id_topic else None
        node.create_subscription(InspectionResult, "result", self._on_live, EVERY_MESSAGE)
        steady_timer(node, _RECALL_EVERY_S, self._tick)

    def waiting_for(self) -> str:
        """The id of a board whose result is overdue, if there is one."""
        return next((ticket.serial for ticket in self._overdue()), "")

    def _on_board_id(self, message: String, sent_ns: int, _: int) -> None:
        self._router.announce(message.data.strip(), sent_ns)

    def _on_kept(self, result: InspectionResult, info: dict[str, Any]) -> None:
        """The chain needs its first link, which may have gone out before the inspector had found this node."""
        if not self._router.last_id and info["source_timestamp"] >= self._started_ns and result.id:
            self._on_result(result)

    def _on_live(self, result: InspectionResult) -> None:
        if self._kept:
            with self._kept.handle:
                while taken := self._kept.handle.take_message(InspectionResult, False):
                    self._on_kept(*taken)
        self._on_result(result)

    def _on_result(self, result: InspectionResult, doubt: str = "") -> None:
        if result.id and result.id in self._taken:
            return
        if result.id and self._router.last_id not in ("", result.previous_id) and not doubt:
            self._unchained = self._unchained or result
            self._ask()
            return
        if self._ids:
            self._ids.drain()
        self._taken.append(result.id)
        self._unchained = None
        self._take(result, doubt)

    def _overdue(self) -> list[Ticket]:
        now_s, unanswered = time.monotonic(), self._router.unanswered()
        self._first_seen_s = {ticket.key: self._first_seen_s.get(ticket.key, now_s) for ticket, _ in unanswered}
        return [t for t, overtaken in unanswered if overtaken or now_s - self._first_seen_s[t.key] > _PATIENCE_S]

    def _tick(self) -> None:
        if self._kept and self._router.last_id:
            self._node.destroy_subscription(self._kept)
            self._kept = None
        self._ask()

    def _ask(self) -> None:
        overdue = self._overdue()[:_MOST_OVERDUE]
        if self._call and time.monotonic() - self._called_s > _REPLY_S:
            self._recall.remove_pending_request(self._call)
            self._call = None
        if self._call or not (self._router.last_id or overdue) or not self._recall.service_is_ready():
            return
        request = Recall.Request(
            after_id=self._router.last_id,
            overdue_ids=[ticket.serial for ticket in overdue],
            overdue_ns=[ticket.announced_ns[0] for ticket in overdue],
        )
        self._call, self._called_s = self._recall.call_async(request), time.monotonic()
        self._call.add_done_callback(partial(self._on_recalled, request.after_id))

    def _on_recalled(self, after_id: str, call: Future) -> None:
        reply, self._call = call.result(), None
        if not reply.known and self._unchained and after_id == self._router.last_id:
            self._on_result(self._unchained, "the inspector does not know the last board's record, so some may be lost")
        for result in reply.results:
            missed = self._catching_up and result.previous_id == self._router.last_id
            self._on_result(result, "this board came while the cell was down; check that it is there" if missed else "")
            self._catching_up = False
        self._catching_up = False
        self._router.withdraw(reply.recorded_ns)
        if reply.results:
            self._ask()
