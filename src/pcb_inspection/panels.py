"""A panel's units: which are marked bad, which defect is whose, and each one's verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from .geometry import centers, crop, inside, map_points, pixel_box, within_polygon
from .golden import Golden, View
from .result import Defect, UnitVerdict, Verdict
from .settings import Unit

SKIPPED = "skipped"
_MARK_LEVELS = 45
_MARK_SHARE = 0.6  # of the mark's box must have changed that much, so that dirt skips no unit


def units_in(units: Sequence[Unit], golden: Golden) -> set[int]:
    """The numbers of those of which this golden inspects a part."""
    if not units:
        return set()
    step = 1 + max(golden.region.shape) // 200
    points_xy = np.argwhere(golden.region[::step, ::step])[:, ::-1] * step * 2**golden.level
    return {unit.number for unit in units if within_polygon(points_xy, np.array(unit.corners_xy)).any()}


def marked_bad(units: Sequence[Unit], golden: Golden, view: View) -> list[Unit]:
    marked = []
    for unit in units:
        box = np.array(unit.mark_xyxy or (-9, -9, -9, -9))
        places = box.reshape(2, 2)
        if (
            inside(places, golden.image.shape).all()
            and inside(map_points(view.image_from_golden, places), view.pyramid[0].shape).all()
        ):
            area = pixel_box(box, golden.image.shape)
            change = np.atleast_3d(np.abs(view.pixels(area).astype(int) - crop(golden.image, area))).max(2)
            marked += [unit] * bool((change > _MARK_LEVELS).mean() >= _MARK_SHARE)
    return marked


def in_unit(defect: Defect, units: Sequence[Unit]) -> Defect:
    middle = centers(np.array([defect.golden_box_xyxy]))
    return replace(defect, unit=next((u.number for u in units if within_polygon(middle, np.array(u.corners_xy))[0]), 0))


def unit_verdicts(
    numbers: Iterable[int], skipped: set[int], defects: Sequence[Defect], unproved: set[int]
) -> list[UnitVerdict]:
    failed = {defect.unit for defect in defects}
    words = ((skipped, SKIPPED), (failed, Verdict.FAIL.value), (unproved, Verdict.ERROR.value))
    return [UnitVerdict(n, next((word for those, word in words if n in those), Verdict.PASS.value)) for n in numbers]
