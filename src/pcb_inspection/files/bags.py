"""ROS 2 bags, MCAP or sqlite3, read without ROS."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..cameras.recording import boards_in
from ..cameras.settings import CameraSettings
from ..capture import Capture
from ..errors import CaptureError, InputError
from ..result import Reason
from .finding import images_in
from .topics import Topics, choose_streams

_BAG_SUFFIXES = (".mcap", ".db3")


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata.yaml").is_file() or bool(_storage_files(path) and not images_in(path))
    return path.suffix.lower() in _BAG_SUFFIXES and path.exists()


@dataclass(frozen=True)
class RecordedBoard:
    name: str
    path: Path
    content: Capture | CaptureError

    def read(self) -> Capture:
        if isinstance(self.content, CaptureError):
            raise self.content
        return self.content


class Bag:
    """The boards of a bag, paired and decoded as on the line. Raises InputError if the bag cannot be opened.

    A bag that breaks off, or holds fewer messages than its metadata says, ends with a board that cannot be read.
    """

    def __init__(self, path: Path, topics: Topics, settings: CameraSettings) -> None:
        self._path, self._settings = path, settings
        try:
            with self._reader() as reader:
                self._streams = choose_streams(reader, _deserialize, topics)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except Exception as error:  # rosbags passes on the errors of sqlite, YAML and its decompressors
            raise InputError(
                f"{path}: the bag is damaged or was not closed; try `ros2 bag reindex` ({error})"
            ) from error

    def __iter__(self) -> Iterator[RecordedBoard]:
        name = self._path.absolute().stem
        faults: list[str] = []
        boards = boards_in(self._messages(faults), self._settings, with_depth="depth" in self._streams.values())
        for number, board in enumerate(boards, 1):
            content: Capture | CaptureError
            try:
                content = board.capture()  # now, so that a waiting board does not hold its messages as well
            except CaptureError as error:
                content = error
            yield RecordedBoard(board.board_id or f"{name}_{number:04d}", self._path, content)
        for fault in faults:
            yield RecordedBoard(f"{name}_unread", self._path, CaptureError(Reason.BAD_IMAGE, f"{self._path}: {fault}"))

    def _reader(self) -> Any:
        from rosbags.rosbag2 import Reader

        if self._path.is_dir() and not (self._path / "metadata.yaml").exists():
            files = _storage_files(self._path)
            if len(files) > 1:
                raise InputError("the folder has no metadata.yaml; name its bag files instead")
            return Reader(files[0])
        return Reader(self._path)

    def _messages(self, faults: list[str]) -> Iterator[tuple[str, float, Any]]:
        """Each message as (stream, log time in seconds, message). What goes wrong is added to `faults`."""
        count = 0
        try:
            with self._reader() as reader:
                connections = [connection for connection in reader.connections if connection.topic in self._streams]
                for connection, time_ns, data in reader.messages(connections):
                    yield self._streams[connection.topic], time_ns / 1e9, _deserialize(data, connection.msgtype)
                    count += 1
                expected = sum(connection.msgcount for connection in connections)
        except Exception as error:  # as when opening
            faults.append(f"the bag is damaged after {count} messages ({error})")
            return
        if count != expected:
            faults.append(f"{count} messages were read, but the bag's metadata lists {expected}")


def _storage_files(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.suffix.lower() in _BAG_SUFFIXES]


def _deserialize(data: bytes, message_type: str) -> Any:
    return _typestore().deserialize_cdr(data, message_type)


@cache
def _typestore() -> Any:
    """The sensor messages are the same in every ROS 2 release, and bags before Iron carry no definitions."""
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS2_JAZZY)
