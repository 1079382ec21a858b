"""Find a board's pixels that leave the taught range, and weigh them on a grid of cells."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from ...geometry import IntBox, crop, map_points, pixel_box, resizing
from ...register.golden import Golden
from ...register.height import Heights
from ...result import Box, Kind
from .cells import CELL_PX, Cells
from .comparers import ColorComparer, HeightComparer
from .envelope import Outliers, Sensor
from .relief import Relief, relief_mask
from .tolerances import Look, Tolerances

NOMINAL_MM_PER_PX = 0.03  # at the screening level, for a recipe with no scale

# On the outliers' weight within 3×3 cells: against the tight and the loose bounds in colour, then in height.
CANDIDATE_LIMITS = {"assembled": (24, 6, 10, 5), "bare": (8, 5, 8, 5), "bilevel": (52, 8, 8, 5)}
LIMITS = {"assembled": (200, 16, 80, 14), "bare": (120, 30, 80, 14), "bilevel": (400, 100, 80, 14)}
TAUGHT_HEADROOM = 1.6  # over the strongest ordinary difference that any good board showed


class SurfaceSettings(Protocol):
    @property
    def kind(self) -> Kind: ...
    @property
    def mm_per_px(self) -> float | None: ...
    @property
    def color_margin(self) -> float: ...
    @property
    def height_margin_mm(self) -> float: ...
    @property
    def uninspected_xyxy(self) -> tuple[Box, ...]: ...


class Differences(NamedTuple):
    color: Outliers  # at the screening level
    height: Outliers  # on the height grid


class Comparers(NamedTuple):
    color: ColorComparer
    height: HeightComparer | None


@dataclass(frozen=True, eq=False)
class Scores:
    """Grids of cells over the golden image, each 1 at its limit."""

    color: np.ndarray
    height: np.ndarray
    candidates: np.ndarray
    peaks: np.ndarray  # the strongest weight of each of the four sorts
    share: float  # of the board's pixels that differ

    @cached_property
    def either(self) -> np.ndarray:
        return np.maximum(self.color, self.height)


class Comparison:
    def __init__(self, golden: Golden, tolerances: Tolerances, settings: SurfaceSettings, by_tint: bool = True) -> None:
        self._iridescent = tolerances.iridescent if by_tint else None
        self._golden, self._settings = golden, settings
        sort = "bilevel" if golden.bilevel and settings.kind == "bare" else settings.kind
        self._candidate_limits = np.array(CANDIDATE_LIMITS[sort], np.float32)
        self.default_limits = np.array(LIMITS[sort], np.float32)
        self._limits = np.maximum(self.default_limits, TAUGHT_HEADROOM * tolerances.peaks.max(0, initial=0))
        is_restless = tolerances.iridescent or (self._limits > self.default_limits)[:2].any()
        self.ordinary_score = float((tolerances.peaks / self._limits)[:, :2].max(initial=0) * is_restless)

        self.cell_px = CELL_PX * 2**golden.level
        self.judged = golden.region.copy()
        for box in settings.uninspected_xyxy:
            crop(self.judged, self.level_box(np.array(box)))[:] = 0
        self._area_px = max(cv2.countNonZero(golden.region), 1)
        self.grid_shape = self.judged.shape if golden.heights is None else golden.heights.mm.shape
        self.level_mm_per_px = settings.mm_per_px * 2**golden.level if settings.mm_per_px else NOMINAL_MM_PER_PX
        self._relief = relief_mask(golden, self.level_mm_per_px) if settings.kind == "assembled" else None
        self.taught = self.comparers(tolerances.look, tolerances.boards)

    @cached_property
    def height_judged(self) -> np.ndarray:
        return cv2.resize(self.judged, self.grid_shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def level_box(self, golden_xyxy: np.ndarray) -> IntBox:
        return pixel_box(golden_xyxy / 2**self._golden.level, self.judged.shape)

    def comparers(self, look: Look, boards: int) -> Comparers:
        settings = self._settings
        relief = None if self._relief is None else Relief(self._relief, self.level_mm_per_px, boards)
        color = ColorComparer(look.color, settings.color_margin, self.judged, relief, self._iridescent)
        if not look.height:
            return Comparers(color, None)
        return Comparers(color, HeightComparer(look.height, settings.height_margin_mm, self.height_judged, boards))

    def of_aligned(self, color: np.ndarray, sensor: Sensor, heights: Heights | None) -> Scores:
        """For a board that is already in the golden's frame and light."""
        outliers = self.taught.color.outliers(color, self.taught.color.box, None, sensor)
        return self.weigh(Differences(outliers, height_outliers(self.taught.height, heights)))

    def weigh(self, differences: Differences) -> Scores:
        (color, height), zoom, shape = differences, self._golden.height_zoom, self.judged.shape
        zoomed = (shape[0] * zoom, shape[1] * zoom)
        depth_px_area = self.judged.size / np.prod(self.grid_shape)
        height_xy = np.rint(map_points(resizing(self.grid_shape, zoomed), height.xy)).astype(np.int32)
        # Height counts by area, but one stray depth pixel never fails a board.
        height_cells = Cells(height_xy, height.weights * min(depth_px_area * zoom**2 / 4, 1.5), shape, zoom)
        color_cells = Cells(color.xy, color.weights, shape)
        with_hints = np.insert(self._candidate_limits.reshape(2, 2), 2, 1, axis=1)
        differing_px = max(
            np.count_nonzero(color.weights[:, 0]), np.count_nonzero(height.weights[:, 0]) * depth_px_area
        )
        return Scores(
            color=color_cells.grid(self._limits[:2]),
            height=height_cells.grid(self._limits[2:]),
            candidates=np.maximum(color_cells.grid(with_hints[0]), height_cells.grid(with_hints[1])),
            peaks=np.concatenate([cells.sums[:2].max(1, initial=0) for cells in (color_cells, height_cells)]),
            share=float(differing_px / self._area_px),
        )


def height_outliers(comparer: HeightComparer | None, heights: Heights | None) -> Outliers:
    if not (comparer and heights):
        return Outliers.joined([])
    return comparer.outliers(crop(heights.mm, comparer.box), comparer.box, heights.noise_mm)
