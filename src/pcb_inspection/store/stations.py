"""How a station and the page talk: through the database, so that the page can never hold the line up."""

from datetime import datetime, timedelta
from typing import Literal

import sqlalchemy as sql
from pydantic import BaseModel, Field

from .database import put
from .record import now
from .tables import orders, stations

POST_EVERY = timedelta(seconds=5)
SILENT_AFTER = 4 * POST_EVERY
ORDER_LASTS = timedelta(seconds=5)  # a robot must not start long after somebody asked

Action = Literal["reset", "load_recipe", "reload_recipe"]


class Alarm(BaseModel):
    what: str
    advice: str


class Notice(BaseModel):
    station: str
    time: datetime = Field(default_factory=now)
    running: bool = True
    recipe_name: str = ""
    alarms: list[Alarm] = []
    holding: bool = False
    held_board: str = ""
    reset_token: str = ""  # names what a reset would release; empty if there is nothing

    @property
    def is_live(self) -> bool:
        return self.running and abs(now() - self.time) < SILENT_AFTER


def post(engine: sql.Engine, notice: Notice) -> None:
    with engine.begin() as connection:
        put(connection, stations, [{"station": notice.station, "details": notice.model_dump(mode="json")}])


def notices(engine: sql.Engine) -> dict[str, Notice]:
    with engine.connect() as connection:
        return {row.station: Notice(**row.details) for row in connection.execute(stations.select())}


def order(engine: sql.Engine, station: str, action: Action, argument: str, who: str, token: str = "") -> int:
    values = {"station": station, "action": action, "argument": argument, "token": token, "who": who, "time": now()}
    with engine.begin() as connection:
        return int(connection.execute(orders.insert().returning(orders.c.number), values).scalar_one())


def take_orders(engine: sql.Engine, station: str) -> list[sql.Row]:
    """Each order once, and none that is too old."""
    with engine.connect() as connection:
        waiting = connection.execute(orders.select().filter_by(station=station, outcome=None)).all()
    fresh = [row for row in waiting if abs(now() - row.time) < ORDER_LASTS]
    for row in waiting:
        answer(engine, row.number, "" if row in fresh else "the station did not hear it in time")
    return fresh


def answer(engine: sql.Engine, number: int, outcome: str) -> None:
    with engine.begin() as connection:
        connection.execute(orders.update().filter_by(number=number).values(outcome=outcome))


def outcome(engine: sql.Engine, number: int) -> str | None:
    """Empty while the station works on it, and None before it has taken it."""
    with engine.connect() as connection:
        return connection.scalar(sql.select(orders.c.outcome).filter_by(number=number))
