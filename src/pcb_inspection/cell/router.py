"""Which board goes to which bin, one at a time and in order."""

from collections import deque
from typing import Generic, Literal, TypeVar

from ..result import Verdict

BINS = ("pass", "reject", "review")

BoardT = TypeVar("BoardT")


def bin_for(verdict: str) -> str:
    """Only a pass reaches the pass bin. What was not proved either way is for a person to review."""
    return {Verdict.PASS.value: "pass", Verdict.FAIL.value: "reject"}.get(verdict, "review")


class Router(Generic[BoardT]):
    """The boards that wait for the robot. A move that fails keeps its board first in line until `resume`."""

    def __init__(self) -> None:
        self.state: Literal["idle", "moving", "holding"] = "idle"
        self.hold_reason = ""
        self.waiting: deque[BoardT] = deque()
        self.handled = 0
        self.last: BoardT | None = None

    def start(self) -> BoardT | None:
        """The board to move now, if there is one and nothing is in the way."""
        if self.state != "idle" or not self.waiting:
            return None
        self.state = "moving"
        return self.waiting[0]

    def finish(self) -> None:
        self.last = self.waiting.popleft()
        self.handled += 1
        self.state = "idle"

    def hold(self, reason: str) -> None:
        self.state, self.hold_reason = "holding", reason

    def resume(self) -> bool:
        """Whether it was holding."""
        if self.state != "holding":
            return False
        self.state, self.hold_reason = "idle", ""
        return True
