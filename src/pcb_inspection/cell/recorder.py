"""Every board is stored before anything acts on its verdict."""

import threading
import time
from collections import deque
from typing import Literal

from pydantic import Field

from ..capture import Capture
from ..result import Reason, Verdict
from ..store.captures import SAMPLES, Captures
from ..store.database import WRITE_ERRORS, cause, open_database, records_folder
from ..store.forwarding import Forwarder
from ..store.record import Evidence, Record
from ..store.records import Records
from ..store.settings import StoreSettings
from .calibration import Calibration
from .describing import note_of, record_of
from .inspected import Inspected

MOST_UNWRITTEN = 20_000
SAMPLE_EVERY_S = 60
RECALLED = 100  # records at a time


class RecorderSettings(StoreSettings):
    database: str = Field(default="", description="The URL of a PostgreSQL database that gets a copy of the records")
    keep_captures: Literal["none", "not_passed", "sampled", "all"] = Field(
        default="sampled", description="Whose whole captures are kept. sampled: not_passed, and a few good boards"
    )
    captures_gb: float = Field(default=5.0, ge=0, le=10**6, description="Beyond this, the oldest captures are removed")
    calibration: str = Field(
        default="", description="The file from pcb-inspect calibrate, for poses in the robot's frame"
    )


class Recorder:
    """While the database cannot be written, no board passes, and records wait in memory. Raises InputError."""

    def __init__(self, settings: RecorderSettings, namespace: str) -> None:
        folder = records_folder(settings.records)
        self._settings, self.station = settings, settings.station_in(namespace)
        self._calibration = Calibration.load(settings.calibration) if settings.calibration else None
        self.records = Records(open_database(folder))
        self.captures = Captures(folder, self.station, settings.captures_gb * 1e9)
        self._last_id = "".join(record.id for record in self.records.latest(1, station=self.station))
        self._known_recipe_id = ""
        self._lock = threading.Lock()
        self.unwritten: deque[Record] = deque(maxlen=MOST_UNWRITTEN)
        self.fault = ""  # why they are
        self._samples, self._sampled_s = 0, 0.0
        self.forwarder = None
        if settings.database:
            self.forwarder = Forwarder(self.records, settings.database, self.station, lambda: not self.unwritten)

    def record(self, inspected: Inspected, sequence: int) -> Record:
        """The record to act on, whose verdict is no longer `pass` if it could not be written."""
        started_s = time.perf_counter()
        record = record_of(inspected, self._calibration)
        record.station, record.sequence = self.station, sequence
        evidence = inspected.evidence
        with self._lock:
            record.previous_id, self._last_id = self._last_id, record.id
            # Records matter more than captures, so a full disk costs those first.
            written = self._write(record, evidence, inspected) or (
                self.captures.make_room() and self._write(record, evidence, inspected)
            )
            if not written:
                if record.verdict == Verdict.PASS:
                    record.verdict, record.reason = Verdict.ERROR, Reason.NOT_RECORDED
                    record.message = f"the board showed no defect, but its record could not be written: {self.fault}"
                self.unwritten.append(record)
        if written and inspected.capture and inspected.later_views is not None:
            self._keep(record, [inspected.capture, *inspected.later_views])
        timings_ms = record.timings_ms | {"record": 1000 * (time.perf_counter() - started_s)}
        return record.model_copy(update={"timings_ms": timings_ms})

    def catch_up(self) -> None:
        """Try again to write the records that wait."""
        if self.unwritten:
            with self._lock:
                self._write()

    def after(self, board_id: str) -> list[Record] | None:
        """Some of the records that follow this one, in order. None if it is not known."""
        with self._lock:
            waiting = list(self.unwritten)
            if board_id in (ids := [record.id for record in waiting]):
                return waiting[ids.index(board_id) + 1 :][:RECALLED]
            stored = self.records.after(board_id, RECALLED)
        return None if stored is None else [*stored, *waiting][:RECALLED]

    def has_record(self, serial: str, announced_ns: int) -> bool:
        with self._lock:
            candidates = [*self.unwritten, *self.records.latest(RECALLED, serial=serial)]
        return any(announced_ns in record.announced_ns for record in candidates)

    def close(self) -> None:
        self.catch_up()
        self.captures.close()
        if self.forwarder:
            self.forwarder.close()
        self.records.engine.dispose()

    def _keep(self, record: Record, views: list[Capture]) -> None:
        policy, passed = self._settings.keep_captures, record.verdict == Verdict.PASS
        if policy == "all" or (policy != "none" and not passed):
            self.captures.keep(record.id, views)
        elif policy == "sampled" and (self._samples < SAMPLES or time.monotonic() > self._sampled_s + SAMPLE_EVERY_S):
            self._samples, self._sampled_s = self._samples + 1, time.monotonic()
            self.captures.keep(record.id, views, sample=True)

    def _write(
        self, record: Record | None = None, evidence: list[Evidence] | None = None, inspected: Inspected | None = None
    ) -> bool:
        """Those that wait go first, so that the order holds."""
        try:
            while self.unwritten:
                self.records.add(self.unwritten[0])
                self.unwritten.popleft()
            if inspected and (recipe := inspected.recipe) and recipe.id != self._known_recipe_id:
                self.records.add_recipe(note_of(recipe))
                self._known_recipe_id, self._samples = recipe.id, 0
            if record:
                self.records.add(record, evidence or ())
        except WRITE_ERRORS as error:
            self.fault = cause(error)
            return False
        self.fault = ""
        return True
