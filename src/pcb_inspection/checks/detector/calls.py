"""The network's calls on one board, gathered from window after window."""

from dataclasses import dataclass

import numpy as np

from ...geometry import as_boxes, crop, grow, intersections, ious, map_boxes, overlaps, pixel_box, shares_within, sizes
from ...models import Detector
from ...register.golden import RegisteredBoard
from ...result import DIRT, MISSING, SHIFT
from ..evidence import CALL_WITHIN_ZONE, COVERED, Findings
from .extents import dirt_extent
from .parts import is_rearranged, whole_part
from .references import WindowCutter

# A table of calls has a row for each: its box in the capture, and then these columns.
SCORE, CLASS, IS_CUT, IS_MOVE = range(4, 8)

BATCH = 128
RIM_PX = 2  # of the model's pixels: a box that comes this near its window's edge has been cut by it
SAME_IOU = 0.5
SAME_COVER = 0.8  # of the smaller box
RIVAL_DAMPING = 0.3  # on the score of a second name for one defect
FAINT = 0.65  # of the least score: from here, dirt can still be lifted over it by the surface's score
CONFIRMING = 0.3  # of the least score, at a second look
SURROUNDINGS = 0.15  # of a defect's size: its shadow and its solder differ too


@dataclass(frozen=True)
class Network:
    """What is the same for every board of a recipe."""

    detector: Detector
    cutter: WindowCutter
    min_score: float
    golden_side_px: float  # of a window at the model's own scale

    @property
    def sure_score(self) -> float:
        """A lower `min_score` lists more calls, but does not make them account for any difference."""
        return max(self.min_score, self.detector.spec.min_score)

    def labels_of(self, calls: np.ndarray) -> np.ndarray:
        return np.take(self.detector.spec.labels, calls[:, CLASS].astype(int))


