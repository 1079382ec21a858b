"""The `console` node: prints each board's verdict and bin, and saves its picture."""

import time
from collections import Counter, OrderedDict
from pathlib import Path

from pcb_inspection_msgs.msg import CellState, InspectionResult
from pydantic import Field
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage

from ..errors import InputError
from ..support.schema import Strict
from .parameters import declare_and_read
from .qos import EVERY_KEPT, EVERY_MESSAGE

_LAST_PICTURE_S = 1.0
_REMEMBERED = 1000


class ConsoleSettings(Strict):
    boards: int = Field(default=0, ge=0, le=10**9, description="End the line after this many boards. 0: never")
    pictures: str = Field(default="", description="Each run saves its annotated pictures in a new folder in this one")


class ConsoleNode(Node):
    def __init__(self, namespace: str) -> None:
        super().__init__("console", namespace=namespace)
        self._settings = declare_and_read(self, ConsoleSettings)
        self._results: OrderedDict[int, InspectionResult] = OrderedDict()
        self._bins: dict[int, str] = {}
        self._pictures: list[CompressedImage] = []
        self._totals: Counter[str] = Counter()
        self._folder = _new_folder(Path(self._settings.pictures).expanduser()) if self._settings.pictures else None
        if self._folder:
            self.create_subscription(CompressedImage, "annotated/compressed", self._on_picture, EVERY_MESSAGE)
        self.create_subscription(CellState, "cell/handled", self._on_handled, EVERY_KEPT)
        self.create_subscription(InspectionResult, "result", self._on_result, EVERY_KEPT)

    def _on_result(self, result: InspectionResult) -> None:
        self._results[result.sequence] = result
        if len(self._results) > _REMEMBERED:
            self._results.popitem(last=False)
        self._catch_up()

    def _on_handled(self, state: CellState) -> None:
        self._bins[state.last_sequence] = state.last_bin
        self._catch_up()

    def _on_picture(self, picture: CompressedImage) -> None:
        self._pictures = [*self._pictures[-10:], picture]
        self._catch_up()

    def _catch_up(self) -> None:
        """The three topics arrive in any order."""
        for sequence in [sequence for sequence in self._bins if sequence in self._results]:
            self._report(self._results[sequence], self._bins.pop(sequence))
        self._pictures = [picture for picture in self._pictures if not self._save(picture)]

    def _report(self, result: InspectionResult, bin_name: str) -> None:
        if 0 < self._settings.boards <= self._totals.total():
            return
        print(describe(result, bin_name), flush=True)
        self._totals[bin_name] += 1
        if self._totals.total() == self._settings.boards:
            self.create_timer(_LAST_PICTURE_S, self._finish)

    def _save(self, picture: CompressedImage) -> bool:
        result = next((r for r in reversed(self._results.values()) if r.header == picture.header), None)
        if result and self._folder and not 0 < self._settings.boards < result.sequence:
            (self._folder / f"{result.sequence:04d}-{result.verdict}.jpg").write_bytes(picture.data)
        return result is not None

    def _finish(self) -> None:
        bins = ", ".join(f"{count} in {name}" for name, count in sorted(self._totals.items()))
        print(f"{self._totals.total()} boards: {bins}.", flush=True)
        if self._folder:
            print(f"The annotated pictures are in {self._folder.resolve()}", flush=True)
        raise SystemExit(0)


def describe(result: InspectionResult, bin_name: str) -> str:
    labels = Counter(defect.label for defect in result.defects)
    found = ", ".join(label if count == 1 else f"{count}× {label}" for label, count in labels.items())
    if result.units or any(defect.designator or defect.note for defect in result.defects):
        found = result.message if result.verdict != result.ERROR else ""
    if not found and result.reason:
        found = f"{result.reason}: {result.message}"
    total_ms = "".join(f"{timing.ms:.0f} ms" for timing in result.timings if timing.stage == "total")
    name = (result.board_id or f"board {result.sequence}") + (" (simulated)" if result.simulated else "")
    return f"{name:<22} {result.verdict:<5} -> {bin_name + ' bin':<10} {total_ms:>7}  {found}".rstrip()


def _new_folder(parent: Path) -> Path:
    try:
        parent.mkdir(parents=True, exist_ok=True)
        folder = parent / time.strftime("%Y%m%d-%H%M%S")
        folder.mkdir()
    except OSError as error:
        raise InputError(f"pictures: cannot make a folder in {parent}: {error.strerror}") from error
    return folder


create = ConsoleNode
