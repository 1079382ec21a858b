"""Sort board ids, colour frames and depth frames into boards: each board once, in order, and never mixed."""

import math
import zlib
from bisect import bisect_right, insort
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ..errors import CaptureError
from ..result import Reason
from .board import Board, Frame, Trigger
from .settings import CameraSettings

# How long a doubtful match waits for a better one that may still be on its way.
SETTLE_S = 0.05
_REMEMBERED = 64
_STREAMED_DEPTHS = 16
_CERTAIN = -1.0


class Pairer:
    """Add messages as they come, and call `boards` after each and as time passes.

    A trigger belongs to the first colour frame published after it. Publication times decide that, not arrivals,
    because a small message overtakes a large one. The time from one trigger to the next is called its slot.
    """

    def __init__(self, settings: CameraSettings) -> None:
        self.settings = settings
        self.wait_for_depth = True
        self.is_color_only: Callable[[str], bool] = lambda board_id: False
        self.expected: set[str] = set()  # those of board_id, color_info and depth_info that are worth waiting for
        self.infos: dict[str, Any] = {}  # the latest color_info and depth_info
        self.late_frames = 0  # frames of boards that already had their result
        self._triggers: list[Trigger] = []
        self._colors: list[Frame] = []
        self._depths: list[Frame] = []
        self._slot_starts_s = [-math.inf]
        self._closed: deque[Board] = deque(maxlen=_REMEMBERED)  # without their pixels
        self._last_color_sent_s = -math.inf
        self._last_depth_checksum = -1
        self._reported_lost = 0  # boards closed without colour since the last colour frame

    def frames(self, stream: str) -> list[Frame]:
        """Those of "color" or "depth" that still wait."""
        return self._colors if stream == "color" else self._depths

    @property
    def pending(self) -> bool:
        return bool(self._triggers or self._colors or self._depths)

    def forget(self) -> None:
        """Forget the times of earlier boards. None may be pending."""
        self._slot_starts_s = [-math.inf]
        self._closed.clear()
        self._last_color_sent_s = -math.inf

    def add_trigger(self, trigger: Trigger) -> None:
        insort(self._triggers, trigger, key=lambda other: other.sent_s)
        insort(self._slot_starts_s, trigger.sent_s)
        del self._slot_starts_s[1 : -len(self._triggers) - _REMEMBERED]

    def add_color(self, color: Frame) -> None:
        given_up = any(
            not old.color and old.depth and old.depth.stamp_ns == color.stamp_ns != 0 for old in self._closed
        )
        if given_up or self._is_doubled("color", color) or self._is_overtaken("color", color):
            self.late_frames += 1
        else:
            self._colors.append(color)

    def add_depth(self, depth: Frame) -> None:
        awaited = any(color.stamp_ns == depth.stamp_ns != 0 for color in self._colors)
        if self._is_doubled("depth", depth) or (self._is_overtaken("depth", depth) and not awaited):
            self.late_frames += 1
        elif self.wait_for_depth:
            self._depths.append(depth)
        if self.settings.free_running:
            del self._depths[:-_STREAMED_DEPTHS]

    def boards(self, now_s: float) -> Iterator[Board]:
        """The boards that are complete, or never will be. With `now_s` infinite, all of them."""
        while self._colors:
            color = self._colors[0]
            self._join_triggers(color.sent_s)
            trigger = self._trigger_of(color)
            if not trigger and self.settings.free_running:
                del self._colors[0]
                continue
            if self._is_ahead(color, trigger, now_s):
                return
            board = self._complete(Board(self.settings, trigger, color, infos=dict(self.infos)), color, now_s)
            if board is None:
                return
            yield from self._close_up_to(board, color)
        overdue_s = now_s - self.settings.color_timeout_s
        if self._triggers and self._triggers[0].arrived_s < overdue_s:
            self._join_triggers(math.inf)
        triggers = [trigger for trigger in self._triggers if trigger.arrived_s < overdue_s]
        slots = {trigger.sent_s for trigger in triggers}
        depths = [depth for depth in self._depths if depth.arrived_s < overdue_s or self._slot(depth) in slots]
        yield from self._close_without_color(triggers, self._without_spares(depths))

    def _is_doubled(self, stream: str, frame: Frame) -> bool:
        """The same shot once more. Only while the first still waits can depth be told from depth that is stale."""
        others = self._depths if stream == "depth" else [*self._colors, *(old.color for old in self._closed)]
        return any(other and (other.stamp_ns, other.digest) == (frame.stamp_ns, frame.digest) for other in others) and (
            frame.stamp_ns != 0
        )

    def _is_overtaken(self, stream: str, frame: Frame) -> bool:
        """Whether it was taken in the slot of a board that lacks it, and published only after a later board's id."""
        index = bisect_right(self._slot_starts_s, frame.stamp_ns / 1e9 + self.settings.pair_tolerance_s) - 1
        slot = self._slot_starts_s[index]
        if not index or slot >= self._slot(frame) or self.settings.pairing == "trigger":
            return False
        frames = [*self.frames(stream), *(getattr(old, stream) for old in self._closed)]
        return not any(other and self._slot(other) == slot for other in frames)

    def _join_triggers(self, until_s: float) -> None:
        """Make one trigger of two that announce one board: a barcode read twice, or a request and its id."""
        for first, second in list(pairwise(self._triggers)):
            one_board = first.request or first.board_id == second.board_id or (second.request and not second.board_id)
            frame_between = any(self._slot(depth) == first.sent_s for depth in self._depths)
            in_time = self._last_color_sent_s < first.sent_s and second.sent_s <= until_s
            if one_board and in_time and (self.settings.free_running or not frame_between):
                second.board_id = first.board_id or second.board_id
                second.announced_ns = first.announced_ns + second.announced_ns
                second.request = first.request or second.request
                self._triggers.remove(first)

    def _is_ahead(self, color: Frame, trigger: Trigger | None, now_s: float) -> bool:
        """Whether to wait for an id or a CameraInfo that the frame may have overtaken.

        A large frame can push a small message out of shared memory, and DDS then sends that again seconds later.
        """
        missing = self.expected - set(self.infos)
        if trigger or self._slot_starts_s[-1] > color.sent_s:  # ids keep their order, so a later one settles it
            missing.discard("board_id")
        if now_s - color.arrived_s < self.settings.depth_timeout_s:
            return bool(missing)
        self.expected -= missing  # so that a silent publisher delays one board, not all
        return False

    def _slot(self, frame: Frame) -> float:
        return self._slot_starts_s[bisect_right(self._slot_starts_s, frame.sent_s) - 1]

    def _trigger_of(self, color: Frame) -> Trigger | None:
        slot = self._slot(color)
        unused = slot > self._last_color_sent_s
        return next((trigger for trigger in self._triggers if unused and trigger.sent_s == slot), None)

    def _gap_ns(self, color: Frame, depth: Frame) -> float:
        """How far apart the stamps are: infinite if the frames cannot be one board's, _CERTAIN if they must be."""
        gap_ns = abs(color.stamp_ns - depth.stamp_ns)
        if gap_ns == 0 and depth.stamp_ns and not self._is_repeated(depth):
            return _CERTAIN
        near = gap_ns <= self.settings.pair_tolerance_s * 1e9 and self._slot(color) == self._slot(depth)
        return gap_ns if near else math.inf

    def _is_repeated(self, depth: Frame) -> bool:
        return any(old.depth and old.depth.stamp_ns == depth.stamp_ns != 0 for old in self._closed)

    def _complete(self, board: Board, color: Frame, now_s: float) -> Board | None:
        """The board with its depth, or with the reason why it has none; None while that is still open."""
        if not self.wait_for_depth or self.is_color_only(board.board_id):
            return board
        if self.settings.pairing == "trigger" and board.trigger:
            fresh = (d for d in self._depths if self._slot(d) == self._slot(color) and not self._is_repeated(d))
            if depth := next(fresh, None):
                return replace(board, depth=depth)
        elif depth := self._nearest_depth(color):
            settled = now_s - max(color.arrived_s, depth.arrived_s) >= SETTLE_S
            return replace(board, depth=depth) if settled or self._gap_ns(color, depth) == _CERTAIN else None

        # Each stream keeps its order, so once a later board has its depth, this one's will not come.
        overtaken = any(self._gap_ns(later, d) == _CERTAIN for later in self._colors[1:] for d in self._depths)
        if not overtaken and now_s - color.arrived_s < self.settings.depth_timeout_s:
            return None
        strays = (d for d in self._depths if self._slot(d) == self._slot(color) and not self._fits_later_color(d))
        if stray := next(strays, None):
            gap_s = (stray.stamp_ns - color.stamp_ns) / 1e9
            fault = CaptureError(
                Reason.DEPTH_STALE,
                f"no depth frame is surely this board's: the one that came is stamped {gap_s:+.3f} s from the colour, "
                f"and pair_tolerance_s is {self.settings.pair_tolerance_s}",
            )
            return replace(board, depth=stray, depth_fault=fault)
        return replace(board, depth_fault=CaptureError(Reason.DEPTH_MISSING, "the colour image came without its depth"))

    def _nearest_depth(self, color: Frame) -> Frame | None:
        """The depth frame nearest in time, if `color` is also the nearest to it. A tie proves nothing."""
        gaps = [self._gap_ns(color, depth) for depth in self._depths]
        gap = min(gaps, default=math.inf)
        if gap == math.inf or gaps.count(gap) > 1:
            return None
        depth = self._depths[gaps.index(gap)]
        if any(self._gap_ns(later, depth) <= gap for later in self._colors[1:]):
            return None
        earlier = (old.color for old in self._closed if old.color and old.color.stamp_ns != color.stamp_ns)
        return None if any(abs(other.stamp_ns - depth.stamp_ns) <= gap for other in earlier) else depth

    def _fits_later_color(self, depth: Frame) -> bool:
        return any(self._gap_ns(later, depth) < self._gap_ns(self._colors[0], depth) for later in self._colors[1:])

    def _close_up_to(self, board: Board, color: Frame) -> Iterator[Board]:
        """Close `board`, after those before it whose colour frame was lost."""
        before_s = board.depth.sent_s if board.depth else self._slot(color)
        skipped = [depth for depth in self._depths if depth.sent_s < before_s]
        orphans = self._without_spares([depth for depth in skipped if not self._fits_later_color(depth)])
        earlier = [trigger for trigger in self._triggers if trigger.sent_s <= color.sent_s]
        lost = 0 if self.settings.free_running else color.lost_before
        unexplained = lost - self._reported_lost - max(len(earlier) - 1, len(orphans))
        # If a frame was lost in this slot, the id may be that frame's. An error is safe; a wrong id is not.
        if unexplained > 0 or any(self._slot(depth) == self._slot(color) for depth in orphans):
            board.trigger = None
        yield from self._close_without_color([other for other in earlier if other is not board.trigger], orphans)
        for _ in range(lost - self._reported_lost):
            yield self._close(Board(self.settings))
        self._last_color_sent_s, self._reported_lost = color.sent_s, 0
        if self.settings.refuse_repeated_depth and board.depth and board.depth.message:
            previous, self._last_depth_checksum = self._last_depth_checksum, zlib.crc32(board.depth.message.data)
            if previous == self._last_depth_checksum:
                board.depth_fault = CaptureError(Reason.DEPTH_STALE, "the camera sent the last board's depth again")
        yield self._close(board)

    def _close_without_color(self, triggers: list[Trigger], depths: list[Frame]) -> Iterator[Board]:
        boards = {trigger.sent_s: Board(self.settings, trigger) for trigger in triggers}
        for depth in depths:
            board = boards.get(self._slot(depth))
            if board and not board.depth:
                board.depth = depth
            else:
                boards[depth.sent_s] = Board(self.settings, depth=depth)
        for _, board in sorted(boards.items()):
            self._reported_lost += 1
            yield self._close(board)

    def _without_spares(self, depths: list[Frame]) -> list[Frame]:
        """Forget those that stand for no board of their own: frames of a stream, and frames that came late."""
        spares = depths if self.settings.free_running else [depth for depth in depths if self._is_late(depth)]
        self.late_frames += 0 if self.settings.free_running else len(spares)
        self._depths = [depth for depth in self._depths if depth not in spares]
        return [depth for depth in depths if depth not in spares]

    def _is_late(self, depth: Frame) -> bool:
        return self._is_repeated(depth) or any(
            (old.color and self._gap_ns(old.color, depth) < math.inf)
            or (old.trigger and old.trigger.sent_s == self._slot(depth))
            for old in self._closed
            if not old.depth
        )

    def _close(self, board: Board) -> Board:
        self._triggers = [trigger for trigger in self._triggers if trigger is not board.trigger]
        self._colors = [color for color in self._colors if color is not board.color]
        self._depths = [depth for depth in self._depths if depth is not board.depth]
        color, depth = (frame and replace(frame, message=None) for frame in (board.color, board.depth))
        self._closed.append(Board(self.settings, board.trigger, color, depth))
        return board
