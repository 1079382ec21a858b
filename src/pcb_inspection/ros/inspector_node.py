"""The `inspector` node: frames in, one result for each board out."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from pcb_inspection_msgs.msg import InspectionResult
from pcb_inspection_msgs.srv import Recall
from rcl_interfaces.msg import SetParametersResult
from rclpy.duration import Duration
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_msgs.msg import Header

from ..cell.inspected import Inspected
from ..cell.metrics import Metrics
from ..cell.recipes import Changeover
from ..cell.recorder import Recorder
from ..cell.station import Station
from ..errors import InputError
from ..store.database import WRITE_ERRORS, cause
from . import parameters
from .convert import result_message
from .diagnostics import input_statuses, records_statuses, status
from .inputs import Inputs
from .inspector_settings import InspectorSettings
from .page_link import PageLink
from .qos import KEPT_RESULTS, RESULTS
from .requests import Requests
from .timers import steady_timer
from .visualizer import Visualizer

HAS_VISION_MSGS = find_spec("vision_msgs") is not None
if HAS_VISION_MSGS:
    from .detections import Detection2DArray, detections_message

_CLOSING_S = 3.0


class InspectorNode(LifecycleNode):
    """Configuring loads the recipe and subscribes. From then on each board gets a result: an error until active."""

    def __init__(self, namespace: str) -> None:
        super().__init__("inspector", namespace=namespace)
        parameters.declare(self, InspectorSettings, read_only=False)
        self.add_on_set_parameters_callback(self._on_set_parameters)
        self._results = self.create_publisher(InspectionResult, "result", KEPT_RESULTS)
        self._detections = self.create_publisher(Detection2DArray, "detections", RESULTS) if HAS_VISION_MSGS else None
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._visualizer = Visualizer(self)
        self._requests = Requests(self)
        self._verdicts: Counter[str] = Counter()
        self._configured: tuple[InspectorSettings, Station, Inputs] | None = None
        self._recorder: Recorder | None = None
        self._parts = ExitStack()
        self._fault = ""  # why the last configuration failed
        self.create_service(Recall, "recall", self._recall)
        steady_timer(self, 1.0, self._publish_diagnostics)

    def on_configure(self, _: Any) -> TransitionCallbackReturn:
        try:
            settings = parameters.read(self, InspectorSettings)
            changeover = Changeover(settings)
            self._recorder = recorder = Recorder(settings, self.get_namespace())
            self._parts.callback(recorder.close)
            metrics = Metrics(recorder, settings.metrics_host, settings.metrics_port) if settings.metrics_port else None
            if metrics:
                self._parts.callback(metrics.close)
            station = Station(changeover, partial(self._publish, recorder, metrics), settings.view_timeout_s)
            self._parts.callback(station.close, _CLOSING_S)
            self._parts.callback(PageLink(self, recorder, station, metrics).close)
            inputs = Inputs(self, settings, station)
            self._parts.callback(inputs.close)
            self._requests.connect(station, inputs, settings.trigger_service)
            self._parts.callback(self._requests.disconnect)
        except Exception as error:  # rclpy would swallow it
            self._parts.close()
            self._fault = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            self.get_logger().error(f"Cannot configure: {self._fault}")
            return TransitionCallbackReturn.FAILURE
        self._configured, self._fault = (settings, station, inputs), ""
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _: Any) -> TransitionCallbackReturn:
        self.get_logger().info("Ready for boards")
        return self._set_active(True)

    def on_deactivate(self, _: Any) -> TransitionCallbackReturn:
        return self._set_active(False)

    def on_cleanup(self, _: Any) -> TransitionCallbackReturn:
        self._set_active(False)
        self._parts.close()
        self._configured = self._recorder = None
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        return self.on_cleanup(state)

    def destroy_node(self) -> None:
        self.on_cleanup(None)
        self._results.wait_for_all_acked(Duration(seconds=0.5))
        self._visualizer.close()
        super().destroy_node()

    def _set_active(self, active: bool) -> TransitionCallbackReturn:
        if self._configured:
            self._configured[1].active = active
        return TransitionCallbackReturn.SUCCESS

    def _on_set_parameters(self, _: Any) -> SetParametersResult:
        reason = "parameters are read when configuring: clean up first. To change the recipe, call load_recipe"
        return SetParametersResult(successful=not self._configured, reason=reason if self._configured else "")

    def _publish(self, recorder: Recorder, metrics: Metrics | None, inspected: Inspected) -> None:
        """Called on the station's thread. The verdict is stored, then goes out, and only then is anything drawn."""
        board = inspected.board
        record = recorder.record(inspected, self._verdicts.total() + 1)
        inspected.result = replace(
            inspected.result, verdict=record.verdict, reason=record.reason, message=record.message
        )
        result = result_message(record)
        self._results.publish(result)
        self._verdicts[result.verdict] += 1
        if board.trigger and board.trigger.request:
            board.trigger.request.set_result(result)
        try:
            if metrics:
                metrics.count(record)
            # An empty list would read as a clean board, so an error has no detections at all.
            has_boxes = result.verdict != result.ERROR and not inspected.has_several_views
            if self._detections and self._detections.get_subscription_count() and has_boxes:
                self._detections.publish(detections_message(result))
            self._visualizer.offer(inspected, result.header)
        except Exception as error:  # the station would answer with a second result
            self.get_logger().error(f"Result {result.sequence} has no detections or views: {error!r}")

    def _recall(self, request: Recall.Request, response: Recall.Response) -> Recall.Response:
        response.known = True
        if not (self._configured and self._recorder):
            return response
        inputs = self._configured[2]
        try:
            records = self._recorder.after(request.after_id) if request.after_id else []
            response.known, response.results = records is not None, list(map(result_message, records or ()))
            if records:
                return response  # some of them may be the overdue boards'
            for board_id, announced_ns in zip(request.overdue_ids, request.overdue_ns, strict=False):
                if inputs.has_heard(announced_ns):
                    continue
                if self._recorder.has_record(board_id, announced_ns):
                    response.recorded_ns.append(announced_ns)
                else:
                    inputs.write_off(board_id, announced_ns)
        except WRITE_ERRORS as error:
            self.get_logger().error(f"The records cannot be read: {cause(error)}", throttle_duration_sec=10)
        return response

    def _publish_diagnostics(self) -> None:
        name = self.get_fully_qualified_name()
        if self._configured and self._recorder:
            settings, station, inputs = self._configured
            self._recorder.catch_up()
            statuses = [self._status(name, station, inputs), *input_statuses(inputs, name, settings.color_timeout_s)]
            statuses += records_statuses(self._recorder, name)
        elif self._fault:
            statuses = [status(name, DiagnosticStatus.ERROR, f"cannot configure: {self._fault}")]
        else:
            statuses = [status(name, DiagnosticStatus.WARN, "not configured")]
        self._diagnostics.publish(
            DiagnosticArray(header=Header(stamp=self.get_clock().now().to_msg()), status=statuses)
        )

    def _status(self, name: str, station: Station, inputs: Inputs) -> DiagnosticStatus:
        inspector = station.changeover.inspector
        state = "teaching" if station.teaching else "not active" if not station.active else "inspecting"
        state = "no recipe is loaded" if state == "inspecting" and not inspector else state
        return status(
            name,
            DiagnosticStatus.OK if state == "inspecting" else DiagnosticStatus.WARN,
            state,
            recipe=inspector.recipe.name if inspector else "",
            waiting=len(station.waiting),
            late_frames=inputs.pairer.late_frames,
            frames_without_id=inputs.frames_without_id,
            drawn=self._visualizer.drawn,
            not_drawn=self._visualizer.skipped,
            **self._verdicts,
        )


def create(namespace: str) -> InspectorNode:
    node = InspectorNode(namespace)
    if node.get_parameter("autostart").value is not False:
        if node.trigger_configure() != TransitionCallbackReturn.SUCCESS:
            node.destroy_node()
            raise SystemExit(2)
        node.trigger_activate()
    return node
