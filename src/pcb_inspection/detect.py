"""Spend the network on the places that differ, and name each defect once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .extents import dirt_extent
from .geometry import corners, crop, grow, inside, intersections, map_boxes, map_points, pixel_box, sizes
from .golden import Golden, View
from .labels import ANOMALY, DIRT, MISSING, SHIFT
from .models import Detector
from .parts import is_rearranged, whole_part
from .result import Defect
from .screen.screen import Differences
from .screen.spots import find_spots
from .twins import Cutter, Move
from .windows import INNER_SHARE, around, pack, tile

MAX_WINDOWS = 400  # a round
MAX_WIDER = 50
WIDER = 2.5
FRINGE = 0.7  # of the limit: a clear difference reaches as far as this
BATCH = 128
RIM_PX = 2  # of the model's pixels: a box that comes this near its window's edge has been cut by it
SAME_IOU = 0.5
SAME_COVER = 0.8  # of the smaller box
RIVAL_DAMPING = 0.3  # on the score of a second name for one defect
HINT_CREDENCE = 0.55
TRUSTED_CLARITY = 0.12
# By clarity. A glint on solder looks like dirt, but seldom differs by half of the limit.
DIRT_CREDENCE = (0, 0.3, 0.42, 0.55, 0.8), (HINT_CREDENCE, 0.7, 1, 1, 1.7)
FAINT = 0.65
CONFIRMING = 0.3  # of the least score, at a second look
TRUSTED_AT_FRAME = 2.5
SURROUNDINGS = 0.15  # of a defect's size: its shadow and its solder differ too


@dataclass(frozen=True)
class Findings:
    """Boxes in the capture's pixels."""

    named: np.ndarray  # (n, 6): box, score, class
    unnamed: np.ndarray  # (n, 5): box and clarity of the clear differences that have no name
    windows_xyxy: np.ndarray
    unfinished: bool  # more places differ than were looked at


