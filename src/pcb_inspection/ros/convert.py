"""The core's results and arrays as ROS messages."""

import math
from collections.abc import Iterable

import numpy as np
from pcb_inspection_msgs.msg import BoardPose, Defect, InspectionResult, StageTime
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ..cameras.lens import Lens
from ..cell.plane import board_plane
from ..cell.station import Inspected
from ..geometry import corners
from ..result import Box
from ..result import Defect as FoundDefect

_UNKNOWN = (math.nan, math.nan)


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


def result_message(inspected: Inspected, header: Header, sequence: int) -> InspectionResult:
    result = inspected.result
    return InspectionResult(
        header=header,
        sequence=sequence,
        board_id=inspected.board.board_id,
        verdict=result.verdict.value,
        reason=result.reason.value,
        message=result.message,
        defects=[_defect(defect, inspected.lens) for defect in result.defects],
        pose=_pose(inspected),
        recipe_name=inspected.recipe.name if inspected.recipe else "",
        recipe_id=result.recipe_id,
        model_id=result.model_id,
        timings=[
            StageTime(stage=name, ms=float(ms)) for name, ms in (inspected.timings_ms | result.timings_ms).items()
        ],
        simulated=result.simulated,
    )


def _floats(values: Iterable[float]) -> list[float]:
    return [float(value) for value in values]


def _as_published(points_px: np.ndarray, lens: Lens | None) -> np.ndarray:
    """Undo the undistortion of (N, 2) points on pixel edges."""
    return lens.distort_points(points_px - 0.5) + 0.5 if lens and lens.distortion else points_px


def _box_as_published(box_xyxy: Box, lens: Lens | None) -> list[float]:
    points_px = _as_published(corners(np.array(box_xyxy)), lens)
    return _floats([*points_px.min(0), *points_px.max(0)])


def _defect(defect: FoundDefect, lens: Lens | None) -> Defect:
    return Defect(
        label=defect.label,
        score=float(defect.score),
        box_xyxy=_box_as_published(defect.box_xyxy, lens),
        golden_box_xyxy=_floats(defect.golden_box_xyxy),
        center_mm=_floats(defect.center_mm or _UNKNOWN),
        size_mm=_floats(defect.size_mm or _UNKNOWN),
        height_change_mm=math.nan if defect.height_change_mm is None else float(defect.height_change_mm),
    )


def _pose(inspected: Inspected) -> BoardPose:
    pose = inspected.result.pose
    if pose is None:
        return BoardPose()
    center_px = np.array([pose.center_px], float)
    message = BoardPose(
        found=True,
        center_px=_floats(_as_published(center_px, inspected.lens)[0]),
        rotation_deg=float(pose.rotation_deg),
    )
    if plane := board_plane(inspected):
        message.metric = True
        position, orientation = message.in_camera.position, message.in_camera.orientation
        position.x, position.y, position.z = _floats([*plane.locate_m(center_px[0]), plane.z_m])
        # z points away from the viewer, so anticlockwise in the image is a negative turn about it.
        half_turn = -math.radians(pose.rotation_deg) / 2
        orientation.z, orientation.w = math.sin(half_turn), math.cos(half_turn)
    return message
