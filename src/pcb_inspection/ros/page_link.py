"""The station's side of the operator's page: alarms out, orders in."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from pcb_inspection_msgs.msg import CellState
from pcb_inspection_msgs.srv import ResetCell
from rclpy.node import Node

from ..cell.advice import for_diagnostic
from ..cell.metrics import Metrics
from ..cell.recorder import Recorder
from ..cell.station import Station
from ..errors import InputError
from ..store import stations
from ..store.database import WRITE_ERRORS
from .qos import LATCHED

_PAUSE_S = 0.3
_CELL_SILENT_S = 5.0
_REPLY_S = 3.0


class PageLink:
    """Reads and writes the database on a thread of its own, so that the executor never waits for it."""

    def __init__(self, node: Node, recorder: Recorder, station: Station, metrics: Metrics | None) -> None:
        self._node, self._station, self._metrics = node, station, metrics
        self._name, self._engine = recorder.station, recorder.records.engine
        self._alarms: dict[str, stations.Alarm | None] = {}
        self._cell, self._cell_heard_s = CellState(), 0.0
        self._subscriptions = [
            node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 50),
            node.create_subscription(CellState, "cell/state", lambda state: setattr(self, "_cell", state), LATCHED),
        ]
        self._resetter = node.create_client(ResetCell, "cell/reset")
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="liaison", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_REPLY_S)
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        self._node.destroy_client(self._resetter)
        with suppress(*WRITE_ERRORS):
            stations.post(self._engine, stations.Notice(station=self._name, running=False))

    def _on_diagnostics(self, array: DiagnosticArray) -> None:
        prefix = self._node.get_namespace().rstrip("/") + "/"
        for status in array.status:
            name = status.name.removeprefix(prefix)
            if name.partition(":")[0] in ("inspector", "cell") and status.name.startswith(prefix):
                # An input warns whenever the belt stands still, which is no alarm.
                grave = status.level != DiagnosticStatus.OK if name == "inspector" else status.level == status.ERROR
                self._alarms[name] = stations.Alarm(what=status.message, advice=for_diagnostic(name)) if grave else None
                self._cell_heard_s = time.monotonic() if name == "cell" else self._cell_heard_s

    def _notice(self) -> stations.Notice:
        cell, inspector = self._cell, self._station.changeover.inspector
        alarms = [alarm for alarm in self._alarms.copy().values() if alarm]
        if self._cell_heard_s and time.monotonic() - self._cell_heard_s > _CELL_SILENT_S:
            alarms.append(stations.Alarm(what="the cell is silent, so no board is moved", advice=for_diagnostic("")))
        holding = cell.state == CellState.HOLDING
        token = repr((cell.state, cell.message, cell.board_id, cell.handled) if holding else cell.alarms)
        return stations.Notice(
            station=self._name,
            recipe_name=inspector.recipe.name if inspector else "",
            alarms=alarms,
            holding=holding,
            held_board=cell.board_id if holding else "",
            reset_token=token if holding or cell.alarms else "",
        )

    def _work(self) -> None:
        posted = None
        while not self._closing.wait(_PAUSE_S):
            notice = self._notice()
            if self._metrics:
                self._metrics.alarms.set(len(notice.alarms))
            with suppress(*WRITE_ERRORS):  # the page takes silence for an alarm
                is_news = not posted or notice.model_copy(update={"time": posted.time}) != posted
                if is_news or (posted and abs(notice.time - posted.time) > stations.POST_EVERY):
                    stations.post(self._engine, notice)
                    posted = notice
                for order in stations.take_orders(self._engine, self._name):
                    stations.answer(self._engine, order.number, self._carry_out(order))

    def _carry_out(self, order: Any) -> str:
        if order.action == "reset":
            return self._reset(order)
        if order.action == "reload_recipe" and not self._station.changeover.is_on(Path(order.argument)):
            return "the line runs another recipe, and will use this revision when it next loads this one"
        try:
            return f"the line now runs {self._station.load_recipe(order.argument).result().id}"
        except InputError as error:
            return f"the line keeps its recipe: {error}"

    def _reset(self, order: Any) -> str:
        if order.token != self._notice().reset_token:
            return "nothing was done, as the cell's state has changed; look again"
        replied = threading.Event()
        reply = self._resetter.call_async(ResetCell.Request(board=order.argument))
        reply.add_done_callback(lambda _: replied.set())
        return str(reply.result().message) if replied.wait(_REPLY_S) else "the cell did not answer"
