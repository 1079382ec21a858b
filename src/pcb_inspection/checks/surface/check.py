"""A board's differences from the good boards, as evidence."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...errors import CaptureError
from ...geometry import crop, grow, map_boxes, map_points, pixel_box, resizing, within_polygon
from ...geometry.pyramid import level_from_full
from ...register.golden import Golden, RegisteredBoard
from ...result import ANOMALY, Reason
from ...support.threads import pool
from ..defects import defect_in_capture
from ..evidence import COLOR, HEIGHT, MOVE, Evidence, Findings, Move, ScoreMaps
from ..units import Unit
from .comparers import valid_mask
from .comparison import Comparers, Comparison, Differences, Scores, SurfaceSettings, height_outliers
from .depth_check import DepthCheck
from .envelope import Outliers
from .hints import solid
from .moves import unexplained_by
from .snapshots import Framing
from .spots import find_spots
from .tiles import Tiles
from .tolerances import Tolerances, without_rim

MAX_NOISE_MARGIN = 2.5  # times the recipe's
MAX_OUTLIER_SHARE = 0.3  # of the board; beyond it the differences are not looked at one by one
MAX_PLACES = 2000  # nor are more places than these
FRINGE = 0.7  # of the limit: a difference that is past it reaches as far as this


class SurfaceCheck:
    stage = "screen"

    def __init__(
        self, golden: Golden, tolerances: Tolerances, settings: SurfaceSettings, units: Sequence[Unit]
    ) -> None:
        self._golden, self._settings, self._units, self._appearance = golden, settings, units, tolerances.appearance
        self._comparison = comparison = Comparison(golden, tolerances, settings)
        self._variants = [comparison.comparers(look, 1) for look in tolerances.variants]
        self._depth_check = None
        if golden.heights and tolerances.measured is not None:
            pitch_mm = comparison.level_mm_per_px * np.sqrt(golden.region.size / golden.heights.mm.size)
            self._depth_check = DepthCheck(golden.heights.mm, comparison.height_judged & tolerances.measured, pitch_mm)
        if self._appearance:  # so that the first board does not wait for the backbone
            self._appearance.score(Framing(golden).take(golden.itself()))

    def __call__(self, board: RegisteredBoard, earlier: Findings) -> Findings:
        """Raises CaptureError when the capture is too noisy, or its depth is another board's."""
        comparison, depth_check, heights = self._comparison, self._depth_check, board.heights
        tiles = Tiles(self._golden, board, self._settings.color_margin)
        if tiles.sensor.margin > MAX_NOISE_MARGIN * comparison.taught.color.margin:
            raise CaptureError(Reason.NOISY, f"the image has {board.noise:.0f} grey levels of noise")
        holes = pool().submit(lambda: depth_check.holes(valid_mask(heights.mm)) if depth_check and heights else [])
        marked = [unit for unit in self._units if unit.number in earlier.marked_units]
        differences = self._differences(board, tiles)
        for variant in self._variants:
            differences = self._against_nearer_look(variant, differences, board, tiles)
        differences = self._outside(marked, differences)
        if depth_check:
            color_share = len(differences.color.xy) / comparison.judged.size
            depth_check.check_same_board(differences.height.xy, comparison.grid_shape, color_share)

        scores = comparison.weigh(differences)
        heat = self._appearance_heat(board, marked, scores.color.shape) if self._appearance else None
        score = scores.either if heat is None else np.maximum(scores.either, heat)
        maps = ScoreMaps(score, scores.candidates, comparison.cell_px, heat is not None, comparison.ordinary_score)
        if scores.share <= MAX_OUTLIER_SHARE:
            spots = self._places(board, differences, scores, heat, earlier.moves, tiles)
            if len(spots) <= MAX_PLACES:
                return Findings(spots, holes.result(), maps=maps)
        whole = _evidence(board, self._golden.box_xyxy, max(float(score.max()), 1), COLOR, HEIGHT)
        return Findings([whole], holes.result(), is_widespread=True, maps=maps)

    def _places(
        self,
        board: RegisteredBoard,
        differences: Differences,
        scores: Scores,
        heat: np.ndarray | None,
        moves: Sequence[Move],
        tiles: Tiles,
    ) -> list[Evidence]:
        """What parts that have moved explain is evidence of its own, apart from the rest."""
        comparison, evidence, rest = self._comparison, [], differences
        for move in moves:
            if (peak := self._peak(scores.either, grow(move.zone_xyxy, 2 * comparison.cell_px))) >= FRINGE:
                rest = unexplained_by(move, rest, comparison, board, tiles)
                evidence += [_evidence(board, move.zone_xyxy, peak, MOVE)] * (peak >= 1)
        scores = scores if rest is differences else comparison.weigh(rest)
        color = scores.color if heat is None else np.maximum(scores.color, heat)
        spots = find_spots(np.maximum(color, scores.height), comparison.cell_px, 1, fringe=FRINGE)
        for box, peak in zip(spots.boxes_xyxy[: MAX_PLACES + 1], spots.strengths.tolist(), strict=False):
            shows = [name for name, grid in ((COLOR, color), (HEIGHT, scores.height)) if self._peak(grid, box) >= 1]
            evidence.append(_evidence(board, box, peak, *shows))
        return evidence

    def _differences(self, board: RegisteredBoard, tiles: Tiles) -> Differences:
        taught = self._comparison.taught
        height = pool().submit(height_outliers, taught.height, board.heights)
        color = Outliers.joined(
            [] if self._appearance else tiles.map(partial(taught.color.outliers, sensor=tiles.sensor))
        )
        if self._golden.bilevel:
            color = Outliers.joined([color, solid(color, self._golden.region.shape)])
        return Differences(color, height.result())

    def _outside(self, units: Sequence[Unit], differences: Differences) -> Differences:
        color, height = differences
        for unit in units:
            in_level = map_points(level_from_full(self._golden.level), np.array(unit.corners_xy))
            in_grid = map_points(resizing(self._golden.region.shape, self._comparison.grid_shape), in_level)
            color = color.where(~within_polygon(color.xy, in_level))
            height = height.where(~within_polygon(height.xy, in_grid))
        return Differences(color, height)

    def _against_nearer_look(
        self, variant: Comparers, differences: Differences, board: RegisteredBoard, tiles: Tiles
    ) -> Differences:
        """Within the variant's box, the differences from it, if the board is more like it than like the good boards."""
        comparison = self._comparison
        box = without_rim(variant.color.box, self._golden.region.shape)
        grid_box = without_rim(variant.height.box, comparison.grid_shape) if variant.height else box
        usual = Differences(differences.color.within(box), differences.height.within(grid_box))
        color = usual.color if self._appearance else variant.color.outliers(tiles.pixels(box), box, None, tiles.sensor)
        other = Differences(color, height_outliers(variant.height, board.heights).within(grid_box))
        if sum(each.weights.sum() for each in other) >= sum(each.weights.sum() for each in usual):
            return differences
        return Differences(
            Outliers.joined([differences.color.outside(box), other.color]),
            Outliers.joined([differences.height.outside(grid_box), other.height]),
        )

    def _appearance_heat(self, board: RegisteredBoard, marked: Sequence[Unit], shape: tuple[int, ...]) -> np.ndarray:
        assert self._appearance is not None
        framing, cell_px = Framing(self._golden), self._comparison.cell_px
        heat = framing.on_cells(self._appearance.score(framing.take(board)), cell_px, shape)
        for box in self._settings.uninspected_xyxy:
            crop(heat, pixel_box(np.array(box) / cell_px, shape))[:] = 0
        for unit in marked:
            middles_xy = (np.indices(shape[::-1]).T.reshape(-1, 2) + 0.5) * cell_px
            heat[within_polygon(middles_xy, np.array(unit.corners_xy)).reshape(shape)] = 0
        return heat

    def _peak(self, grid: np.ndarray, golden_xyxy: np.ndarray) -> float:
        return float(crop(grid, pixel_box(golden_xyxy / self._comparison.cell_px, grid.shape)).max(initial=0))


def _evidence(board: RegisteredBoard, golden_xyxy: np.ndarray, peak: float, *shows: str) -> Evidence:
    defect = defect_in_capture(board, ANOMALY, peak / (1 + peak), map_boxes(board.image_from_golden, golden_xyxy))
    return Evidence(defect, peak, frozenset(shows))
