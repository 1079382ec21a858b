"""Whole captures, kept beside the records within a budget of disk space."""

import logging
import shutil
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count, takewhile
from pathlib import Path
from urllib.parse import quote

from ..capture import Capture
from ..files import read_capture
from ..files.tiff import write_uncompressed

_SAMPLE_FILE = "sample"
SAMPLES = 12
_BEHIND_BYTES = 50 * 10**6  # with this much unwritten, captures are skipped
_RESERVED_SHARE = 0.05  # of the disk, for the records,
_RESERVED_BYTES = 2 * 10**9  # but no more than this

_log = logging.getLogger(__name__)


def capture_folder(records: Path, station: str, board_id: str = "") -> Path:
    return records / "captures" / f"station-{quote(station, safe='')}" / board_id


def kept_ids(records: Path) -> list[str]:
    """Of every station in the folder, oldest first."""
    return sorted(folder.name for folder in records.glob("captures/station-*/[0-9a-f]*"))


def read_kept(records: Path, station: str, board_id: str) -> list[Capture] | None:
    """The board's views. None if it was not kept, or has been pruned. Raises CaptureError."""
    folder = capture_folder(records, station, board_id)
    if not folder.is_dir():
        return None
    later = takewhile(lambda files: files[0].exists(), (_files(folder, number) for number in count(2)))
    return [read_capture(color, depth if depth.exists() else None) for color, depth in (_files(folder, 1), *later)]


def write_kept(views: Sequence[Capture], folder: Path) -> None:
    """Uncompressed: compressing a full frame would take ten times as long as inspecting it."""
    for number, capture in enumerate(views, 1):
        color, depth = _files(folder, number)
        write_uncompressed(capture.color, color)
        if capture.depth_m is not None:
            write_uncompressed(capture.depth_m.astype("float32", copy=False), depth)


def _files(folder: Path, view: int) -> tuple[Path, Path]:
    name = "board" if view == 1 else f"board_view{view}"
    return folder / f"{name}.tiff", folder / f"{name}_depth.tiff"


class Captures:
    """Writes on a thread of its own, and removes the oldest to make room. It never touches a record."""

    def __init__(self, records: Path, station: str, budget_bytes: float) -> None:
        self._records, self._folder = records, capture_folder(records, station)
        self._budget_bytes = budget_bytes
        self._draft = self._folder / ".draft"
        self._kept = {folder: _bytes_in(folder) for folder in sorted(self._folder.glob("[0-9a-f]*"))}
        self._kept_bytes = sum(self._kept.values())
        self._samples = deque(folder for folder in self._kept if (folder / _SAMPLE_FILE).exists())
        self._pruning = threading.Lock()
        self._thread = ThreadPoolExecutor(1, "captures")
        self._unwritten_bytes: dict[str, int] = {}
        self.skipped = 0

    def keep(self, board_id: str, views: Sequence[Capture], sample: bool = False) -> None:
        """Returns at once. A capture is skipped when the disk is too slow or too full for it.

        Of samples, which are good boards to teach from, only the last few stay.
        """
        if sum(self._unwritten_bytes.copy().values()) < _BEHIND_BYTES:
            self._unwritten_bytes[board_id] = sum(capture.nbytes for capture in views)
            self._thread.submit(self._write, board_id, views, sample)
        else:
            self.skipped += not sample

    def make_room(self, size_bytes: int = 0) -> bool:
        """Whether that much now fits, both in the budget and on the disk."""
        with self._pruning:
            while not (fits := self._fits(size_bytes)) and self._kept and size_bytes <= self._budget_bytes:
                self._remove(next(iter(self._kept)))
            return fits

    def close(self) -> None:
        self._thread.shutdown()

    def _fits(self, size_bytes: int) -> bool:
        disk = shutil.disk_usage(self._records)
        reserve = min(_RESERVED_SHARE * disk.total, _RESERVED_BYTES)
        return self._kept_bytes + size_bytes <= self._budget_bytes and size_bytes + reserve <= disk.free

    def _remove(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        self._kept_bytes -= self._kept.pop(folder, 0)

    def _write(self, board_id: str, views: Sequence[Capture], sample: bool) -> None:
        try:
            if not self.make_room(self._unwritten_bytes[board_id]):
                self.skipped += 1
                return
            shutil.rmtree(self._draft, ignore_errors=True)
            self._draft.mkdir(parents=True)
            write_kept(views, self._draft)
            if sample:
                (self._draft / _SAMPLE_FILE).touch()
            folder = self._draft.rename(self._folder / board_id)
            with self._pruning:
                self._kept[folder] = _bytes_in(folder)
                self._kept_bytes += self._kept[folder]
                self._samples += [folder] * sample
                while len(self._samples) > SAMPLES:
                    self._remove(self._samples.popleft())
        except OSError as error:
            self.skipped += 1
            shutil.rmtree(self._draft, ignore_errors=True)
            _log.warning("The capture of board %s was not kept: %s", board_id, error)
        finally:
            del self._unwritten_bytes[board_id]


def _bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("*"))
