"""One defect that comes again and again at one place is the process's fault, and somebody must be told."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from ..geometry import centers, overlaps
from ..support.schema import Strict

MOST_ALARMS = 20
_MOST_DEFECTS = 50  # of each board
_SAME_PLACE = 0.5  # of the smaller box


class RepeatSettings(Strict):
    repeat_count: int = Field(
        default=3, ge=0, le=1000, description="This many boards with one defect at one place raise an alarm. 0: never"
    )
    repeat_boards: int = Field(default=20, ge=1, le=1000, description="Among this many boards in a row")


class Repeats:
    """`alarms` stay until `clear`."""

    def __init__(self, settings: RepeatSettings) -> None:
        self._count = settings.repeat_count
        self._boards: deque[tuple[str, np.ndarray, np.ndarray]] = deque(maxlen=settings.repeat_boards)
        self._raised: list[tuple[str, np.ndarray, np.ndarray]] = []
        self.alarms: list[str] = []

    def add(self, recipe: str, labels: Sequence[str], golden_boxes_xyxy: Sequence[Sequence[float]]) -> None:
        names, boxes = np.array(labels[:_MOST_DEFECTS], str), np.reshape(golden_boxes_xyxy, (-1, 4))[:_MOST_DEFECTS]
        self._boards.append((recipe, names, boxes))

        def times_among(boards: Sequence[tuple[str, np.ndarray, np.ndarray]]) -> np.ndarray:
            times = np.zeros(len(names), int)
            for _, other_names, others in (board for board in boards if board[0] == recipe):
                same = (overlaps(boxes, others) >= _SAME_PLACE) & (names[:, None] == other_names)
                times += same.any(1)
            return times

        times = times_among(self._boards)
        for index in np.flatnonzero((times >= self._count) & (times_among(self._raised) == 0)) if self._count else ():
            if len(self.alarms) < MOST_ALARMS:
                x, y = centers(boxes[index])
                self._raised.append((recipe, names[[index]], boxes[[index]]))
                self.alarms.append(
                    f"{times[index]} of the last {len(self._boards)} boards have {names[index]} "
                    f"at ({x:.0f}, {y:.0f}) of the golden image. Recipe: {recipe}"
                )

    def clear(self) -> None:
        self._boards.clear()
        self._raised, self.alarms = [], []
