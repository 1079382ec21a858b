"""The captures that the line has kept, as boards to read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ..capture import Capture
from ..errors import CaptureError
from ..result import Reason
from ..store.captures import capture_folder, kept_ids, read_kept
from ..store.record import Record
from ..store.records import Records


@dataclass(frozen=True, eq=False)
class Kept:
    folder: Path  # of the records
    record: Record

    @property
    def name(self) -> str:
        return self.record.serial or self.record.id

    @property
    def path(self) -> Path:
        return capture_folder(self.folder, self.record.station, self.record.id)

    def read(self) -> list[Capture]:
        """The board's views."""
        views = read_kept(self.folder, self.record.station, self.record.id)
        if views is None:
            raise CaptureError(Reason.COLOR_MISSING, "the capture has been removed to make room")
        return [replace(capture, simulated=self.record.simulated) for capture in views]


def kept_boards(records: Records, folder: Path, wanted: Callable[[Record], bool]) -> list[Kept]:
    """Oldest first."""
    return [Kept(folder, record) for record in records.each(kept_ids(folder)) if wanted(record)]