class Calls:
    """`parts_xyxy` and `differences_xyxy` are in the capture, and help to box a shifted part whole."""

    def __init__(
        self,
        network: Network,
        board: RegisteredBoard,
        earlier: Findings,
        parts_xyxy: np.ndarray,
        differences_xyxy: np.ndarray,
    ) -> None:
        self._network, self._board, self._earlier = network, board, earlier
        self._parts_xyxy, self._differences_xyxy = parts_xyxy, differences_xyxy
        scale = np.sqrt(abs(np.linalg.det(board.image_from_golden[:2, :2])))
        self.side_px = network.golden_side_px * (1 if 0.9 < scale < 1.1 else scale)
        self.standing = self.faint = np.zeros((0, 8))
        self.allowed = np.zeros((0, 8))  # by some rule; kept apart, so that they hide no other call
        self.windows_xyxy = np.zeros((0, 4))

    def look(self, windows_xyxy: np.ndarray, targets_xyxy: np.ndarray, owners: np.ndarray) -> None:
        """Run the network, and keep the calls that touch a target of their own window."""
        network, rows = self._network, [np.zeros((0, 8))]
        least_score = network.min_score * (FAINT if DIRT in network.detector.spec.labels else 1)
        for start in range(0, len(windows_xyxy), BATCH):
            batch = windows_xyxy[start : start + BATCH]
            detections = network.detector.detect(network.cutter.cut(self._board, batch), least_score)
            for index, (window, boxes) in enumerate(zip(batch, detections, strict=True), start):
                if len(boxes):
                    rows.append(self._calls_in(window, boxes, targets_xyxy[owners == index]))
        calls = np.concatenate(rows)
        labels, is_faint = network.labels_of(calls), calls[:, SCORE] < network.min_score
        is_allowed = calls[:, IS_MOVE] > 0
        for label in set(labels.tolist()):
            is_allowed |= (labels == label) & self._earlier.allowed(calls[:, :4], frozenset([label]))
        self.faint = np.concatenate([self.faint, calls[is_faint & ~is_allowed & (labels == DIRT)]])
        self.allowed = np.concatenate([self.allowed, calls[~is_faint & is_allowed]])
        self.standing = np.concatenate([self.standing, calls[~is_faint & ~is_allowed]])
        self.windows_xyxy = np.concatenate([self.windows_xyxy, windows_xyxy])

    def zones(self, calls: np.ndarray, surroundings: float = SURROUNDINGS) -> np.ndarray:
        """How far the differences reach that these calls account for."""
        return grow(calls[:, :4], surroundings * sizes(calls[:, :4]).max(1) + self.side_px / 32)

    def without_a_name(self, boxes_xyxy: np.ndarray, surroundings: float = SURROUNDINGS) -> np.ndarray:
        """Those of the boxes that no sure call covers yet."""
        sure = self.standing[self.standing[:, SCORE] >= self._network.sure_score]
        return boxes_xyxy[shares_within(boxes_xyxy, self.zones(sure, surroundings)).sum(1) < COVERED]

    def _calls_in(self, window_xyxy: np.ndarray, boxes: np.ndarray, targets_xyxy: np.ndarray) -> np.ndarray:
        spec = self._network.detector.spec
        is_cut = (boxes[:, :2].min(1) < RIM_PX) | (boxes[:, 2:4].max(1) > spec.window_px - RIM_PX)
        xyxy = boxes[:, :4] * (window_xyxy[2] - window_xyxy[0]) / spec.window_px + window_xyxy[[0, 1, 0, 1]]
        wanted = intersections(xyxy, targets_xyxy).any(1)
        is_move = self._vanish_with_moves(window_xyxy, boxes[wanted], xyxy[wanted])
        calls = np.column_stack([xyxy[wanted], boxes[wanted, 4:], is_cut[wanted], is_move])
        for call in calls:
            if not call[IS_MOVE]:
                call[CLASS] = self._checked_class(call[:4], int(call[CLASS]))
                call[:4] = self._whole(call[:4], spec.labels[int(call[CLASS])])
        return calls

    def _vanish_with_moves(self, window_xyxy: np.ndarray, boxes: np.ndarray, boxes_xyxy: np.ndarray) -> np.ndarray:
        """Which of a window's calls lie on a part that has moved, and vanish when the reference moves with it."""
        network, moves = self._network, self._earlier.moves
        if not moves or not len(boxes):
            return np.zeros(len(boxes), bool)
        shares = shares_within(
            boxes_xyxy, map_boxes(self._board.image_from_golden, as_boxes(m.zone_xyxy for m in moves))
        )
        owners = np.where(shares.max(1) > CALL_WITHIN_ZONE, shares.argmax(1), -1)
        vanished = owners >= 0
        for owner in np.unique(owners[vanished]):
            pair = network.cutter.cut(self._board, window_xyxy[None], [moves[owner]])
            (again,) = network.detector.detect(pair, CONFIRMING * network.min_score)
            vanished[(owners == owner) & intersections(boxes[:, :4], again[:, :4]).any(1)] = False
        return vanished

    def _checked_class(self, box_xyxy: np.ndarray, index: int) -> int:
        """Without height, the network takes the bare lands of a dark part for its ends, and calls that a shift."""
        board, labels = self._board, self._network.detector.spec.labels
        if labels[index] != SHIFT or MISSING not in labels or board.heights:
            return index
        box = pixel_box(map_boxes(board.golden_from_image, box_xyxy), board.golden.image.shape)
        taught = crop(board.golden.image, box)
        return index if not taught.size or is_rearranged(taught, board.pixels(box)) else labels.index(MISSING)

    def _whole(self, box_xyxy: np.ndarray, label: str) -> np.ndarray:
        """The whole of the defect, where the pixels or the golden's parts show more of it than the network's box."""
        if label == DIRT:
            extent = dirt_extent(box_xyxy, self._board, self._network.cutter, 2**self._board.golden.level)
            return box_xyxy if extent is None else extent
        return whole_part(box_xyxy, self._parts_xyxy, self._differences_xyxy) if label == SHIFT else box_xyxy


def once_each(calls: np.ndarray) -> np.ndarray:
    """Keep one call of each defect: a whole one before a cut one, then the likeliest."""
    calls = calls[np.argsort(-calls[:, SCORE] * np.where(calls[:, IS_CUT] > 0, 0.5, 1), kind="stable")]
    boxes = calls[:, :4]
    coincide = ious(boxes, boxes) > SAME_IOU
    same = (calls[:, None, CLASS] == calls[:, CLASS]) & (coincide | (overlaps(boxes, boxes) > SAME_COVER))
    kept, rival = np.ones(len(calls), bool), np.zeros(len(calls), bool)
    for index in range(len(calls)):
        if kept[index]:
            kept[index + 1 :] &= ~same[index, index + 1 :]
            rival[index + 1 :] |= coincide[index, index + 1 :]
    calls[rival, SCORE] *= RIVAL_DAMPING
    return calls[kept]
