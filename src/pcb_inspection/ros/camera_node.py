"""The `camera` node: simulated boards, a folder or a bag, published as a camera and a barcode reader would."""

import itertools
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from pcb_inspection_msgs.msg import InspectionResult
from pcb_inspection_msgs.srv import LoadRecipe
from pydantic import Field
from rclpy.node import Node
from rclpy.task import Future
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger

from ..cameras.board import SIMULATED_FRAME_ID
from ..capture import Capture
from ..errors import CaptureError, InputError
from ..files import Source, by_board, open_sources
from ..result import ASSEMBLED_LABELS
from ..simulation import CAMERAS, Simulator
from ..store.database import records_folder
from ..support.schema import Strict
from ..teaching import teach
from .convert import image_message
from .parameters import declare_and_read
from .qos import EVERY_MESSAGE
from .timers import steady_timer

_FRAME_ID = "camera_optical_frame"
_RESULT_PATIENCE_S = 30.0
_TEACHING_SEED = 10**9  # beyond the boards on the belt
_OFF_THE_BELT_MM = (10.0, 0.0)

_Views = tuple[str, Iterable[Capture | None]]  # with the board's id


class CameraNodeSettings(Strict):
    replay: str = Field(default="", description="A folder, file or bag to replay once. Empty: simulate boards")
    views: int = Field(default=1, ge=1, le=100, description="How many views of each board a replay has")
    triggered: bool = Field(default=False, description="Publish a board only when the capture service is called")
    period_s: float = Field(default=1.0, ge=0, le=3600, description="The least time from one board to the next")
    wait_for: list[str] = Field(default=[], description="Nodes that must subscribe to result before the first board")
    design_seed: int = Field(default=0, ge=0, le=10**9, description="Which design is simulated")
    size: Literal["small", "medium", "paper"] = Field(default="medium", description="Which camera is simulated")
    records: str = Field(default="", description="The simulated recipe is saved in this folder, under recipes")
    teach_boards: int = Field(
        default=6, ge=0, le=50, description="Give the inspector a recipe from this many simulated good boards first"
    )


