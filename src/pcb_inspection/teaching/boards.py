"""Teaching boards in the golden's frame, kept on disk so that memory does not grow with their number."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..capture import Capture
from ..checks.surface.envelope import Sensor
from ..checks.surface.snapshots import Framing
from ..checks.surface.tiles import Tiles
from ..errors import CaptureError, InputError
from ..recipe.settings import Settings
from ..register.golden import Golden, RegisteredBoard
from ..register.height import Heights


@dataclass(frozen=True, eq=False)
class Board:
    number: int  # from 1, in the order given
    color: np.ndarray  # at the screening level, under the golden's light
    sensor: Sensor
    heights: Heights | None
    snapshot: np.ndarray  # PNG bytes


def registered(golden: Golden, capture: Capture, number: int) -> RegisteredBoard:
    """Raises InputError for a capture that an inspection would not have passed either."""
    try:
        board = golden.register(capture)
        if board.doubts:
            raise board.doubts[0]
    except CaptureError as error:
        raise InputError(f"teaching board {number} cannot be used ({error.reason}): {error}") from error
    return board


def aligned(golden: Golden, board: RegisteredBoard, settings: Settings, number: int) -> Board:
    tiles = Tiles(golden, board, settings.color_margin)
    return Board(number, tiles.joined(), tiles.sensor, board.heights, encoded(Framing(golden).take(board)))


def encoded(snapshot: np.ndarray) -> np.ndarray:
    return cv2.imencode(".png", snapshot)[1].ravel()


class BoardFile:
    """Boards in an unnamed temporary file, which the system removes however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._entries: list[tuple[int, Board]] = []
        self._planes: list[np.ndarray] = []  # only their shapes and types

    def close(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Board]:
        for position, board in self._entries:
            self._file.seek(position)
            planes = [np.empty(like.shape, like.dtype) for like in self._planes]
            for plane in planes:
                self._file.readinto(plane.data)
            yield replace(board, color=planes[0], heights=board.heights and replace(board.heights, mm=planes[1]))

    @property
    def numbers(self) -> list[int]:
        return [board.number for _, board in self._entries]

    @property
    def snapshots(self) -> list[np.ndarray]:
        return [board.snapshot for _, board in self._entries]

    def add(self, board: Board) -> None:
        position = self._file.seek(0, 2)
        self._planes = self._planes or [np.broadcast_to(plane.flat[0], plane.shape) for plane in _planes(board)]
        self._write(board, position)
        empty = np.zeros(0)
        self._entries.append(
            (position, replace(board, color=empty, heights=board.heights and replace(board.heights, mm=empty)))
        )

    def overwrite(self, board: Board) -> None:
        (position,) = (position for position, entry in self._entries if entry.number == board.number)
        self._write(board, position)

    def rows(self, plane: int, top: int, bottom: int) -> np.ndarray:
        """These rows of every board's colour (plane 0) or height (plane 1), stacked."""
        like, offset = self._planes[plane], sum(each.nbytes for each in self._planes[:plane])
        strips = np.empty((len(self), *like[top:bottom].shape), like.dtype)
        for strip, (position, _) in zip(strips, self._entries, strict=True):
            self._file.seek(position + offset + like[:top].nbytes)
            self._file.readinto(strip.data)
        return strips

    def _write(self, board: Board, position: int) -> None:
        self._file.seek(position)
        for plane in _planes(board):
            self._file.write(np.ascontiguousarray(plane).data)


def _planes(board: Board) -> list[np.ndarray]:
    return [board.color, *([board.heights.mm] if board.heights else [])]
