"""The cell's line of boards, kept so that a restart neither forgets a board nor moves one twice."""

from collections.abc import Iterable
from typing import Literal

import sqlalchemy as sql
from pydantic import BaseModel, Field

from .record import Pose, new_id
from .tables import moves

State = Literal["announced", "waiting", "moving", "placed", "removed"]
UNFINISHED = ("announced", "waiting", "moving")


class Ticket(BaseModel):
    """One board in the line. It is `announced` until it has its result, and `removed` if a person took it out."""

    key: str = Field(default_factory=new_id)
    state: State = "announced"
    place: int = 0  # rises along the line
    serial: str = ""
    announced_ns: list[int] = []
    seen_ns: int = 0
    doubt: str = ""  # why a person must look before it is moved
    checked: bool = False  # one has
    gone: bool = False  # one took it out before it had its result

    board_id: str | None = None  # its record's
    received: int = 0
    sequence: int = 0
    verdict: str = ""
    reason: str = ""
    bin: str = ""
    pick: Pose | None = None
    stamp_ns: int = 0
    calibrated: bool = False
    simulated: bool = False


class Journal:
    def __init__(self, engine: sql.Engine, station: str) -> None:
        self._engine, self._station = engine, station

    def unfinished(self) -> list[Ticket]:
        return sorted(self._read(moves.select().where(moves.c.state.in_(UNFINISHED))), key=lambda ticket: ticket.place)

    def last_received(self) -> Ticket | None:
        query = moves.select().where(moves.c.received > 0).order_by(moves.c.received.desc()).limit(1)
        return next(iter(self._read(query)), None)

    def write(self, tickets: Iterable[Ticket]) -> None:
        """All or nothing. A ticket that is removed before it has a result leaves no row."""
        with self._engine.begin() as connection:
            for ticket in tickets:
                connection.execute(moves.delete().where(moves.c.key == ticket.key))
                if ticket.received or ticket.state != "removed":
                    columns = ticket.model_dump(include={"key", "board_id", "state", "bin", "received"})
                    row = {**columns, "station": self._station, "details": ticket.model_dump(mode="json")}
                    connection.execute(moves.insert(), row)

    def _read(self, query: sql.Select) -> list[Ticket]:
        with self._engine.connect() as connection:
            return [Ticket(**row.details) for row in connection.execute(query.where(moves.c.station == self._station))]
