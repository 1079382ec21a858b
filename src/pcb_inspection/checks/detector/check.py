"""Spend the network on the places that differ, in up to three rounds of windows."""

import numpy as np

from ...geometry import (
    areas,
    as_boxes,
    corners,
    crop,
    grow,
    inside,
    intersections,
    map_boxes,
    map_points,
    pixel_box,
    shares_within,
    sizes,
)
from ...register.golden import Golden, RegisteredBoard
from ...result import DIRT, SHIFT, Kind
from ..defects import defect_in_capture
from ..evidence import COLOR, HEIGHT, MOVE, Evidence, Findings, ScoreMaps
from ..surface.spots import find_spots
from .calls import CLASS, IS_CUT, IS_MOVE, RIVAL_DAMPING, SAME_COVER, SCORE, Calls, Network, once_each
from .extents import copper_extent, snapped
from .parts import part_outlines
from .windows import INNER_SHARE, around, pack, tile

MAX_WINDOWS = 400  # a round
MAX_WIDER = 50
WIDER = 2.5

# The weight of a call, by the surface's score under it. A glint on solder looks like dirt, but seldom scores a half.
HINT_WEIGHT = 0.55
FULL_WEIGHT_SCORE = 0.12
FULL_WEIGHT_SCORE_AT_FRAME = 2.5
DIRT_WEIGHTS = (0, 0.3, 0.42, 0.55, 0.8), (HINT_WEIGHT, 0.7, 1, 1, 1.7)


