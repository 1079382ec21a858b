"""One thread that inspects boards in order, and changes or teaches recipes between them."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

from ..cameras.board import Board
from ..capture import Capture
from ..errors import CaptureError, InputError
from ..recipe import Recipe
from ..result import Kind, Reason, Result, Verdict
from ..teaching import teach
from .gathering import Gathering, as_capture_error
from .inspected import Inspected
from .recipes import Changeover


@dataclass(eq=False)
class _Order:
    work: Callable[[], Recipe]
    done: "Future[Recipe]" = field(default_factory=Future)


class Station:
    """Calls `deliver` exactly once for each submitted board, in order, from its own thread."""

    def __init__(
        self, changeover: Changeover, deliver: Callable[[Inspected], None], view_timeout_s: float = 30
    ) -> None:
        self._view_timeout_s = view_timeout_s
        self._gathering: Gathering | None = None
        self.changeover = changeover
        self.active = False  # while it is not, boards get an error
        self.teaching = False
        self.orders: set[Future[Recipe]] = set()  # changes of recipe that are not done yet
        self.waiting: deque[Board] = deque()
        self._deliver = deliver
        self._jobs: queue.SimpleQueue[Board | _Order | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="station", daemon=True)
        self._thread.start()

    def submit(self, board: Board) -> None:
        self.waiting.append(board)
        self._jobs.put(board)

    def load_recipe(self, recipe: str) -> "Future[Recipe]":
        return self._order(lambda: self.changeover.load(recipe))

    def teach(self, recipe: str, kind: Kind, mm_per_px: float | None, captures: Iterable[Capture]) -> "Future[Recipe]":
        """Teach, save and change over. `captures` are consumed on the station's thread."""

        def work() -> Recipe:
            folder = self.changeover.folder_of(recipe)
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise InputError(f"{folder} exists already; name a new folder")
            teach(captures, kind, mm_per_px, name=folder.name).save(folder)
            return self.changeover.load(recipe)

        self.teaching = True
        done = self._order(work)
        done.add_done_callback(lambda _: setattr(self, "teaching", False))
        return done

    def next_captures(self, count: int, timeout_s: float) -> Iterator[Capture]:
        """The next usable boards from the camera, for `teach`. They prove nothing, so their verdict is error."""
        taken = 0
        while taken < count:
            try:
                job = self._jobs.get(timeout=timeout_s)
            except queue.Empty:
                raise InputError(f"{taken} of {count} boards came, and then none for {timeout_s:g} s") from None
            if job is None:
                self._jobs.put(None)
                raise InputError("the inspector was stopped while it was teaching")
            if isinstance(job, _Order):
                job.done.set_exception(InputError("the inspector is busy teaching"))
            elif capture := self._take_for_teaching(job, f"taught as good board {taken + 1} of {count}, not inspected"):
                taken += 1
                yield capture

    def close(self, timeout_s: float) -> None:
        """Give the boards that still wait an error, and end the thread."""
        self.active = False
        self._jobs.put(None)
        self._thread.join(timeout_s)

    def _order(self, work: Callable[[], Recipe]) -> "Future[Recipe]":
        order = _Order(work)
        self.orders.add(order.done)
        order.done.add_done_callback(self.orders.discard)
        self._jobs.put(order)
        return order.done

    def _work(self) -> None:
        while True:
            try:
                job = self._jobs.get(timeout=self._view_timeout_s if self._gathering else None)
            except queue.Empty:
                self._close_gathering()
                continue
            if not (isinstance(job, Board) and self._gathering and self._gathering.takes(job)):
                self._close_gathering()
            if job is None:
                return
            if isinstance(job, Board):
                self.waiting.popleft()
                self._take(job)
            else:
                try:
                    job.done.set_result(job.work())
                except Exception as error:
                    job.done.set_exception(error)
            del job  # or its frames would be held until the next one

    def _take(self, board: Board) -> None:
        if not self._gathering:
            try:
                if not self.active:
                    raise CaptureError(Reason.NOT_READY, "the inspector is not active")
                inspector = self.changeover.inspector_for(board.board_id)
            except Exception as error:
                return self._hand_over(_failed(board, error))
            self._gathering = Gathering(inspector)
        self._gathering.add(board)
        return self._close_gathering() if self._gathering.is_whole else None

    def _close_gathering(self) -> None:
        gathering, self._gathering = self._gathering, None
        if gathering:
            self._hand_over(gathering.concluded())

    def _hand_over(self, inspected: Inspected) -> None:
        try:
            self._deliver(inspected)
        except Exception as error:
            self._deliver(_failed(inspected.board, error, inspected.recipe))

    def _take_for_teaching(self, board: Board, message: str) -> Capture | None:
        self.waiting.popleft()
        try:
            capture = board.capture(with_depth=board.depth is not None)  # teaching refuses a mix
        except Exception as error:
            self._deliver(_failed(board, error))
            return None
        self._deliver(_failed(board, CaptureError(Reason.NOT_READY, message)))
        return capture


def _failed(board: Board, error: Exception, recipe: Recipe | None = None) -> Inspected:
    error = as_capture_error(board, error)
    recipe_id = recipe.id if recipe else ""
    return Inspected(
        board, Result(Verdict.ERROR, error.reason, str(error), recipe_id=recipe_id, simulated=board.simulated), recipe
    )
