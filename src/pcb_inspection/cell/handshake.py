"""The handshake with a PLC, as registers. docs/plc.md has the map."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

INPUTS = ("trigger", "trigger_id", "recipe", "acknowledge", "heartbeat")
OUTPUTS = (
    *("ready", "busy", "valid", "verdict", "result_id", "error_code", "defects", "recipe"),
    *("heartbeat", "overrun", "holding", "alarm", "simulated"),
)
VERDICT_CODES = {"pass": 1, "fail": 2, "error": 3}
_GROUPS = {
    10: ("bad_image", "too_large", "no_board", "wrong_board", "mirrored", "poor_fit", "out_of_view"),
    20: ("too_dark", "glare", "blurred", "noisy", "no_color", "no_serial", "view_missing", "no_units"),
    30: ("bad_depth", "depth_missing", "depth_holed", "depth_stale", "depth_unit", "depth_coarse"),
    40: ("color_missing", "queue_full", "not_ready", "timeout", "internal_error", "not_recorded", "interrupted"),
    50: ("heartbeat_lost", "no_recipe"),
}
# PLC programs hold these numbers, so a new reason goes at the end of its group.
ERROR_CODES = {reason: first + index for first, group in _GROUPS.items() for index, reason in enumerate(group)}
_BEATS_A_SECOND = 2


@dataclass(eq=False)
class Request:
    trigger_id: int
    recipe: int  # 0: the one that is loaded
    due_s: float
    taken: bool = False


class Handshake:
    """Safe to share between threads. Time-outs are applied at every access, so they hold even if the cell hangs."""

    def __init__(self, deadline_s: float, heartbeat_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._deadline_s, self._heartbeat_s, self._clock = deadline_s, heartbeat_s or math.inf, clock
        self._lock = threading.Lock()
        self._inputs = dict.fromkeys(INPUTS, 0)
        self._outputs = dict.fromkeys(OUTPUTS, 0)
        self._request: Request | None = None
        self._beat_s = -math.inf if heartbeat_s else clock()
        self._available = False

    @property
    def plc_is_alive(self) -> bool:
        return self._clock() - self._beat_s < self._heartbeat_s

    def write(self, address: int, values: Sequence[int]) -> None:
        """All of one write takes effect before the trigger is looked at, so the id may come with it."""
        with self._lock:
            self._expire()
            before = dict(self._inputs)
            self._inputs.update(zip(INPUTS[address:], values, strict=False))
            if self._inputs["heartbeat"] != before["heartbeat"]:
                self._beat_s = self._clock()
            if self._inputs["acknowledge"] and not before["acknowledge"]:
                self._outputs.update(valid=0, verdict=0, error_code=0, defects=0, simulated=0)
            if self._inputs["trigger"] and not before["trigger"]:
                self._trigger()

    def read(self) -> list[int]:
        """One consistent copy of the outputs."""
        with self._lock:
            self._expire()
            busy = self._request is not None
            ready = self._available and self.plc_is_alive and not busy and not self._outputs["valid"]
            return list((self._outputs | {"busy": int(busy), "ready": int(ready)}).values())

    def report(self, available: bool, holding: bool, alarm: bool, recipe: int) -> None:
        """Call it often from the cell's own loop, whose life the heartbeat then shows."""
        with self._lock:
            self._available = available and not holding
            beat = int(self._clock() * _BEATS_A_SECOND) % 2**16
            self._outputs.update(holding=int(holding), alarm=int(alarm), recipe=recipe, heartbeat=beat)

    def take(self) -> Request | None:
        """A new trigger, once."""
        with self._lock:
            self._expire()
            if self._request is None or self._request.taken:
                return None
            self._request.taken = True
            return self._request

    def is_open(self, request: Request) -> bool:
        with self._lock:
            self._expire()
            return request is self._request

    def answer(self, request: Request, verdict: str, reason: str, defects: int = 0, simulated: bool = False) -> None:
        """An answer that comes after its deadline is dropped, and never taken for a later trigger's."""
        with self._lock:
            self._expire()
            if request is self._request:
                self._close(verdict, reason)
                self._outputs.update(defects=min(defects, 2**16 - 1), simulated=int(simulated))

    def _trigger(self) -> None:
        self._outputs["overrun"] = int(bool(self._request or self._outputs["valid"]))
        if not self._outputs["overrun"]:
            inputs = self._inputs
            self._request = Request(inputs["trigger_id"], inputs["recipe"], self._clock() + self._deadline_s)
            self._expire()
            if self._request and not self._available:
                self._close("error", "not_ready")

    def _expire(self) -> None:
        if self._request and not self.plc_is_alive:
            self._close("error", "heartbeat_lost")
        elif self._request and self._clock() > self._request.due_s:
            self._close("error", "timeout")
        elif self._outputs["verdict"] == VERDICT_CODES["pass"] and not self.plc_is_alive:
            self._outputs.update(verdict=VERDICT_CODES["error"], error_code=ERROR_CODES["heartbeat_lost"])

    def _close(self, verdict: str, reason: str) -> None:
        assert self._request is not None
        code = 0 if verdict in ("pass", "fail") else ERROR_CODES.get(reason, ERROR_CODES["internal_error"])
        verdict_code = VERDICT_CODES.get(verdict, VERDICT_CODES["error"])
        self._outputs.update(result_id=self._request.trigger_id, verdict=verdict_code, error_code=code, valid=1)
        self._request = None