class DetectorCheck:
    """Follows the surface check, whose maps say where to look. `dense` also sends every window to the network."""

    stage = "detect"

    def __init__(self, golden: Golden, network: Network, kind: Kind, dense: bool) -> None:
        self._golden, self._network, self._kind, self._dense = golden, network, kind, dense
        self._parts_xy = part_outlines(golden)

    def __call__(self, board: RegisteredBoard, earlier: Findings) -> Findings:
        maps = earlier.maps
        if not maps or earlier.is_widespread:
            return Findings()
        differences = as_boxes(each.defect.box_xyxy for each in earlier.evidence if each.shows & {COLOR, HEIGHT})
        parts_xy = map_points(board.image_from_golden, self._parts_xy)
        calls = Calls(self._network, board, earlier, np.hstack([parts_xy.min(1), parts_xy.max(1)]), differences)

        # By appearance the verdict is settled, so one look at each place will do for a name.
        whole = (differences if maps.by_appearance else self._larger_than_a_window(board, maps))[:MAX_WINDOWS]
        calls.look(around(whole, calls.side_px), whole, np.arange(len(whole)))
        finished = self._look_at_candidates(calls, board, maps)
        if not maps.by_appearance:
            self._look_wider(calls, differences)

        return Findings(
            self._evidence(calls, board, maps, differences),
            is_widespread=not finished,
            network_share=float(areas(calls.windows_xyxy).sum() / areas(self._golden.box_xyxy)),
        )

    def _larger_than_a_window(self, board: RegisteredBoard, maps: ScoreMaps) -> np.ndarray:
        side_px = self._network.golden_side_px
        boxes = find_spots(maps.score, maps.cell_px, max(1, round(side_px / 12 / maps.cell_px))).boxes_xyxy
        return map_boxes(board.image_from_golden, boxes[sizes(boxes).max(1) > INNER_SHARE * side_px])

    def _look_at_candidates(self, calls: Calls, board: RegisteredBoard, maps: ScoreMaps) -> bool:
        """At the model's own scale. Returns whether every one was looked at."""
        spots = find_spots(maps.candidates, maps.cell_px, 1, INNER_SHARE * self._network.golden_side_px)
        candidates = calls.without_a_name(map_boxes(board.image_from_golden, spots.boxes_xyxy), 0)
        windows, owners = pack(candidates, calls.side_px, MAX_WINDOWS)
        if self._dense:
            tiles, inner_parts = tile(map_boxes(board.image_from_golden, self._golden.box_xyxy), calls.side_px)
            calls.look(tiles, inner_parts, np.arange(len(tiles)))
        calls.look(windows, candidates, owners)
        return bool((owners >= 0).all())

    def _look_wider(self, calls: Calls, differences_xyxy: np.ndarray) -> None:
        """A call cut by its window, or a difference still without a name, may be part of something larger."""
        found = once_each(calls.standing)
        cut_off = found[(found[:, IS_CUT] > 0) & (found[:, SCORE] >= self._network.sure_score), :4]
        again = np.concatenate([cut_off, calls.without_a_name(differences_xyxy)])[:MAX_WIDER]
        windows, owners = pack(again, WIDER * calls.side_px, MAX_WIDER)
        calls.look(windows, again, owners)

    def _evidence(
        self, calls: Calls, board: RegisteredBoard, maps: ScoreMaps, differences_xyxy: np.ndarray
    ) -> list[Evidence]:
        network = self._network
        found = once_each(calls.standing)
        found[self._on_shifted_parts(found), SCORE] *= RIVAL_DAMPING
        found = np.concatenate([found, once_each(calls.allowed)])
        if not self._dense:
            known = grow(np.concatenate([found[:, :4], differences_xyxy]), calls.side_px / 16)
            found = np.concatenate([found, once_each(calls.faint[~intersections(calls.faint[:, :4], known).any(1)])])
            found[:, SCORE] = self._weighted(found, board, maps)
        found = found[found[:, SCORE] >= network.min_score]
        evidence = []
        for call, zone in zip(found, calls.zones(found).tolist(), strict=True):
            label, score = network.detector.spec.labels[int(call[CLASS])], float(call[SCORE])
            defect = defect_in_capture(board, label, score, *self._box_and_extent(call[:4], board))
            if sizes(np.array(defect.box_xyxy)).min() > 0:
                shows, is_sure = frozenset([MOVE if call[IS_MOVE] else label]), score >= network.sure_score
                evidence.append(
                    Evidence(defect, score / network.min_score, shows, zone_xyxy=tuple(zone) if is_sure else None)
                )
        return evidence

    def _on_shifted_parts(self, found: np.ndarray) -> np.ndarray:
        """Every lead of a shifted part is off its land, which is no further defect."""
        shifts = self._network.labels_of(found) == SHIFT
        sure = found[shifts & (found[:, SCORE] >= self._network.sure_score), :4]
        return ~shifts & (shares_within(found[:, :4], sure).max(1, initial=0) > SAME_COVER)

    def _weighted(self, found: np.ndarray, board: RegisteredBoard, maps: ScoreMaps) -> np.ndarray:
        """The surface check knows all good boards, and the network one. Where it saw only a hint, scores fall."""
        boxes_xyxy, scores = found[:, :4], found[:, SCORE]
        cells = map_boxes(board.golden_from_image, boxes_xyxy) / maps.cell_px
        strongest = np.array([crop(maps.score, pixel_box(box, maps.score.shape)).max(initial=0) for box in cells])
        # Beyond its frame an image repeats its last pixels, which stretches a sliver there into a large difference.
        in_frame = inside(corners(cells * maps.cell_px), self._golden.image.shape).all(1)
        in_frame &= inside(corners(boxes_xyxy), board.pyramid[0].shape).all(1)
        full = np.where(in_frame, FULL_WEIGHT_SCORE, FULL_WEIGHT_SCORE_AT_FRAME)
        weights = np.interp(strongest / full, [0, 1], [HINT_WEIGHT, 1])
        is_dirt = in_frame & (self._network.labels_of(found) == DIRT)
        weights = np.where(is_dirt, np.interp(strongest - maps.ordinary / 2, *DIRT_WEIGHTS), weights)
        return np.where(weights > 1, 1 - (1 - scores) ** weights, weights * scores)

    def _box_and_extent(self, box_xyxy: np.ndarray, board: RegisteredBoard) -> tuple[np.ndarray, np.ndarray | None]:
        spec, box_xyxy = self._network.detector.spec, box_xyxy.clip(0, board.pyramid[0].shape[1::-1] * 2)
        if self._kind != "bare" or not (board.mm_per_px or spec.box_margin_px):
            return box_xyxy, None
        extent = copper_extent(box_xyxy, board, self._network.cutter)
        return box_xyxy if extent is None else snapped(box_xyxy, extent, spec), extent
