"""Copy a station's records to the plant's database. The station's own is the queue, so an outage only delays them."""

import threading
from collections.abc import Callable

import sqlalchemy as sql

from ..errors import InputError
from . import stations, tables
from .database import WRITE_ERRORS, cause, prepare_shared, put, shared_engine
from .records import Records, add_within

_BATCH = 50
_PAUSE_S = 0.5
_CLOSING_S = 2.0


class Forwarder:
    """Works on a thread of its own. It waits while `is_settled` is false, as a verdict may then still change."""

    def __init__(self, local: Records, url: str, station: str, is_settled: Callable[[], bool] = lambda: True) -> None:
        self._local, self._shared, self._station = local, Records(shared_engine(url)), station
        self._is_settled = is_settled
        self._prepared, self._recipe_id = False, ""
        self._notice: stations.Notice | None = None
        self.fault = ""
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="forwarder", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """What is not copied by then goes at the next start."""
        self._closing.set()
        self._thread.join(_CLOSING_S)

    def _work(self) -> None:
        last_round = False
        while not last_round:
            last_round = self._closing.wait(_PAUSE_S)
            try:
                if not self._prepared:
                    prepare_shared(self._shared.engine)
                    self._prepared = True
                self._copy_notice()
                while self._copy_some():
                    self.fault = ""
                self.fault = ""
            except (InputError, *WRITE_ERRORS) as error:
                self.fault, self._prepared, self._recipe_id, self._notice = cause(error), False, "", None
        self._shared.engine.dispose()

    def _copy_notice(self) -> None:
        if (notice := stations.notices(self._local.engine).get(self._station)) and notice != self._notice:
            stations.post(self._shared.engine, notice)
            self._notice = notice

    def _copy_some(self) -> bool:
        """The mark of how far it has come lies with the copies, so it holds even if either side is restored."""
        oldest = self._local.where(tables.boards.c.station == self._station, limit=1, newest=False)
        if not oldest:
            return False
        with self._shared.engine.begin() as connection:
            last_id = connection.scalar(sql.select(tables.forwarded.c.last_id).filter_by(first_id=oldest[0].id))
            batch = self._local.after(last_id, _BATCH) if last_id else None
            batch = oldest if batch is None else batch
            if not batch or not self._is_settled():
                return False
            for record in batch:
                if record.recipe_id != self._recipe_id and (note := self._local.recipe(id=record.recipe_id)):
                    self._shared.add_recipe(note)
                    self._recipe_id = note.id
                add_within(connection, record, self._local.all_evidence(record.id))
            put(connection, tables.forwarded, [{"first_id": oldest[0].id, "last_id": batch[-1].id}])
        return True
