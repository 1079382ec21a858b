"""Teaching boards in the golden's frame, kept on disk so that memory does not grow with their number."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..capture import Capture
from ..errors import CaptureError, InputError
from ..golden import Golden, View
from ..height import Heights
from ..screen.envelope import Sensor
from ..screen.snapshots import Framing
from ..screen.tiles import Tiles
from ..settings import Settings


@dataclass(frozen=True, eq=False)
class Board:
    number: int  # from 1, in the order given
    color: np.ndarray  # at the screening level, under the golden's light
    sensor: Sensor
    heights: Heights | None
    snapshot: np.ndarray  # PNG bytes


def checked_view(golden: Golden, capture: Capture, number: int) -> View:
    """Raises InputError for a capture that an inspection would not have passed either."""
    try:
        view = golden.register(capture)
        if view.doubts:
            raise view.doubts[0]
    except CaptureError as error:
        raise InputError(f"teaching board {number} cannot be used ({error.reason}): {error}") from error
    return view


def aligned(golden: Golden, view: View, settings: Settings, number: int) -> Board:
    tiles = Tiles(golden, view, settings.color_margin)
    return Board(number, tiles.joined(), tiles.sensor, view.heights, encoded(Framing(golden).take(view)))


def encoded(snapshot: np.ndarray) -> np.ndarray:
    return cv2.imencode(".png", snapshot)[1].ravel()


class Shelf:
    """Boards in an unnamed temporary file, which the system removes however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._entries: list[tuple[int, Board]] = []

    def close(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Board]:
        for position, board in self._entries:
            self._file.seek(position)
            color = np.load(self._file)
            yield replace(board, color=color, heights=board.heights and replace(board.heights, mm=np.load(self._file)))

    @property
    def numbers(self) -> list[int]:
        return [board.number for _, board in self._entries]

    @property
    def snapshots(self) -> list[np.ndarray]:
        return [board.snapshot for _, board in self._entries]

    def add(self, board: Board) -> None:
        position = self._file.seek(0, 2)
        np.save(self._file, board.color)
        if board.heights:
            np.save(self._file, board.heights.mm)
        empty = np.zeros(0)
        self._entries.append(
            (position, replace(board, color=empty, heights=board.heights and replace(board.heights, mm=empty)))
        )

    def remove(self, numbers: set[int]) -> None:
        self._entries = [entry for entry in self._entries if entry[1].number not in numbers]
