"""Which board goes to which bin: one at a time, in the order in which they came, and each once."""

from collections import deque
from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import Field, model_validator

from ..result import Reason, Verdict
from ..store.database import WRITE_ERRORS, cause
from ..store.journal import Journal, State, Ticket
from ..support.schema import Strict

Decision = Literal["retry", "skip", "clear"]
_REMEMBERED = 1000


class Bins(Strict):
    pass_bin: str = Field(default="pass", min_length=1, description="Where boards that pass go")
    fail_bin: str = Field(default="reject", min_length=1, description="Where boards with a defect go")
    error_bin: str = Field(
        default="review", min_length=1, description="Where boards that were not proved either way go"
    )

    @model_validator(mode="after")
    def _passes_lie_apart(self) -> "Bins":
        if self.pass_bin in (self.fail_bin, self.error_bin):
            raise ValueError("pass_bin must differ from fail_bin and error_bin")
        return self

    def bin_for(self, verdict: str) -> str:
        return {Verdict.PASS.value: self.pass_bin, Verdict.FAIL.value: self.fail_bin}.get(verdict, self.error_bin)


class Router:
    """A board that was announced keeps its place until it has a result, so that no later verdict is taken for its own.

    No move starts before the journal has it. Without `resume`, boards that an earlier run left are forgotten.
    """

    def __init__(self, journal: Journal, resume: bool) -> None:
        self.state: Literal["idle", "moving", "holding"] = "idle"
        self.hold_reason = ""
        self.fault = ""  # why the journal cannot be written
        self.handled = 0
        self.last: Ticket | None = None
        self.line = deque(journal.unfinished())
        self._journal = journal
        self._unsaved: dict[str, Ticket] = {}
        self._answered_ns: deque[int] = deque(maxlen=_REMEMBERED)
        newest = journal.last_received()
        self._received = newest.received if newest else 0
        self.last_id = (newest.board_id or "") if newest and resume else ""
        if not resume:
            self._remove(self.line)
        elif self.line and self.line[0].state == "moving":
            self.hold("the cell was restarted during this board's move, which may or may not have been made")
        elif self.line:
            self.hold("the cell was restarted with boards in line; check that they are still there")

    def announce(self, serial: str, sent_ns: int) -> None:
        if sent_ns not in self._answered_ns:  # the result can overtake the announcement
            self._insert(len(self.line), Ticket(serial=serial, announced_ns=[sent_ns], seen_ns=sent_ns))

    def add(self, ticket: Ticket) -> None:
        """A board with its result, in the order of the inspector's results."""
        self._received += 1
        ticket.state, ticket.received = "waiting", self._received
        if ticket.sequence == 1 and self.last_id and not ticket.announced_ns:
            ticket.doubt = "the inspector was restarted, and a board without an id may have gone by unseen"
        self.last_id = ticket.board_id or ""
        self._answered_ns += ticket.announced_ns
        own = self._announced(ticket.announced_ns)
        index = self.line.index(own[0]) if own else len(self.line)
        while not own and index and self._came_later(self.line[index - 1], ticket):
            index -= 1
        self._remove(own)
        self._insert(index, ticket)
        if any(announced.gone for announced in own):
            self._remove([ticket])

    def withdraw(self, announced_ns: Iterable[int]) -> None:
        """Forget announcements whose boards have already been dealt with."""
        self._remove(self._announced(list(announced_ns)))

    def unanswered(self) -> list[tuple[Ticket, bool]]:
        """The boards that have no result yet, each with whether a later board has one."""
        newest = max((ticket.place for ticket in self.line if ticket.received), default=-1)
        return [(ticket, ticket.place < newest) for ticket in self.line if ticket.state == "announced"]

    def next(self) -> Ticket | None:
        """The board to move now, if there is one and nothing is in the way."""
        if self.state != "idle" or not self.line or self.line[0].state != "waiting":
            return None
        return self.line[0]

    def doubt_about(self, ticket: Ticket) -> str:
        if not ticket.announced_ns and self.last and self.last.reason == Reason.INTERRUPTED and not ticket.checked:
            return "this result has no id, and may be of the interrupted board before it"
        return "" if ticket.checked else ticket.doubt

    def start(self) -> bool:
        """Whether the next board's move is in the journal, and so may be made."""
        self._change(self.line[0], "moving")
        if self.save():
            self.state = "moving"
        else:
            self._change(self.line[0], "waiting")
        return self.state == "moving"

    def finish(self) -> None:
        """The first board is in its bin. If that word came too late, the cell still holds until it is reset."""
        self._change(self.line[0], "placed")
        self.last = self.line[0]
        self.handled += 1
        if self.state == "holding":
            self.hold_reason += ". It has since reached its bin"
        else:
            self.line.popleft()
            self.state = "idle"

    def hold(self, reason: str) -> None:
        self.state, self.hold_reason = "holding", reason

    def reset(self, decision: str) -> str:
        """Go on as a person decided. Returns why not, or an empty string."""
        if self.state != "holding":
            return "the cell is not holding"
        if decision not in get_args(Decision):
            return (
                "say where the first board is: retry if it is still to be picked, skip if it is gone, "
                "or clear if every board has been taken off the line"
            )
        if self.line and self.line[0].state == "placed":
            self.line.popleft()
        elif self.line and decision == "retry":
            self.line[0].checked = True
            self._change(self.line[0], "waiting" if self.line[0].received else "announced")
        elif self.line:
            self._write_off(self.line[0])
        for ticket in list(self.line) if decision == "clear" else ():
            self._write_off(ticket)
        self.state, self.hold_reason = "idle", ""
        return ""

    def save(self) -> bool:
        """Whether the journal is up to date."""
        try:
            if self._unsaved:
                self._journal.write(self._unsaved.values())
        except WRITE_ERRORS as error:
            self.fault = cause(error)
            return False
        self._unsaved.clear()
        self.fault = ""
        return True

    @staticmethod
    def _came_later(other: Ticket, ticket: Ticket) -> bool:
        return (
            other.state in ("announced", "waiting")
            and other.seen_ns > ticket.seen_ns
            and (not other.received or other.reason == Reason.INTERRUPTED)
        )

    def _announced(self, announced_ns: list[int]) -> list[Ticket]:
        return [ticket for ticket in self.line if not ticket.received and ticket.announced_ns[0] in announced_ns]

    def _write_off(self, ticket: Ticket) -> None:
        """A board that is taken off before it has a result still gets one, and that must move nothing."""
        if ticket.received:
            self._remove([ticket])
        else:
            ticket.gone = True
            self._change(ticket, "announced")

    def _insert(self, index: int, ticket: Ticket) -> None:
        self.line.insert(index, ticket)
        for later in range(index, len(self.line)):
            least = self.line[later - 1].place + 1 if later else 0
            if later > index and self.line[later].place >= least:
                break
            self.line[later].place = least
            self._change(self.line[later], self.line[later].state)

    def _remove(self, tickets: Iterable[Ticket]) -> None:
        for ticket in list(tickets):
            self.line.remove(ticket)
            self._change(ticket, "removed")

    def _change(self, ticket: Ticket, state: State) -> None:
        ticket.state = state
        self._unsaved[ticket.key] = ticket
