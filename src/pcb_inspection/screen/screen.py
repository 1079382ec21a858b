"""Weigh a board's differences from the good boards on a grid of cells."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import cv2
import numpy as np

from ..errors import CaptureError
from ..geometry import crop, map_points, pixel_box, resizing, within_polygon
from ..golden import Golden, View
from ..height import Heights
from ..pyramid import level_from_full
from ..result import Reason
from ..settings import Settings, Unit
from ..threads import pool
from .cells import CELL_PX, Cells
from .comparers import ColorComparer, HeightComparer, valid_mask
from .depth_check import DepthCheck
from .envelope import Outliers, Sensor
from .hints import solid
from .relief import Relief, relief_mask
from .snapshots import Framing
from .tiles import Tiles
from .tolerances import Look, Tolerances, without_rim

MAX_NOISE_MARGIN = 2.5  # times the recipe's
MAX_OUTLIER_SHARE = 0.3  # of the board; beyond it the differences are not looked at one by one
NOMINAL_MM_PER_PX = 0.03  # at the screening level, for a recipe with no scale

# Limits on the outliers' weight within 3×3 cells: against the tight and the loose bounds in colour, then in height.
SUSPECT = {"assembled": (24, 6, 10, 5), "bare": (8, 5, 8, 5), "bilevel": (52, 8, 8, 5)}  # worth the network's look
CLEAR = {"assembled": (200, 16, 80, 14), "bare": (120, 30, 80, 14), "bilevel": (400, 100, 80, 14)}  # fails unnamed
TAUGHT_HEADROOM = 1.6  # over the strongest difference that any good board showed


@dataclass(frozen=True, eq=False)
class Differences:
    """Grids of cells over the golden image. Both are 1 at their limit."""

    suspicion: np.ndarray
    clarity: np.ndarray
    cell_px: float
    peaks: np.ndarray  # the four strongest weights
    share: float  # of the board's pixels that differ
    doubts: list[CaptureError] = field(default_factory=list)
    by_appearance: bool = False
    ordinary: float = (
        0.0  # the clarity that good boards reached in colour, if that raised the limits or they are iridescent
    )

    @property
    def widespread(self) -> bool:
        return self.share > MAX_OUTLIER_SHARE


class Screen:
    def __init__(self, golden: Golden, tolerances: Tolerances, settings: Settings) -> None:
        self._golden = golden
        self._tolerances = tolerances
        self._settings = settings
        sort = "bilevel" if golden.bilevel and settings.kind == "bare" else settings.kind
        self._suspect = np.array([*SUSPECT[sort], 1], np.float32)
        self.default_limits = np.array(CLEAR[sort], np.float32)
        self._limits = np.maximum(self.default_limits, TAUGHT_HEADROOM * tolerances.peaks.max(0, initial=0))
        is_restless = tolerances.iridescent or (self._limits > self.default_limits)[:2].any()
        self._ordinary = float((tolerances.peaks / self._limits)[:, :2].max(initial=0) * is_restless)

        self.judged = golden.region.copy()
        self._ignored = [
            pixel_box(np.array(box) / 2**golden.level, self.judged.shape) for box in settings.uninspected_xyxy
        ]
        for box in self._ignored:
            crop(self.judged, box)[:] = 0
        self._area_px = max(cv2.countNonZero(self.judged), 1)
        self._grid_shape = self.judged.shape if golden.heights is None else golden.heights.mm.shape
        self._level_mm_per_px = settings.mm_per_px * 2**golden.level if settings.mm_per_px else NOMINAL_MM_PER_PX
        self._relief = relief_mask(golden, self._level_mm_per_px) if settings.kind == "assembled" else None
        self._color, self._height = self._comparers(tolerances.look, tolerances.boards)
        self._variants = [self._comparers(look, 1) for look in tolerances.variants]

    def prepare(self) -> None:
        """Do now what the first comparison would have to."""
        if self._height:
            self._depth_check  # noqa: B018
        if self._tolerances.appearance:
            self._tolerances.appearance.score(Framing(self._golden).take(self._golden.own_view()))

    def compare(self, view: View, skipped: Sequence[Unit] = ()) -> Differences:
        """Raises CaptureError when the capture is too noisy, or its depth is another board's."""
        tiles = Tiles(self._golden, view, self._settings.color_margin)
        if tiles.sensor.margin > MAX_NOISE_MARGIN * self._color.margin:
            raise CaptureError(Reason.NOISY, f"the image has {view.noise:.0f} grey levels of noise")
        heights, appearance = view.heights, self._tolerances.appearance
        measuring = pool().submit(self._height_outliers, self._height, heights) if heights else None
        holes = pool().submit(lambda: self._depth_check.holes(valid_mask(heights.mm))) if heights else None
        color = Outliers.joined([] if appearance else tiles.map(partial(self._color.outliers, sensor=tiles.sensor)))
        height = measuring.result() if measuring else Outliers.joined([])
        if self._golden.bilevel:
            color = Outliers.joined([color, solid(color, self.judged.shape)])

        accepted = list(self._ignored)
        for unit in skipped:
            in_level = map_points(level_from_full(self._golden.level), np.array(unit.corners_xy))
            in_grid = map_points(resizing(self.judged.shape, self._grid_shape), in_level)
            color, height = (
                color.where(~within_polygon(color.xy, in_level)),
                height.where(~within_polygon(height.xy, in_grid)),
            )
            accepted.append(pixel_box(np.concatenate([in_level.min(0), in_level.max(0)]), self.judged.shape))
        for variant_color, variant_height in self._variants:
            box = without_rim(variant_color.box, self.judged.shape)
            grid_box = without_rim(variant_height.box, self._grid_shape) if variant_height else box
            rest = variant_color.outliers(tiles.pixels(box), box, None, tiles.sensor)
            if self._weigh(rest, self._height_outliers(variant_height, heights).within(grid_box)).clarity.max() < 1:
                accepted.append(box)
                color, height = color.outside(box), height.outside(grid_box)

        if heights:
            self._depth_check.check_same_board(height.xy, self._grid_shape, len(color.xy) / self.judged.size)
        differences = replace(self._weigh(color, height), doubts=holes.result() if holes else [])
        if not appearance:
            return differences
        framing = Framing(self._golden)
        heat = framing.on_cells(appearance.score(framing.take(view)), differences.cell_px, differences.clarity.shape)
        for box in accepted:
            crop(heat, pixel_box(np.array(box) / CELL_PX, heat.shape))[:] = 0
        return replace(differences, clarity=np.maximum(differences.clarity, heat), by_appearance=True)

    def compare_aligned(self, color: np.ndarray, sensor: Sensor, heights: Heights | None) -> Differences:
        """For a board that is already in the golden's frame and light."""
        outliers = self._color.outliers(color, self._color.box, None, sensor)
        return self._weigh(outliers, self._height_outliers(self._height, heights))

    @cached_property
    def _depth_check(self) -> DepthCheck:
        assert self._golden.heights is not None
        pitch_mm = self._level_mm_per_px * np.sqrt(self.judged.size / np.prod(self._grid_shape))
        return DepthCheck(self._golden.heights.mm, self._height_judged & self._tolerances.measured, pitch_mm)

    @cached_property
    def _height_judged(self) -> np.ndarray:
        return cv2.resize(self.judged, self._grid_shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def _comparers(self, look: Look, boards: int) -> tuple[ColorComparer, HeightComparer | None]:
        relief = None if self._relief is None else Relief(self._relief, self._level_mm_per_px, boards)
        color = ColorComparer(
            look.color, self._settings.color_margin, self.judged, relief, not self._tolerances.iridescent
        )
        if look.height is None:
            return color, None
        return color, HeightComparer(look.height, self._settings.height_margin_mm, self._height_judged, boards)

    @staticmethod
    def _height_outliers(comparer: HeightComparer | None, heights: Heights | None) -> Outliers:
        return comparer.outliers(heights) if comparer and heights else Outliers.joined([])

    def _weigh(self, color: Outliers, height: Outliers) -> Differences:
        depth_px_area = self.judged.size / np.prod(self._grid_shape)
        height_xy = np.rint(map_points(resizing(self._grid_shape, self.judged.shape), height.xy)).astype(np.int32)
        weights = np.zeros((len(color.xy) + len(height_xy), 5), np.float32)
        weights[: len(color.xy), [0, 1, 4]] = color.weights
        # Height counts by area, but one stray depth pixel never fails a board.
        weights[len(color.xy) :, 2:] = height.weights * min(depth_px_area / 4, 1.5)
        cells = Cells(np.concatenate([color.xy, height_xy]), weights, self.judged.shape)
        differing_px = max(np.count_nonzero(weights[:, 0]), np.count_nonzero(weights[:, 2]) * depth_px_area)
        return Differences(
            suspicion=cells.grid(self._suspect),
            clarity=cells.grid(self._limits),
            cell_px=CELL_PX * 2**self._golden.level,
            peaks=cells.sums[:4].max(1, initial=0),
            ordinary=self._ordinary,
            share=float(differing_px / self._area_px),
        )
