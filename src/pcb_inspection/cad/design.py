"""Bring a placement file and the Gerber files together: one origin, and each land with its part."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..geometry import grow, map_points, sample_at, translation
from .artwork import Artwork, framing, read_artwork
from .layout import Land, Part, Side
from .placements import Placement, read_placements

SIDES: tuple[Side, ...] = ("top", "bottom")
_SAME_MM = 0.06
_PAIR_MM = 3.5  # the two lands of a chip are no further apart
_REACH_MM = 14  # nor a land from its part's centre
_LONE_REACH_MM = 2.5  # if it has no twin across that centre


@dataclass(eq=False)
class Cad:
    placements: Sequence[Placement] = ()
    artwork: Artwork | None = None
    _lands: dict[Side, list[np.ndarray]] = field(default_factory=dict)

    @staticmethod
    def read(placements: Sequence[Path] = (), gerbers: Sequence[Path] = (), unit: str | None = None) -> "Cad":
        """Raises InputError."""
        parts = [part for path in placements for part in read_placements(Path(path), unit)]
        if placements and not parts:
            raise InputError(f"{placements[0]} lists no parts")
        return Cad(parts, read_artwork(map(Path, gerbers)) if gerbers else None)

    def places_xy(self, side: Side) -> np.ndarray:
        return np.reshape([(part.x_mm, part.y_mm) for part in self.placements if part.side == side], (-1, 2))

    def parts(self, side: Side) -> list[Part]:
        """In the placement file's frame."""
        placed = [part for part in self.placements if part.side == side]
        lands: dict[int, list[Land]] = defaultdict(list)
        if self.artwork and placed and (rectangles := self.lands(side)):
            gerber_from_cad = self.gerber_from_cad(side)
            owners = _owners(rectangles, map_points(gerber_from_cad, self.places_xy(side)))
            named = self.artwork.pins(side)
            numbers = {part.designator: number for number, part in enumerate(placed)}
            for rectangle, owner in zip(rectangles, owners, strict=True):
                low, high = rectangle.min(0).tolist(), rectangle.max(0).tolist()
                pad = next((p for p in named if low[0] <= p[2][0] <= high[0] and low[1] <= p[2][1] <= high[1]), None)
                corners_xy = map_points(np.linalg.inv(gerber_from_cad), rectangle).round(3).tolist()
                number = numbers.get(pad[0], -1) if pad else -1 if named else owner
                lands[number].append(Land(pin=pad[1] if pad else "", corners_xy=corners_xy))
        return [
            Part(
                designator=p.designator,
                center_xy=(p.x_mm, p.y_mm),
                rotation_deg=p.rotation_deg,
                package=p.package,
                lands=tuple(lands[n]),
            )
            for n, p in enumerate(placed)
        ]

    def lands(self, side: Side) -> list[np.ndarray]:
        """The corners (4, 2) of each patch of bare copper, in the Gerber files' frame."""
        if self.artwork and side not in self._lands:
            image_from_mm, size = framing(grow(self.artwork.outline.box_xyxy, 1.0), 0.02, 2e7)
            bare = (self.artwork.exposed(side, image_from_mm, size) > 160).view(np.uint8)
            outlines, _ = cv2.findContours(bare, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            boxes = [cv2.minAreaRect(outline) for outline in outlines]
            self._lands[side] = [
                map_points(np.linalg.inv(image_from_mm), cv2.boxPoints((center, (w + 1, h + 1), angle)).astype(float))
                for center, (w, h), angle in boxes
                if min(w, h) > 3
            ]
        return self._lands.get(side, [])

    def gerber_from_cad(self, side: Side) -> np.ndarray:
        """Tools may give placements another origin than the artwork, and negate x on the bottom or y throughout."""
        if not self.artwork:
            return np.eye(3)
        if (seated := _seating(self.places_xy(side), self.lands(side))) is not None:
            return seated
        other = SIDES[side == "top"]
        usual = _seating(self.places_xy(other), self.lands(other))
        ways = [(np.eye(3) if usual is None else usual) @ np.diag([sign, 1, 1]) for sign in (1, -1)]
        image_from_mm, size = framing(grow(self.artwork.outline.box_xyxy, 2.0), 0.2, 1e6)
        board = self.artwork.outline.render(image_from_mm, size)
        on_board = [(sample_at(board, map_points(image_from_mm @ way, self.places_xy(side))) > 0) for way in ways]
        if max(map(np.sum, on_board)) < len(on_board[0]) / 2:
            raise InputError(f"the {side} side's parts do not lie on the Gerber files' board. Are they of one design?")
        return ways[int(on_board[1].sum() > on_board[0].sum())]


def votes(first_xy: np.ndarray, second_xy: np.ndarray, tolerance: float) -> tuple[int, np.ndarray]:
    """The shift that brings the most of the first points onto one of the second, and how many."""
    shifts = (second_xy[:, None] - first_xy[:: 1 + len(first_xy) // 300]).reshape(-1, 2)
    best = 0, np.zeros(2)
    for phase in ((0, 0), (0.5, 0), (0, 0.5), (0.5, 0.5)):
        cells = np.floor(shifts / (2 * tolerance) + phase).astype(np.int64) @ [1, 2**24]
        values, counts = np.unique(cells, return_counts=True)
        shift = np.median(shifts[cells == values[counts.argmax()]], axis=0)
        best = max(best, (matches(first_xy + shift, second_xy, tolerance), shift), key=lambda each: each[0])
    return best


def matches(first_xy: np.ndarray, second_xy: np.ndarray, tolerance: float) -> int:
    return int((nearest(first_xy, second_xy)[0] <= tolerance).sum())


def nearest(first_xy: np.ndarray, second_xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of the first points, the distance to the nearest of the second, and its index."""
    distances, indexes = cv2.batchDistance(first_xy.astype(np.float32), second_xy.astype(np.float32), cv2.CV_32F, K=1)
    return distances[:, 0], indexes[:, 0]


def _seating(places_xy: np.ndarray, lands: list[np.ndarray]) -> np.ndarray | None:
    """A chip's centre lies midway between two equal lands."""
    middles, areas = _middles_and_areas(lands)
    pairs = [
        (middle + middles[other]) / 2
        for index, (middle, area) in enumerate(zip(middles, areas, strict=True))
        for other in np.flatnonzero(
            (np.abs(middles[:index] - middle) < _PAIR_MM) & (np.abs(areas[:index] / area - 1) < 0.15)
        )
    ]
    if len(places_xy) < 5 or not pairs:
        return None
    pairs_xy = np.column_stack([np.real(pairs), np.imag(pairs)])
    found = {flip: votes(places_xy * flip, pairs_xy, _SAME_MM) for flip in ((1, 1), (-1, 1), (1, -1))}
    flip, (count, shift) = max(found.items(), key=lambda item: item[1][0])
    if count < max(5, len(places_xy) / 4):
        return None
    if matches(places_xy, pairs_xy, _SAME_MM) >= 0.8 * count:
        return np.eye(3)
    return translation(*shift) @ np.diag([*flip, 1])


def _owners(lands: list[np.ndarray], places_xy: np.ndarray) -> np.ndarray:
    """For files that do not say: the nearest part about whose centre a land has a twin, or else one close by. Or -1."""
    (middles, areas), places = _middles_and_areas(lands), places_xy @ [1, 1j]
    owners, best = np.full(len(lands), -1), np.full(len(lands), np.inf)
    for number, place in enumerate(places):
        near = np.flatnonzero(np.abs(middles - place) < _REACH_MM)
        arms = middles[near] - place
        twins = (np.abs(arms[:, None] + arms) < 2 * _SAME_MM) & (np.abs(areas[near, None] / areas[near] - 1) < 0.2)
        costs = np.where(
            twins.any(1), np.abs(arms), np.where(np.abs(arms) < _LONE_REACH_MM, np.abs(arms) + _REACH_MM, np.inf)
        )
        # A row of chips is symmetric too, so a land that is very near some part stays that part's.
        costs = np.where(np.abs(arms) < 1.6, np.minimum(costs, 3 * np.abs(arms)), costs)
        better = costs < best[near]
        owners[near[better]], best[near[better]] = number, costs[better]
    return owners


def _middles_and_areas(lands: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    points = np.reshape(lands, (-1, 4, 2)) @ [1, 1j]
    return points.mean(1), np.abs(points[:, 1] - points[:, 0]) * np.abs(points[:, 2] - points[:, 1])
