"""Records and arrays as ROS messages."""

import math

import numpy as np
from geometry_msgs import msg as geometry
from pcb_inspection_msgs.msg import BoardPose, Defect, InspectionResult, PartReading, StageTime
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from .. import result
from ..store.record import Placement, Pose, Record, RecordedDefect


def image_message(pixels: np.ndarray, header: Header) -> Image:
    """From BGR or grey uint8, or from depth in metres."""
    if pixels.dtype != np.uint8:
        pixels, encoding = pixels.astype("<f4", copy=False), "32FC1"
    else:
        encoding = "bgr8" if pixels.ndim == 3 else "mono8"
    height, width = pixels.shape[:2]
    message = Image(header=header, height=height, width=width, encoding=encoding, step=pixels.nbytes // height)
    fill(message, pixels)
    return message


def fill(message: Image, values: np.ndarray) -> None:
    """Put an array's bytes in the message's `data`. Assigning them would check each byte in Python."""
    message.data.frombytes(np.ascontiguousarray(values).reshape(-1).view(np.uint8))


def header_at(stamp_ns: int, frame_id: str) -> Header:
    header = Header(frame_id=frame_id)
    header.stamp.sec, header.stamp.nanosec = divmod(stamp_ns, 10**9)
    return header


def stamp_ns(header: Header) -> int:
    return int(header.stamp.sec * 10**9 + header.stamp.nanosec)


def pose_message(pose: Pose, stamp_ns: int) -> geometry.PoseStamped:
    message = geometry.PoseStamped(header=header_at(stamp_ns, pose.frame_id))
    position, turn = message.pose.position, message.pose.orientation
    position.x, position.y, position.z = pose.position_m
    turn.x, turn.y, turn.z, turn.w = pose.quaternion_xyzw
    return message


def pose_of(message: geometry.PoseStamped) -> Pose:
    position, turn = message.pose.position, message.pose.orientation
    return Pose(
        frame_id=message.header.frame_id,
        position_m=(position.x, position.y, position.z),
        quaternion_xyzw=(turn.x, turn.y, turn.z, turn.w),
    )


def result_message(record: Record) -> InspectionResult:
    same = {"id", "previous_id", "station", "sequence", "announced_ns", "seen_ns", "verdict", "reason", "message"}
    same |= {"recipe_name", "recipe_id", "model_id", "calibration_id", "simulated"}
    message = InspectionResult(
        header=header_at(record.stamp_ns, record.frame_id),
        board_id=record.serial,
        defects=[_defect(defect) for defect in record.defects],
        tolerated=[_defect(RecordedDefect(**vars(defect))) for defect in record.tolerated],
        parts=list(map(_part, record.parts)),
        units=[unit.verdict for unit in record.units],
        timings=[StageTime(stage=name, ms=ms) for name, ms in record.timings_ms.items()],
        **record.model_dump(mode="json", include=same),
    )
    if record.placement:
        message.pose = _board_pose(record.placement)
        if record.placement.pick:
            message.has_pick_pose, message.pick_pose = True, pose_message(record.placement.pick, record.stamp_ns)
    return message


def _defect(defect: RecordedDefect) -> Defect:
    return Defect(
        label=defect.label,
        score=defect.score,
        box_xyxy=defect.box_xyxy,
        golden_box_xyxy=defect.golden_box_xyxy,
        center_mm=defect.center_mm or [math.nan] * 2,
        size_mm=defect.size_mm or [math.nan] * 2,
        height_change_mm=_number(defect.height_change_mm),
        position_m=defect.position_m or [math.nan] * 3,
        loss_percent=_number(defect.loss_percent),
        **{name: getattr(defect, name) for name in ("designator", "pin", "note", "view", "unit")},
    )


def _part(part: result.PartReading) -> PartReading:
    lengths = {
        name: _number(value)
        for name, value in vars(part).items()
        if name.endswith(("_mm", "_deg", "_percent")) and name != "lifts_mm"
    }
    return PartReading(
        designator=part.designator,
        unit=part.unit,
        measured=part.present is True,
        missing=part.present is False,
        pins=[pin for pin, _ in part.lifts_mm],
        lifts_mm=[_number(lift) for _, lift in part.lifts_mm],
        **lengths,
    )


def _number(value: float | None) -> float:
    return math.nan if value is None else value


def _board_pose(placement: Placement) -> BoardPose:
    message = BoardPose(found=True, center_px=placement.center_px, rotation_deg=placement.rotation_deg)
    if placement.in_camera:
        message.metric, message.in_camera = True, pose_message(placement.in_camera, 0).pose
    return message
