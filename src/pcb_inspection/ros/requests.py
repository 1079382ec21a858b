"""The inspector's services and action."""

import concurrent.futures
import time
from collections.abc import Iterator
from typing import Any, get_args

from pcb_inspection_msgs.action import InspectBoard
from pcb_inspection_msgs.srv import LoadRecipe, Teach
from rclpy.action import ActionServer, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.client import Client
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger as TriggerService

from ..cameras.board import Trigger
from ..capture import Capture
from ..cell.station import Station
from ..errors import InputError
from ..files import open_sources
from ..result import Kind
from .inputs import Inputs

_NOT_CONFIGURED = "the inspector is not configured"


class Requests:
    """The callbacks are coroutines, so frames keep arriving while one waits for the station.

    They outlive a clean-up of the node, so that a request that was under way still gets its reply.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._station: Station | None = None
        self._inputs: Inputs | None = None
        self._camera: Client | None = None
        self._awaits_board = False
        self._wake = node.create_guard_condition(lambda: None)
        group = ReentrantCallbackGroup()
        node.create_service(LoadRecipe, "load_recipe", self._load_recipe, callback_group=group)
        node.create_service(Teach, "teach", self._teach, callback_group=group)
        self._action = ActionServer(
            node, InspectBoard, "inspect_board", self._inspect_board, goal_callback=self._accept, callback_group=group
        )

    def connect(self, station: Station, inputs: Inputs, trigger_service: str) -> None:
        self._camera = self._node.create_client(TriggerService, trigger_service) if trigger_service else None
        self._station, self._inputs = station, inputs

    def disconnect(self) -> None:
        if self._camera:
            self._node.destroy_client(self._camera)
        self._station = self._inputs = self._camera = None

    async def _outcome(self, work: "concurrent.futures.Future[Any]") -> Any:
        """Await what the station's thread finishes."""
        finished = Future()
        work.add_done_callback(finished.set_result)
        work.add_done_callback(lambda _: self._wake.trigger())
        await finished
        return work.result()

    async def _change_over(self, work: "concurrent.futures.Future[Any]", response: Any) -> Any:
        try:
            recipe = await self._outcome(work)
        except Exception as error:
            response.message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            return None
        response.success, response.message, response.recipe_id = True, f"the recipe is now {recipe.name}", recipe.id
        return recipe

    async def _load_recipe(self, request: LoadRecipe.Request, response: LoadRecipe.Response) -> LoadRecipe.Response:
        if self._station:
            await self._change_over(self._station.load_recipe(request.recipe), response)
        else:
            response.message = _NOT_CONFIGURED
        return response

    async def _teach(self, request: Teach.Request, response: Teach.Response) -> Teach.Response:
        response.message = self._teaching_fault(request)
        if response.message or not self._station:
            return response
        captures = (
            _read(request.paths) if request.paths else self._station.next_captures(request.boards, request.timeout_s)
        )
        work = self._station.teach(request.recipe, request.kind, request.mm_per_px or None, captures)
        if recipe := await self._change_over(work, response):
            response.notes = list(recipe.notes)
        return response

    def _teaching_fault(self, request: Teach.Request) -> str:
        if not self._station:
            return _NOT_CONFIGURED
        if self._station.teaching:
            return "the inspector is busy teaching"
        if request.kind not in get_args(Kind):
            return f"kind is {request.kind!r}; it must be {' or '.join(get_args(Kind))}"
        if bool(request.paths) == bool(request.boards):
            return "give either paths, or the number of boards to take from the camera"
        return "" if 0 < request.timeout_s <= 86_400 else "timeout_s must be above 0, and a day at most"

    def _accept(self, _: InspectBoard.Goal) -> GoalResponse:
        """One goal at a time: two would both mean the next board."""
        if self._awaits_board or not self._inputs:
            return GoalResponse.REJECT
        self._awaits_board = True
        return GoalResponse.ACCEPT

    async def _inspect_board(self, goal: Any) -> InspectBoard.Result:
        published: concurrent.futures.Future[Any] = concurrent.futures.Future()
        trigger = Trigger(goal.request.board_id, time.time(), time.monotonic(), published)
        if not self._inputs:
            self._awaits_board = False
            goal.abort()
            return InspectBoard.Result()
        self._inputs.add_trigger(trigger)
        if self._camera and self._camera.service_is_ready():
            reply = self._camera.call_async(TriggerService.Request())
            reply.add_done_callback(lambda done: self._on_camera_reply(done.result(), trigger))
        result = await self._outcome(published)
        self._awaits_board = False
        goal.succeed()
        return InspectBoard.Result(result=result)

    def _on_camera_reply(self, reply: TriggerService.Response, trigger: Trigger) -> None:
        if not reply.success:
            self._node.get_logger().warning(f"The camera refused to capture: {reply.message}")
            trigger.arrived_s = float("-inf")  # overdue at once, since no frame will come


def _read(paths: list[str]) -> Iterator[Capture]:
    for source in open_sources(paths):
        yield source.read()
