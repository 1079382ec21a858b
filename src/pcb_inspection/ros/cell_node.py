"""The `cell` node: sends each inspected board to its bin, and answers the PLC."""

from typing import Literal

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from pcb_inspection_msgs.msg import CellState, InspectionResult
from pcb_inspection_msgs.srv import ResetCell
from pydantic import Field
from rclpy.node import Node
from std_msgs.msg import Header

from ..cell.repeats import Repeats, RepeatSettings
from ..cell.router import Bins, Router
from ..store.database import open_database, records_folder
from ..store.journal import Journal, Ticket
from ..store.settings import StoreSettings
from .arrivals import Arrivals
from .convert import pose_message, pose_of, stamp_ns
from .diagnostics import status
from .parameters import declare_and_read
from .plc import Plc, PlcSettings
from .qos import KEPT_RESULTS, LATCHED, RESULTS
from .robot import Robot
from .timers import steady_timer


class CellSettings(Bins, RepeatSettings, PlcSettings, StoreSettings):
    robot: Literal["none", "sim", "external"] = Field(
        default="none", description="Who serves handle_board. none: only publish each board's bin and pose"
    )
    robot_timeout_s: float = Field(default=30.0, ge=0.1, le=3600, description="The cell holds if a move takes longer")
    resume: bool = Field(default=True, description="With a robot, take up the boards that the last run left in line")
    board_id_topic: str = Field(default="board_id", description="The inspector's")


class CellNode(Node):
    def __init__(self, namespace: str) -> None:
        super().__init__("cell", namespace=namespace)
        self._settings = settings = declare_and_read(self, CellSettings)
        self._database = open_database(records_folder(settings.records))
        journal = Journal(self._database, settings.station_in(self.get_namespace()))
        self._router = Router(journal, resume=settings.resume and settings.robot != "none")
        self._repeats = Repeats(settings)
        self._published = CellState()
        self._plc = Plc(self, settings) if settings.plc_port else None
        self._robot = None
        if settings.robot != "none":
            self._robot = Robot(self, settings.robot == "sim", settings.robot_timeout_s, self._finish, self._hold)
        self._pick_poses = self.create_publisher(PoseStamped, "pick_pose", RESULTS)
        self._states = self.create_publisher(CellState, "cell/state", LATCHED)
        self._handled = self.create_publisher(CellState, "cell/handled", KEPT_RESULTS)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_service(ResetCell, "cell/reset", self._reset)
        self._arrivals = Arrivals(self, self._router, settings.board_id_topic, self._on_result)
        steady_timer(self, 0.1, self._advance)
        steady_timer(self, 1.0, self._publish_diagnostics)
        self._advance()

    def destroy_node(self) -> None:
        if self._plc:
            self._plc.close()
        self._router.save()
        self._database.dispose()
        super().destroy_node()

    def _on_result(self, result: InspectionResult, doubt: str) -> None:
        self._router.add(
            Ticket(
                serial=result.board_id,
                announced_ns=list(result.announced_ns),
                seen_ns=result.seen_ns,
                doubt=doubt,
                board_id=result.id or None,
                sequence=result.sequence,
                verdict=result.verdict,
                reason=result.reason,
                bin=self._settings.bin_for(result.verdict),
                pick=pose_of(result.pick_pose) if result.has_pick_pose else None,
                stamp_ns=stamp_ns(result.header),
                calibrated=bool(result.calibration_id),
                simulated=result.simulated,
            )
        )
        if result.verdict != result.ERROR:
            boxes = [defect.golden_box_xyxy for defect in result.defects]
            self._repeats.add(result.recipe_name, [defect.label for defect in result.defects], boxes)
        self._advance()

    def _reset(self, request: ResetCell.Request, response: ResetCell.Response) -> ResetCell.Response:
        holding = self._router.state == "holding"
        refusal = self._router.reset(request.board) if holding or not self._repeats.alarms else ""
        response.success, response.message = not refusal, refusal or "the cell goes on"
        if response.success:
            self._repeats.clear()
            if holding and self._robot:
                self._robot.forget()
        self._advance()
        return response

    def _advance(self) -> None:
        while ticket := self._router.next():
            if self._robot and (doubt := self._router.doubt_about(ticket) or self._robot.objection_to(ticket)):
                self._hold(doubt)
            elif (self._robot and not self._robot.is_there()) or not self._router.start():
                break
            else:
                self._move(ticket)
        if self._robot:
            self._robot.watch()
        self._router.save()
        if self._plc:
            self._plc.report(self._router.state == "holding" or bool(self._router.fault), bool(self._repeats.alarms))
        state = self._state()
        self._published.stamp = state.stamp
        if state != self._published:
            self._states.publish(state)
            self._published = state

    def _move(self, ticket: Ticket) -> None:
        if ticket.pick:
            self._pick_poses.publish(pose_message(ticket.pick, ticket.stamp_ns))
        if self._robot:
            self._robot.move(ticket)
        else:
            self._router.finish()
            self._handled.publish(self._state())

    def _finish(self) -> None:
        self._router.finish()
        self._handled.publish(self._state())
        self._advance()

    def _hold(self, reason: str) -> None:
        self._router.hold(reason)
        self.get_logger().error(f"Holding until cell/reset is called: {reason}")

    def _state(self) -> CellState:
        router = self._router
        return CellState(
            stamp=self.get_clock().now().to_msg(),
            state=router.state,
            message=router.hold_reason,
            board_id=router.line[0].serial if router.line else "",
            alarms=self._repeats.alarms,
            waiting=len(router.line),
            handled=router.handled,
            last_sequence=router.last.sequence if router.last else 0,
            last_bin=router.last.bin if router.last else "",
        )

    def _publish_diagnostics(self) -> None:
        router, name = self._router, self.get_fully_qualified_name()
        level, message = DiagnosticStatus.OK, str(router.state)
        if router.state == "holding":
            level, message = DiagnosticStatus.ERROR, f"holding until cell/reset: {router.hold_reason}"
        elif router.fault:
            level, message = DiagnosticStatus.ERROR, f"nothing moves, as the records cannot be written: {router.fault}"
        elif waiting_for := self._arrivals.waiting_for():
            level, message = DiagnosticStatus.WARN, f"board {waiting_for!r} is still without a result"
        alarms = self._repeats.alarms
        statuses = [
            status(name, level, message, waiting=len(router.line), handled=router.handled),
            status(f"{name}: repeats", DiagnosticStatus.ERROR if alarms else DiagnosticStatus.OK, "; ".join(alarms)),
        ]
        if self._plc:
            alive = self._plc.is_alive
            level = DiagnosticStatus.OK if alive else DiagnosticStatus.ERROR
            statuses.append(
                status(f"{name}: plc", level, "serving" if alive else "the PLC's heartbeat does not change")
            )
        header = Header(stamp=self.get_clock().now().to_msg())
        self._diagnostics.publish(DiagnosticArray(header=header, status=statuses))


create = CellNode
