"""From an inspected board to its record: in published pixels, and in the camera's and the robot's metres."""

import math
import time
from typing import Any

import numpy as np

from ..geometry import centers, corners, map_points
from ..recipe import Recipe
from ..store.record import Placement, Pose, RecipeNote, Record, RecordedDefect
from .calibration import Calibration
from .inspected import Inspected
from .plane import board_plane


def record_of(inspected: Inspected, calibration: Calibration | None) -> Record:
    board, result, recipe = inspected.board, inspected.result, inspected.recipe
    notes = [result.message]
    if calibration and (misfit := _misfit(inspected, calibration)):
        calibration = None
        notes.append(f"the calibration does not fit: {misfit}")
    sent_s = [each.sent_s for each in (board.trigger, *board.frames) if each]
    record = Record(
        serial=board.board_id or result.serial,
        verdict=result.verdict,
        reason=result.reason,
        message="; ".join(filter(None, notes)),
        recipe_name=recipe.name if recipe else "",
        recipe_id=result.recipe_id,
        model_id=result.model_id,
        calibration_id=calibration.id if calibration else "",
        simulated=result.simulated,
        tolerated=result.tolerated,
        parts=result.parts,
        units=result.units,
        golden_wh=recipe.golden.shape[1::-1] if recipe else (1, 1),
        timings_ms=inspected.timings_ms | result.timings_ms,
        stamp_ns=board.frames[0].stamp_ns if board.frames else time.time_ns(),
        frame_id=board.frames[0].header.frame_id if board.frames else "",
        announced_ns=list(board.trigger.announced_ns) if board.trigger else [],
        seen_ns=round(1e9 * min(sent_s, default=time.time())),
    )
    record.placement = _placement(inspected, record.frame_id, calibration)
    for defect in result.defects:
        outline = _as_published(corners(np.array(defect.box_xyxy)), inspected)
        box = np.concatenate([outline.min(0), outline.max(0)])
        position_m = None
        if calibration and result.golden_from_image is not None:  # which for several views is the first's
            place = map_points(
                np.linalg.inv(result.golden_from_image), centers(np.array([defect.golden_box_xyxy])) - 0.5
            )
            position_m = calibration.locate_m(_as_published(place + 0.5, inspected) - 0.5)[0].tolist()
        moved: dict[str, Any] = {"box_xyxy": tuple(box.tolist()), "position_m": position_m and tuple(position_m)}
        record.defects.append(RecordedDefect(**vars(defect) | moved))
    return record


def note_of(recipe: Recipe) -> RecipeNote:
    settings = recipe.settings.model_dump(mode="json")
    return RecipeNote(
        recipe.id, str(recipe.folder or ""), settings, recipe.picture_jpeg, recipe.name, *recipe.golden.shape[1::-1]
    )


def _misfit(inspected: Inspected, calibration: Calibration) -> str:
    if not inspected.capture:
        return ""
    plane = board_plane(inspected)
    return calibration.misfit(inspected.capture.color.shape[1::-1], plane.m_per_px[0] if plane else None)


def _placement(inspected: Inspected, frame_id: str, calibration: Calibration | None) -> Placement | None:
    result, recipe = inspected.result, inspected.recipe
    if not (result.pose and recipe) or result.golden_from_image is None:
        return None
    center_px = np.array([result.pose.center_px])
    placement = Placement(
        center_px=_as_published(center_px, inspected)[0].tolist(),
        rotation_deg=result.pose.rotation_deg,
        golden_from_image=result.golden_from_image.tolist(),
    )
    pick_px = map_points(np.linalg.inv(result.golden_from_image), recipe.pick_axis_xy - 0.5) + 0.5
    if plane := board_plane(inspected):

        def in_camera(point_px: np.ndarray, turn_rad: float) -> Pose:
            x_m, y_m = plane.locate_m(point_px)
            turn = (0, 0, math.sin(turn_rad / 2), math.cos(turn_rad / 2))
            return Pose(frame_id=frame_id, position_m=(x_m, y_m, plane.z_m), quaternion_xyzw=turn)

        # z points away from the viewer, so anticlockwise in the image is a negative turn about it.
        placement.in_camera = in_camera(center_px[0], -math.radians(result.pose.rotation_deg))
        placement.pick = in_camera(pick_px[0], math.atan2(*(pick_px[1] - pick_px[0])[::-1]))
    if calibration:
        placement.pick = calibration.pose(_as_published(pick_px, inspected) - 0.5)
    return placement


def _as_published(points_px: np.ndarray, inspected: Inspected) -> np.ndarray:
    """Undo the undistortion of (N, 2) points on pixel edges."""
    lens = inspected.lens
    return lens.distort_points(points_px - 0.5) + 0.5 if lens and lens.distortion else points_px
