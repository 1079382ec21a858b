"""From the PLC's triggers to the inspector's action, and back."""

from functools import partial

from pcb_inspection_msgs.action import InspectBoard
from pcb_inspection_msgs.srv import LoadRecipe
from pydantic import Field
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from ..cell.handshake import Handshake, Request
from ..support.schema import Strict
from .timers import steady_timer


class PlcSettings(Strict):
    plc_port: int = Field(default=0, ge=0, le=65535, description="Serve Modbus TCP on this port. 0: no PLC")
    plc_host: str = Field(default="127.0.0.1", min_length=1, description="And on this address of this machine")
    plc_recipes: list[str] = Field(default=[], description="The recipes that the PLC asks for as 1, 2 and so on")
    plc_deadline_s: float = Field(default=15.0, ge=0.1, le=3600, description="A trigger gets error after this long")
    plc_heartbeat_s: float = Field(
        default=3.0, ge=0, le=3600, description="The PLC's heartbeat must change this often. 0: it has none"
    )


class Plc:
    def __init__(self, node: Node, settings: PlcSettings) -> None:
        from ..cell.modbus import ModbusServer

        self._recipes = settings.plc_recipes
        self._recipe, self._recipe_id = 0, ""  # what the PLC last had loaded
        self._handshake = Handshake(settings.plc_deadline_s, settings.plc_heartbeat_s)
        self._server = ModbusServer(self._handshake, settings.plc_host, settings.plc_port)
        self._inspector = ActionClient(node, InspectBoard, "inspect_board")
        self._loader = node.create_client(LoadRecipe, "load_recipe")
        steady_timer(node, 0.01, self._poll)

    @property
    def is_alive(self) -> bool:
        return self._handshake.plc_is_alive

    def report(self, holding: bool, alarm: bool) -> None:
        self._handshake.report(self._inspector.server_is_ready(), holding, alarm, self._recipe)

    def close(self) -> None:
        self._server.close()

    def _poll(self) -> None:
        if not (request := self._handshake.take()):
            return
        if request.recipe > len(self._recipes):
            self._handshake.answer(request, "error", "no_recipe")
        elif request.recipe in (0, self._recipe):
            self._inspect(request)
        else:
            loading = self._loader.call_async(LoadRecipe.Request(recipe=self._recipes[request.recipe - 1]))
            loading.add_done_callback(partial(self._on_loaded, request))

    def _on_loaded(self, request: Request, reply: Future) -> None:
        if not reply.result().success:
            self._handshake.answer(request, "error", "no_recipe")
            return
        self._recipe, self._recipe_id = request.recipe, reply.result().recipe_id
        if self._handshake.is_open(request):
            self._inspect(request)

    def _inspect(self, request: Request) -> None:
        self._inspector.send_goal_async(InspectBoard.Goal()).add_done_callback(partial(self._on_accepted, request))

    def _on_accepted(self, request: Request, answer: Future) -> None:
        if answer.result().accepted:
            answer.result().get_result_async().add_done_callback(partial(self._on_result, request))
        else:
            self._handshake.answer(request, "error", "not_ready")

    def _on_result(self, request: Request, outcome: Future) -> None:
        result = outcome.result().result.result
        if result.recipe_id != self._recipe_id:  # the inspector was restarted, or somebody else changed over
            self._recipe = 0
            if request.recipe and result.verdict != result.ERROR:
                self._handshake.answer(request, "error", "no_recipe")
        self._handshake.answer(request, result.verdict, result.reason, len(result.defects), result.simulated)
