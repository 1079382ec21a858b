"""Measure each defect on the raw pixels and heights."""

import numpy as np

from .detect import Findings
from .extents import copper_extent
from .geometry import centers, crop, grow, map_boxes, map_points, pixel_box, resizing, sizes
from .golden import Golden, View
from .labels import ANOMALY
from .models import ModelSpec
from .result import BoardPose, Box, Defect
from .settings import Settings
from .twins import Cutter

SNAP_PX = 1.25


def measure(
    findings: Findings, golden: Golden, view: View, cutter: Cutter, settings: Settings, spec: ModelSpec
) -> list[Defect]:
    """The defects, likeliest first."""
    labels = [spec.labels[int(index)] for index in findings.named[:, 5]] + [ANOMALY] * len(findings.unnamed)
    scores = np.concatenate([findings.named[:, 4], findings.unnamed[:, 4] / (1 + findings.unnamed[:, 4])])
    boxes = np.concatenate([findings.named[:, :4], findings.unnamed[:, :4]])
    boxes = boxes.clip(0, view.pyramid[0].shape[1::-1] * 2)
    extents = boxes.copy()
    if settings.kind == "bare" and (settings.mm_per_px or spec.box_margin_px):
        for index in range(len(findings.named)):
            if (extent := copper_extent(boxes[index], view, cutter)) is not None:
                extents[index] = extent
                boxes[index] = _snapped(boxes[index], extent, spec)
    boxes = boxes.clip(0, view.pyramid[0].shape[1::-1] * 2)

    golden_boxes = map_boxes(view.golden_from_image, boxes)
    middles = map_points(view.golden_from_image, centers(extents) - 0.5) + 0.5
    scale = settings.mm_per_px
    image_scale = scale and scale * np.sqrt(abs(np.linalg.det(view.golden_from_image[:2, :2])))
    return [
        Defect(
            labels[index],
            float(scores[index]),
            _box(boxes[index]),
            _box(golden_boxes[index]),
            _pair(middles[index] * scale) if scale else None,
            _pair(sizes(extents[index]) * image_scale) if scale else None,
            _height_change_mm(golden_boxes[index], golden, view),
        )
        for index in np.argsort(-scores, kind="stable")
        if sizes(boxes[index]).min() > 0
    ]


def defect_at(golden_xyxy: np.ndarray, label: str, golden: Golden, view: View, mm_per_px: float) -> Defect:
    """One that a measurement has found."""
    box = _box(map_boxes(view.image_from_golden, golden_xyxy))
    center_mm, size_mm = _pair(centers(golden_xyxy) * mm_per_px), _pair(sizes(golden_xyxy) * mm_per_px)
    return Defect(label, 1.0, box, _box(golden_xyxy), center_mm, size_mm, _height_change_mm(golden_xyxy, golden, view))


def board_pose(golden: Golden, view: View) -> BoardPose:
    center = map_points(view.image_from_golden, golden.outline_xy.mean(0))
    return BoardPose(_pair(center), view.rotation_deg, view.heights.distance_m if view.heights else None)


def _snapped(box_xyxy: np.ndarray, extent_xyxy: np.ndarray, spec: ModelSpec) -> np.ndarray:
    """Each side moves to the extent plus the model's margin, if the network put it nearly there.

    Where the network did not, the defect may go on out of sight, as a spur does into its track.
    """
    snapped = grow(extent_xyxy, spec.box_margin_px) + spec.box_offset_px
    return np.where(np.abs(snapped - box_xyxy) <= SNAP_PX, snapped, box_xyxy) if spec.box_margin_px else box_xyxy


def _height_change_mm(golden_xyxy: np.ndarray, golden: Golden, view: View) -> float | None:
    """The median change of the part of the box that rose or fell most."""
    if golden.heights is None or view.heights is None:
        return None
    grid_shape = golden.heights.mm.shape
    box = pixel_box(map_boxes(resizing(golden.image.shape, grid_shape), golden_xyxy), grid_shape)
    stride = 1 + int(sizes(np.array(box)).min()) // 64
    change = crop(view.heights.mm, box)[::stride, ::stride] - crop(golden.heights.mm, box)[::stride, ::stride]
    change = np.sort(change[np.isfinite(change)])
    if not len(change):
        return None
    peak = max(change[len(change) // 10], change[-1 - len(change) // 10], key=abs)
    strongest = change[change * peak >= peak * peak / 2]
    return float(strongest[len(strongest) // 2])


def _box(values: np.ndarray) -> Box:
    return float(values[0]), float(values[1]), float(values[2]), float(values[3])


def _pair(values: np.ndarray) -> tuple[float, float]:
    return float(values[0]), float(values[1])