class CameraNode(Node):
    """Like a conveyor, it sends the next board only when the last has its result."""

    def __init__(self, namespace: str) -> None:
        super().__init__("camera", namespace=namespace)
        self._settings = settings = declare_and_read(self, CameraNodeSettings)
        self._ids = self.create_publisher(String, "board_id", 9 + settings.views)
        self._colors = self.create_publisher(Image, "color/image", 1 + settings.views)
        self._depths = self.create_publisher(Image, "depth/image", 1 + settings.views)
        self._recipe_loader = self.create_client(LoadRecipe, "load_recipe")
        self._recipe_folder: Path | None = None
        self._started = False
        self._due_s, self._result_due_s = 0.0, 0.0
        self._simulator = None if settings.replay else Simulator(settings.design_seed, CAMERAS[settings.size])
        if self._simulator:
            self._infos = self.create_publisher(CameraInfo, "color/camera_info", 10)
            self._boards = _simulate(self._simulator)
            if settings.teach_boards:
                self._teach(self._simulator)
        else:
            self._boards = self._replay(open_sources([settings.replay]))
        self.create_subscription(InspectionResult, "result", self._on_result, EVERY_MESSAGE)
        self._timer = steady_timer(self, 0.02, self._tick)

    def _teach(self, simulator: Simulator) -> None:
        count = self._settings.teach_boards
        self.get_logger().info(f"Teaching a recipe from {count} simulated good boards")
        good = (simulator.board(_TEACHING_SEED + number).capture for number in range(count))
        recipe = teach(good, "assembled", simulator.mm_per_px, name=f"simulated design {self._settings.design_seed}")
        name = f"simulated-{self._settings.design_seed}-{self._settings.size}"
        self._recipe_folder = (records_folder(self._settings.records) / "recipes" / name).resolve()
        recipe.save(self._recipe_folder)

    def _replay(self, sources: Iterator[Source]) -> Iterator[_Views]:
        for name, views in by_board(sources, self._settings.views):
            yield name.encode(errors="replace").decode(), map(self._read, views)  # a file's name need not be UTF-8

    def _read(self, source: Source) -> Capture | None:
        try:
            return source.read()
        except CaptureError as error:
            self.get_logger().error(f"{source.name!r} is sent as an empty image: {error!r}")
            return None

    def _tick(self) -> None:
        now_s = time.monotonic()
        if not self._started:
            self._start_when_heard()
        elif now_s >= max(self._due_s, self._result_due_s):
            self._due_s, self._result_due_s = now_s + self._settings.period_s, now_s + _RESULT_PATIENCE_S
            if not self._publish_next():
                self.get_logger().info("The replay is over")
                self._timer.cancel()

    def _start_when_heard(self) -> None:
        listeners = {info.node_name for info in self.get_subscriptions_info_by_topic(self.resolve_topic_name("result"))}
        heard = all(publisher.get_subscription_count() for publisher in (self._ids, self._colors, self._depths))
        if not heard or not listeners.issuperset(self._settings.wait_for):
            return
        self._check_alone()
        if self._recipe_folder is None:
            self._started = True
            self.create_service(Trigger, "capture", self._capture)
            if self._settings.triggered:
                self._timer.cancel()
        elif self._recipe_loader.service_is_ready():
            self._timer.cancel()
            request = LoadRecipe.Request(recipe=str(self._recipe_folder))
            self._recipe_loader.call_async(request).add_done_callback(self._on_recipe_loaded)

    def _check_alone(self) -> None:
        if self.count_publishers(self._colors.topic_name) > 1:
            raise InputError(f"another camera publishes {self._colors.topic_name}; to use it, set camera to external")

    def _on_recipe_loaded(self, reply: Future) -> None:
        if not reply.result().success:
            raise InputError(f"the inspector could not load the simulated recipe: {reply.result().message}")
        self._recipe_folder = None
        self._timer.reset()

    def _on_result(self, _: InspectionResult) -> None:
        self._result_due_s = 0.0

    def _capture(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        board_id = self._publish_next()
        response.success, response.message = bool(board_id), board_id or "the replay is over"
        return response

    def _publish_next(self) -> str | None:
        self._check_alone()
        board_id, views = next(self._boards, (None, ()))
        for capture in views:
            self._publish(board_id or "", capture)
        return board_id

    def _publish(self, board_id: str, capture: Capture | None) -> None:
        frame_id = SIMULATED_FRAME_ID if capture and capture.simulated else _FRAME_ID
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=frame_id)
        self._ids.publish(String(data=board_id))
        if self._simulator:
            self._infos.publish(_camera_info(self._simulator, header))
        if capture is None:
            for publisher in (self._depths, self._colors):
                publisher.publish(Image(header=header, encoding="bgr8"))
            return
        if capture.depth_m is not None:
            self._depths.publish(image_message(capture.depth_m, header))
        self._colors.publish(image_message(capture.color, header))


def _simulate(simulator: Simulator) -> Iterator[_Views]:
    """Of each dozen, six are good, five have one of the defects each, and the last lies partly out of view."""
    dozen = [defects for label in ASSEMBLED_LABELS for defects in ([], [label])] + [[], []]
    for number, defects in enumerate(itertools.cycle(dozen), start=1):
        offset_mm = _OFF_THE_BELT_MM if number % len(dozen) == 0 else None
        yield f"SIM-{number:04d}", [simulator.board(number, defects, offset_mm=offset_mm).capture]


def _camera_info(simulator: Simulator, header: Header) -> CameraInfo:
    """The pinhole that has the simulated camera's scale at the board's distance."""
    width, height = simulator.camera.color_size_px
    focal_px, cx, cy = 1000 * simulator.camera.distance_m / simulator.mm_per_px, (width - 1) / 2, (height - 1) / 2
    k = [focal_px, 0.0, cx, 0.0, focal_px, cy, 0.0, 0.0, 1.0]
    return CameraInfo(header=header, width=width, height=height, distortion_model="plumb_bob", d=[0.0] * 5, k=k)


create = CameraNode
