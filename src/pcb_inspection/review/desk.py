"""What one running page holds: its databases, and the long job that it may be doing."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from flask import abort, current_app

from ..errors import InputError
from ..store import stations
from ..store.record import Record
from ..store.records import Records

_REMEMBERED = 3  # a job may hold a whole recipe
_log = logging.getLogger(__name__)


@dataclass
class Job:
    kind: str  # names the template of its outcome
    id: str = field(default_factory=secrets.token_hex)
    done: int = 0
    total: int = 0
    finished: bool = False
    outcome: Any = None
    fault: str = ""

    def report(self, done: int, total: int) -> None:
        self.done, self.total = done, total


@dataclass
class Desk:
    folder: Path
    records: Records  # what is shown: the plant's database, or this machine's
    own: sql.Engine  # this machine's, through which its stations take orders
    jobs: dict[str, Job] = field(default_factory=dict)
    _working: threading.Lock = field(default_factory=threading.Lock)

    def board(self, board_id: str) -> Record:
        return self.records.get(board_id) or abort(404, "There is no such board.")

    def start(self, kind: str, work: Callable[[Job], Any]) -> Job:
        """One at a time, on a thread of its own."""
        if not self._working.acquire(blocking=False):
            abort(409, "Another replay or export is running. Try again when it is over.")
        job = Job(kind)
        self.jobs = dict([*self.jobs.items(), (job.id, job)][-_REMEMBERED:])

        def run() -> None:
            try:
                job.outcome = work(job)
            except Exception as error:
                if not isinstance(error, InputError):
                    _log.exception("The job failed")
                job.fault = str(error) or type(error).__name__
            self._working.release()
            job.finished = True

        threading.Thread(target=run, daemon=True).start()
        return job

    def running_stations(self) -> list[str]:
        """Those of this machine."""
        return [name for name, notice in stations.notices(self.own).items() if notice.is_live]

    def order(self, station: str, action: stations.Action, argument: str, who: str, token: str = "") -> str:
        """Waits for the station's answer."""
        if station not in self.running_stations():
            raise InputError(f"The station {station} is not running on this machine.")
        number = stations.order(self.own, station, action, argument, who, token)
        due_s = time.monotonic() + 2 * stations.ORDER_LASTS.total_seconds()
        while not (outcome := stations.outcome(self.own, number)) and time.monotonic() < due_s:
            time.sleep(0.05)
        return f"{station}: {outcome or 'no answer came'}."


def desk() -> Desk:
    return current_app.extensions["desk"]
