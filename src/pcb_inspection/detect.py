"""Spend the network on the places that differ, and name each defect once."""

from dataclasses import dataclass

import numpy as np

from .geometry import grow, intersections, map_boxes, sizes
from .golden import Golden, View
from .models import Detector
from .screen.screen import Differences
from .screen.spots import find_spots
from .windows import INNER_SHARE, around, cut, pack, tile

MAX_WINDOWS = 400  # a round
BATCH = 128
RIM_PX = 2  # of the model's pixels: a box that comes this near its window's edge has been cut by it
SAME_IOU = 0.5
SAME_COVER = 0.8  # of the smaller box
RIVAL_DAMPING = 0.3  # on the score of a second name for one defect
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

    def __init__(self, golden: Golden, view: View, detector: Detector, side_px: float, min_score: float) -> None:
        self._golden = golden
        self._view = view
        self._detector = detector
        self._golden_side_px = side_px
        scale = np.sqrt(abs(np.linalg.det(view.image_from_golden[:2, :2])))
        self._side_px = side_px * (1 if 0.9 < scale < 1.1 else scale)
        self._min_score = min_score
        self._sure_score = max(min_score, detector.spec.min_score)
        self._found = np.zeros((0, 7))  # box, score, class, whether cut
        self._windows = np.zeros((0, 4))

    def run(self, differences: Differences, dense: bool) -> Findings:
        if differences.widespread:
            board = np.append(self._in_image(self._golden.box_xyxy), differences.clarity.max())
            return Findings(np.zeros((0, 6)), board[None], self._windows, unfinished=True)
        inner_px = INNER_SHARE * self._golden_side_px
        reach_cells = max(1, round(self._golden_side_px / 12 / differences.cell_px))
        clear = find_spots(differences.clarity, differences.cell_px, reach_cells)
        clear_xyxy = self._in_image(clear.boxes_xyxy)

        # A difference larger than a window is first seen whole, from further away.
        large = clear_xyxy[sizes(clear.boxes_xyxy).max(1) > inner_px][:MAX_WINDOWS]
        self._look(around(large, self._side_px), large, np.arange(len(large)))

        suspicion = np.maximum(differences.suspicion, differences.clarity)
        suspects = self._in_image(find_spots(suspicion, differences.cell_px, 1, inner_px).boxes_xyxy)
        suspects = suspects[~self._explained(suspects, 0)]
        windows, owners = pack(suspects, self._side_px, MAX_WINDOWS)
        tiles, inner_parts = tile(self._in_image(self._golden.box_xyxy), self._side_px)
        if dense or len(windows) > len(tiles):
            self._look(tiles, inner_parts, np.arange(len(tiles)))
        if dense or len(windows) <= len(tiles):
            self._look(windows, suspects, owners)

        # A box cut by its window, or a clear difference still without a name, may be part of something larger.
        found = _once_each(self._found)
        cut_off = found[(found[:, 6] > 0) & (found[:, 4] >= self._sure_score), :4]
        pieces = find_spots(differences.clarity, differences.cell_px, 1)
        pieces_xyxy = self._in_image(pieces.boxes_xyxy)
        again = np.concatenate([cut_off, pieces_xyxy[~self._explained(pieces_xyxy, SURROUNDINGS)]])[: MAX_WINDOWS // 8]
        wider, wider_owners = pack(again, 2.5 * self._side_px, MAX_WINDOWS // 8)
        self._look(wider, again, wider_owners)

        found = _once_each(self._found)
        unnamed = np.column_stack([pieces_xyxy, pieces.strengths])[~self._explained(pieces_xyxy, SURROUNDINGS)]
        unfinished = bool((owners < 0).any()) or len(unnamed) > MAX_WINDOWS
        return Findings(found[found[:, 4] >= self._min_score, :6], unnamed[:MAX_WINDOWS], self._windows, unfinished)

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
            detections = self._detector.detect(cut(self._golden, self._view, batch, spec), self._min_score)
            for index, (window, boxes) in enumerate(zip(batch, detections, strict=True), start):
                if len(boxes):
                    is_cut = (boxes[:, :2].min(1) < RIM_PX) | (boxes[:, 2:4].max(1) > spec.window_px - RIM_PX)
                    xyxy = boxes[:, :4] * (window[2] - window[0]) / spec.window_px + window[[0, 1, 0, 1]]
                    wanted = intersections(xyxy, targets_xyxy[owners == index]).any(1)
                    found.append(np.column_stack([xyxy, boxes[:, 4:], is_cut])[wanted])
        self._found = np.concatenate(found)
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