class Search:
    """One board's search, in up to three rounds of windows."""

    def __init__(
        self,
        golden: Golden,
        view: View,
        cutter: Cutter,
        detector: Detector,
        side_px: float,
        min_score: float,
        excuses: Sequence[Defect] = (),
        moves: Sequence[Move] = (),
    ) -> None:
        self._moves = moves
        self._excuses = excuses
        self._cutter = cutter
        self._golden = golden
        self._view = view
        self._detector = detector
        self._golden_side_px = side_px
        scale = np.sqrt(abs(np.linalg.det(view.image_from_golden[:2, :2])))
        self._side_px = side_px * (1 if 0.9 < scale < 1.1 else scale)
        self._min_score = min_score
        self._least_score = min_score * (FAINT if DIRT in detector.spec.labels else 1)
        self._faint = np.zeros((0, 7))  # dirt that only the screen's evidence could lift over `min_score`
        self._sure_score = max(min_score, detector.spec.min_score)
        self._found = np.zeros((0, 7))  # box, score, class, whether cut
        self._windows = np.zeros((0, 4))
        self._clear_xyxy = np.zeros((0, 4))

    def run(self, differences: Differences, dense: bool) -> Findings:
        if differences.widespread:
            board = np.append(self._in_image(self._golden.box_xyxy), differences.clarity.max())
            return Findings(np.zeros((0, 6)), board[None], self._windows, unfinished=True)
        pieces = find_spots(differences.clarity, differences.cell_px, 1, fringe=FRINGE)
        self._clear_xyxy = pieces_xyxy = self._in_image(pieces.boxes_xyxy)
        if differences.by_appearance:  # the verdict is settled, so one look at each place will do for a name
            self._look_at_each(pieces_xyxy)
        else:
            self._look_at_large(differences)
        finished = self._look_at_suspects(differences, dense)
        if not differences.by_appearance:
            self._look_wider(pieces_xyxy)

        found = _once_each(self._found)
        found[self._on_shifted_parts(found), 4] *= RIVAL_DAMPING
        unnamed = np.column_stack([pieces_xyxy, pieces.strengths])[~self._explained(pieces_xyxy, SURROUNDINGS)]
        unnamed = unnamed[~self._excused(unnamed[:, :4], np.full(len(unnamed), ANOMALY))]
        if not dense:
            known = np.concatenate([found[:, :4], pieces_xyxy])
            alone = self._faint[~intersections(self._faint[:, :4], grow(known, self._side_px / 16)).any(1)]
            found = np.concatenate([found, _once_each(alone)])
            found[:, 4] = self._credited(found, differences)
        unfinished = not finished or len(unnamed) > MAX_WINDOWS
        return Findings(found[found[:, 4] >= self._min_score, :6], unnamed[:MAX_WINDOWS], self._windows, unfinished)

    def _look_at_each(self, boxes_xyxy: np.ndarray) -> None:
        boxes_xyxy = boxes_xyxy[:MAX_WINDOWS]
        self._look(around(boxes_xyxy, self._side_px), boxes_xyxy, np.arange(len(boxes_xyxy)))

    def _look_at_large(self, differences: Differences) -> None:
        """A difference larger than a window is first seen whole, from further away."""
        reach_cells = max(1, round(self._golden_side_px / 12 / differences.cell_px))
        boxes = find_spots(differences.clarity, differences.cell_px, reach_cells).boxes_xyxy
        self._look_at_each(self._in_image(boxes[sizes(boxes).max(1) > INNER_SHARE * self._golden_side_px]))

    def _look_at_suspects(self, differences: Differences, dense: bool) -> bool:
        """At the model's own scale. Returns whether every suspect was looked at."""
        spots = find_spots(differences.suspicion, differences.cell_px, 1, INNER_SHARE * self._golden_side_px)
        suspects = self._in_image(spots.boxes_xyxy)
        suspects = suspects[~self._explained(suspects, 0)]
        windows, owners = pack(suspects, self._side_px, MAX_WINDOWS)
        if dense:
            tiles, inner_parts = tile(self._in_image(self._golden.box_xyxy), self._side_px)
            self._look(tiles, inner_parts, np.arange(len(tiles)))
        self._look(windows, suspects, owners)
        return bool((owners >= 0).all())

    def _look_wider(self, clear_xyxy: np.ndarray) -> None:
        """A box cut by its window, or a clear difference still without a name, may be part of something larger."""
        found = _once_each(self._found)
        cut_off = found[(found[:, 6] > 0) & (found[:, 4] >= self._sure_score), :4]
        again = np.concatenate([cut_off, clear_xyxy[~self._explained(clear_xyxy, SURROUNDINGS)]])[:MAX_WIDER]
        windows, owners = pack(again, WIDER * self._side_px, MAX_WIDER)
        self._look(windows, again, owners)

    def _checked_class(self, box_xyxy: np.ndarray, index: int) -> int:
        """Without height, the network takes the bare lands of a dark part for its ends, and calls that a shift."""
        labels = self._detector.spec.labels
        if labels[index] != SHIFT or MISSING not in labels or self._view.heights:
            return index
        box = pixel_box(map_boxes(self._view.golden_from_image, box_xyxy), self._golden.image.shape)
        taught = crop(self._golden.image, box)
        return index if not taught.size or is_rearranged(taught, self._view.pixels(box)) else labels.index(MISSING)

    def _whole(self, box_xyxy: np.ndarray, label: str) -> np.ndarray:
        """The whole of the defect, where the pixels or the golden's parts show more of it than the network's box."""
        if label == DIRT:
            extent = dirt_extent(box_xyxy, self._view, self._cutter, 2**self._golden.level)
            return box_xyxy if extent is None else extent
        if label == SHIFT:
            outlines = map_points(self._view.image_from_golden, self._golden.part_outlines_xy)
            return whole_part(box_xyxy, np.hstack([outlines.min(1), outlines.max(1)]), self._clear_xyxy)
        return box_xyxy

    def _on_shifted_parts(self, found: np.ndarray) -> np.ndarray:
        """Every lead of a shifted part is off its land, which is no further defect."""
        shifts = np.take(self._detector.spec.labels, found[:, 5].astype(int)) == SHIFT
        sure = found[shifts & (found[:, 4] >= self._sure_score), :4]
        return ~shifts & (
            intersections(found[:, :4], sure).max(1, initial=0) > SAME_COVER * sizes(found[:, :4]).prod(1)
        )

    def _credited(self, found: np.ndarray, differences: Differences) -> np.ndarray:
        """The network sees one golden board; the screen knows them all. Where it saw only a hint, scores fall."""
        clarity, boxes_xyxy, scores = differences.clarity, found[:, :4], found[:, 4]
        cells = map_boxes(self._view.golden_from_image, boxes_xyxy) / differences.cell_px
        strongest = np.array([crop(clarity, pixel_box(box, clarity.shape)).max(initial=0) for box in cells])
        # Beyond its frame an image repeats its last pixels, which stretches a sliver there into a large difference.
        in_frame = inside(corners(cells * differences.cell_px), self._golden.image.shape).all(1)
        in_frame &= inside(corners(boxes_xyxy), self._view.pyramid[0].shape).all(1)
        trusted = np.where(in_frame, TRUSTED_CLARITY, TRUSTED_AT_FRAME)
        credence = np.interp(strongest / trusted, [0, 1], [HINT_CREDENCE, 1])
        is_dirt = in_frame & (np.take(self._detector.spec.labels, found[:, 5].astype(int)) == DIRT)
        credence = np.where(is_dirt, np.interp(strongest - differences.ordinary / 2, *DIRT_CREDENCE), credence)
        return np.where(credence > 1, 1 - (1 - scores) ** credence, credence * scores)

    def _excused(self, boxes_xyxy: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Which calls only show something that has been measured to be within its limit."""
        zones = np.reshape([defect.box_xyxy for defect in self._excuses], (-1, 4))
        shares = intersections(boxes_xyxy, zones) / sizes(boxes_xyxy).prod(1)[:, None].clip(1e-9)
        named = labels[:, None] == np.array([defect.label for defect in self._excuses], str)
        return ((named & (shares > 0.5)) | ((labels[:, None] == ANOMALY) & (shares > 0.85))).any(1)

    def _due_to_moves(self, window_xyxy: np.ndarray, calls: np.ndarray, calls_xyxy: np.ndarray) -> np.ndarray:
        """Which of a window's calls lie on a part that has moved, and vanish when the twin moves with it."""
        if not self._moves or not len(calls):
            return np.zeros(len(calls), bool)
        zones = self._in_image(np.array([move.zone_xyxy for move in self._moves]))
        shares = intersections(calls_xyxy, zones) / sizes(calls_xyxy).prod(1)[:, None].clip(1e-9)
        owners = np.where(shares.max(1) > 0.5, shares.argmax(1), -1)
        vanished = owners >= 0
        for owner in np.unique(owners[vanished]):
            pair = self._cutter.cut(self._view, window_xyxy[None], [self._moves[owner]])
            (again,) = self._detector.detect(pair, CONFIRMING * self._min_score)
            stays = intersections(calls[:, :4], again[:, :4]) > 0
            vanished[(owners == owner) & stays.any(1)] = False
        return vanished

    def _in_image(self, golden_xyxy: np.ndarray) -> np.ndarray:
        return map_boxes(self._view.image_from_golden, golden_xyxy)

    def _explained(self, boxes_xyxy: np.ndarray, surroundings: float) -> np.ndarray:
        """Which boxes lie mostly within defects that have been named."""
        sure = self._found[self._found[:, 4] >= self._sure_score, :4]
        reach = grow(sure, surroundings * sizes(sure).max(1) + self._side_px / 32)
        return intersections(boxes_xyxy, reach).sum(1) >= 0.6 * sizes(boxes_xyxy).prod(1)

    def _look(self, windows_xyxy: np.ndarray, targets_xyxy: np.ndarray, owners: np.ndarray) -> None:
        """Run the network, and keep the boxes that touch a target of their own window."""
        spec = self._detector.spec
        found = [self._found]
        for start in range(0, len(windows_xyxy), BATCH):
            batch = windows_xyxy[start : start + BATCH]
            detections = self._detector.detect(self._cutter.cut(self._view, batch), self._least_score)
            for index, (window, boxes) in enumerate(zip(batch, detections, strict=True), start):
                if len(boxes):
                    is_cut = (boxes[:, :2].min(1) < RIM_PX) | (boxes[:, 2:4].max(1) > spec.window_px - RIM_PX)
                    xyxy = boxes[:, :4] * (window[2] - window[0]) / spec.window_px + window[[0, 1, 0, 1]]
                    wanted = np.flatnonzero(intersections(xyxy, targets_xyxy[owners == index]).any(1))
                    wanted = wanted[~self._due_to_moves(window, boxes[wanted], xyxy[wanted])]
                    found.append(np.column_stack([xyxy, boxes[:, 4:], is_cut])[wanted])
                    for row in found[-1]:
                        row[5] = self._checked_class(row[:4], int(row[5]))
                        row[:4] = self._whole(row[:4], spec.labels[int(row[5])])
        rows = np.concatenate(found)
        labels, is_faint = np.take(spec.labels, rows[:, 5].astype(int)), rows[:, 4] < self._min_score
        self._faint = np.concatenate([self._faint, rows[is_faint & (labels == DIRT)]])
        self._found = rows[~is_faint & ~self._excused(rows[:, :4], labels)]
        self._windows = np.concatenate([self._windows, windows_xyxy])


def _once_each(found: np.ndarray) -> np.ndarray:
    """Keep one box of each defect: a whole one before a cut one, then the likeliest."""
    found = found[np.argsort(-found[:, 4] * np.where(found[:, 6] > 0, 0.5, 1), kind="stable")]
    areas = sizes(found[:, :4]).prod(1)
    shared = intersections(found[:, :4], found[:, :4])
    overlap = shared > SAME_IOU * (areas[:, None] + areas - shared)
    same_class = found[:, None, 5] == found[:, 5]
    same = same_class & (overlap | (shared > SAME_COVER * np.minimum(areas[:, None], areas)))
    kept, rival = np.ones(len(found), bool), np.zeros(len(found), bool)
    for index in range(len(found)):
        if kept[index]:
            kept[index + 1 :] &= ~same[index, index + 1 :]
            rival[index + 1 :] |= overlap[index, index + 1 :]
    found[rival, 4] *= RIVAL_DAMPING
    return found[kept]
