"""Find, in the golden board's height, where each part is to be measured."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import cv2
import numpy as np

from ...cad.design import nearest
from ...cad.layout import Layout, Part
from ...geometry import as_xy, inside, map_points, resizing, sample, sample_at, scaling, square, translation, turning
from ...geometry.pyramid import to_grey
from ...register.golden import Golden

EDGE_POINTS, TOP_POINTS, LEAD_POINTS = 384, 160, 40
EDGE_MM_PER_PX = 0.02  # finer pixels add nothing
_SOLDER_MM = 0.1  # above this stands a part, a lead or its solder
_TOP_SHARE = 0.8
_LEAST_HEIGHT_MM = 0.18
_LEVEL_MM = 0.06
_MOST_LEAD_MM = 2.2  # across
_LEAST_LEAD_MM = 0.3  # along
_FOOT_MM = 0.7  # the highest
_LEAST_LEAD_MM2 = 0.04


@dataclass(frozen=True, eq=False)
class Marks:
    """Places are in the golden's pixels, as complex numbers. Only the parts that can be measured are here."""

    part: np.ndarray  # (n, 2): the layout's index, and the part's within it
    center: np.ndarray  # (n,)
    body: np.ndarray  # (n, 4): the corners round its top
    outline: np.ndarray  # (n, 4): and round it with its leads and solder
    edges: np.ndarray  # (n, EDGE_POINTS): on the edges that move with it
    top: np.ndarray  # (n, TOP_POINTS): on its level top
    top_pixels: np.ndarray  # (n,): how many of the depth sensor's pixels that has
    terminal_of: np.ndarray  # (t,): the index among these parts
    terminal_land: np.ndarray  # (t,): the index among its part's lands, or -1
    terminal_is_lead: np.ndarray  # (t,)
    terminal_points: np.ndarray  # (t, LEAD_POINTS): along a lead's middle
    terminal_across: np.ndarray  # (t,): a unit step
    terminal_widths_mm: np.ndarray  # (t, 2): its own, and its land's


def find_marks(golden: Golden, layouts: Sequence[Layout]) -> Marks | None:
    """None if no part can be measured."""
    found: list[dict] = []
    for number, layout in enumerate(layouts if golden.heights else ()):
        for index, part in enumerate(layout.parts):
            if marks := _Finder(golden, layout, part).marks():
                marks["terminal_of"] = np.full(len(marks["terminal_land"]), len(found))
                found.append(marks | {"part": (number, index)})
    if not found:
        return None
    gather = {field.name: np.concatenate if "terminal" in field.name else np.array for field in fields(Marks)}
    return Marks(**{name: join([marks[name] for marks in found]) for name, join in gather.items()})


def edge_level(mm_per_px: float) -> int:
    return max(0, round(np.log2(EDGE_MM_PER_PX / mm_per_px)))


class _Finder:
    """Works on a patch of square pixels that lies along the part's own axes."""

    def __init__(self, golden: Golden, layout: Layout, part: Part) -> None:
        assert golden.heights is not None
        self._golden, self._layout, self._part, self._heights = golden, layout, part, golden.heights.mm
        self._grid_from_golden = resizing(golden.image.shape, self._heights.shape)
        self._pitch_mm = layout.mm_per_px / self._grid_from_golden.diagonal()[:2]
        self._step_mm = float(self._pitch_mm.min())
        self._lands_mm = np.reshape([land.corners_xy for land in part.lands], (-1, 4, 2))

    def marks(self) -> dict | None:
        center_xy = map_points(self._layout.transform, np.array(self._part.center_xy))
        if not (
            inside(center_xy, self._golden.image.shape)
            and sample_at(self._golden.region, center_xy[None] / 2**self._golden.level)[0]
        ):
            return None
        for radius_mm in (2.5, 7, 20):
            height = self._patch(radius_mm)
            middle = len(height) // 2
            core = np.s_[middle - 1 : middle + 2, middle - 1 : middle + 2]
            if (top_mm := np.median(height[core])) < _LEAST_HEIGHT_MM:
                return None
            whole = _component(cv2.morphologyEx((height > _SOLDER_MM).view(np.uint8), cv2.MORPH_CLOSE, None), core)
            if not (whole[[0, -1]].any() or whole[:, [0, -1]].any()):
                break
        whole = self._beyond_shadow(height, whole)
        top_mm = np.percentile(height[_component(height > _TOP_SHARE * top_mm, core)], 70)
        body = _filled(_component(height > _TOP_SHARE * min(top_mm, np.median(height[core])), core))
        top = cv2.erode((body & (np.abs(height - top_mm) < _LEVEL_MM)).view(np.uint8), None) > 0
        body_corners = self._corners(body)
        if top.sum() < 4 or not inside(as_xy(body_corners), self._golden.image.shape, 8).all():
            return None
        return {
            "center": body_corners.mean(),
            "body": body_corners,
            "outline": self._corners(whole),
            "edges": self._edges(body),
            "top": _some(self._points(top), TOP_POINTS),
            "top_pixels": top.sum() * self._step_mm**2 / self._pitch_mm.prod(),
            **self._terminals(height, body, whole),
        }

    def _patch(self, radius_mm: float) -> np.ndarray:
        half = round(radius_mm / self._step_mm)
        turn = self._step_mm * np.exp(1j * np.radians(self._part.rotation_deg))
        cad_from_patch = translation(*self._part.center_xy) @ turning(turn) @ translation(-half, -half)
        self._golden_from_patch = self._layout.transform @ cad_from_patch
        size = (2 * half + 1,) * 2
        height = sample(self._heights, self._grid_from_golden @ self._golden_from_patch, size, cv2.INTER_NEAREST, 0)
        known, self._unseen = np.nan_to_num(height), np.isnan(height)
        # Drop-outs on metal are small, and take their neighbours' height. A shadow stays low.
        return np.where(np.isnan(height), cv2.morphologyEx(known, cv2.MORPH_CLOSE, square(2)), known)

    def _beyond_shadow(self, height: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """With the leads that a tall part's shadow cuts off from it: what stands there and is no other part."""
        raised = height > _SOLDER_MM
        _, pieces = cv2.connectedComponents((raised & ~whole).view(np.uint8))
        shadow = _component(whole | self._unseen, whole)
        places = map_points(np.linalg.inv(self._golden_from_patch) @ self._layout.transform, self._layout.places_xy)
        others = sample_at(pieces, places[inside(places, pieces.shape)])
        touched = np.unique(pieces[cv2.dilate(shadow.view(np.uint8), None) > 0])
        return whole | np.isin(pieces, np.setdiff1d(touched, [0, *others]))

    def _points(self, mask: np.ndarray) -> np.ndarray:
        return map_points(self._golden_from_patch, np.argwhere(mask)[:, ::-1]) @ [1, 1j]

    def _corners(self, mask: np.ndarray) -> np.ndarray:
        center, (width, height), angle = cv2.minAreaRect(cv2.findNonZero(mask.view(np.uint8)))
        return map_points(self._golden_from_patch, cv2.boxPoints((center, (width + 1, height + 1), angle))) @ [1, 1j]

    def _edges(self, body: np.ndarray) -> np.ndarray:
        """The steepest pixels on the body, as many across each of its axes."""
        step = 2 ** edge_level(self._layout.mm_per_px)
        places = as_xy(self._corners(body))
        low, size = places.min(0) // step * step - 4 * step, np.ptp(places, axis=0) // step + 9
        golden_from_piece = translation(*low) @ scaling(step)
        size_wh = tuple(size.astype(int).tolist())
        grey = to_grey(self._golden.pyramid.sample(golden_from_piece, size_wh)).astype(np.float32)
        on_body = sample(
            body.view(np.uint8), np.linalg.inv(self._golden_from_patch) @ golden_from_piece, size_wh, outside=0
        )
        rows, columns = np.nonzero(cv2.dilate(on_body, None))
        axis = complex(*self._golden_from_patch[:2, 0])
        slopes = (cv2.Scharr(grey, -1, 1, 0) + 1j * cv2.Scharr(grey, -1, 0, 1))[rows, columns] / axis
        chosen = [
            _some(np.argsort(-np.abs(slope))[: max(len(slope) // 4, 1)][: 4 * EDGE_POINTS], EDGE_POINTS // 2)
            for slope in (slopes.real, slopes.imag)
        ]
        return map_points(golden_from_piece, np.column_stack([columns, rows])[np.concatenate(chosen)]) @ [1, 1j]

    def _terminals(self, height: np.ndarray, body: np.ndarray, whole: np.ndarray) -> dict:
        beside = (
            whole & (height > _SOLDER_MM) & ~(cv2.dilate(body.view(np.uint8), square(round(0.15 / self._step_mm))) > 0)
        )
        count, labels = cv2.connectedComponents(
            cv2.morphologyEx(beside.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2))), connectivity=4
        )
        pieces = [
            piece
            for piece in (labels == label for label in range(1, count))
            if piece.sum() * self._step_mm**2 > _LEAST_LEAD_MM2
        ]
        leads = (
            [lead for piece in pieces if (lead := self._lead(piece, body, height))]
            if len(pieces) >= 3 and len(self._lands_mm) != 2
            else []
        )
        terminals = leads if len(leads) >= 3 else self._ends(body, whole)
        points, across, widths = map(np.array, zip(*terminals, strict=True))
        lands = np.full(len(terminals), -1)
        if len(self._lands_mm):
            lands_xy = map_points(self._layout.transform, self._lands_mm)
            distances, lands = nearest(as_xy(points.mean(1)), lands_xy.mean(1))
            land_mm = (
                np.ptp(((lands_xy[lands] @ [1, 1j]) * across.conj()[:, None]).real, axis=1) * self._layout.mm_per_px
            )
            lands = np.where(distances * self._layout.mm_per_px < 1 + widths[:, 0], lands, -1)
            widths[:, 1] = np.where(lands >= 0, land_mm, widths[:, 1])
        widths[:, 0] = widths.min(1)
        return {
            "terminal_land": lands,
            "terminal_is_lead": np.full(len(terminals), len(leads) >= 3),
            "terminal_points": points,
            "terminal_across": across,
            "terminal_widths_mm": widths,
        }

    def _lead(
        self, piece: np.ndarray, body: np.ndarray, height_mm: np.ndarray
    ) -> tuple[np.ndarray, complex, tuple[float, float]] | None:
        """Solder hides a lead's own width, so it is taken to be as wide as its land. That overstates overhang."""
        (x, _, width, height), box = cv2.boundingRect(piece.view(np.uint8)), cv2.boundingRect(body.view(np.uint8))
        along_x = not box[0] <= x + width / 2 <= box[0] + box[2]
        width_mm = (height if along_x else width) * self._step_mm
        length_mm = (width if along_x else height) * self._step_mm
        if width_mm > _MOST_LEAD_MM or length_mm < _LEAST_LEAD_MM or np.percentile(height_mm[piece], 25) > _FOOT_MM:
            return None
        rows, columns = np.nonzero(piece)
        aside = rows - rows.mean() if along_x else columns - columns.mean()
        middle = np.zeros_like(piece)
        middle[rows, columns] = np.abs(aside) <= max(0.5, 0.16 * width_mm / self._step_mm, np.abs(aside).min())
        # Its foot: on the slope above, a fraction of a pixel would read as lift, and the toe beyond is only solder.
        steep = cv2.morphologyEx(height_mm, cv2.MORPH_GRADIENT, np.ones((1, 5) if along_x else (5, 1)))
        away = cv2.distanceTransform((~body).view(np.uint8), cv2.DIST_L2, 3)
        middle &= away <= np.percentile(away[middle], 78)
        middle &= steep <= np.percentile(steep[middle], 55)
        across = complex(*self._golden_from_patch[:2, int(along_x)])
        return _some(self._points(middle), LEAD_POINTS), across / abs(across), (width_mm, width_mm)

    def _ends(self, body: np.ndarray, whole: np.ndarray) -> list[tuple[np.ndarray, complex, tuple[float, float]]]:
        """Of a part without leads: one terminal at each end of its longer side."""
        corners = self._corners(whole)
        across, along = sorted(np.diff(corners[:3]), key=abs)
        across /= abs(across)
        width_mm = float(np.ptp((self._corners(body) * across.conjugate()).real) * self._layout.mm_per_px)
        return [
            (np.full(LEAD_POINTS, corners.mean() + end * along), across, (width_mm, width_mm)) for end in (-0.35, 0.35)
        ]


def _component(mask: np.ndarray, core: tuple[slice, slice] | np.ndarray) -> np.ndarray:
    _, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    return labels == max(labels[core].max(), 1)


def _filled(mask: np.ndarray) -> np.ndarray:
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.fillPoly(np.zeros(mask.shape, np.uint8), outlines, 1) > 0


def _some(values: np.ndarray, count: int) -> np.ndarray:
    """Exactly so many, repeated if need be."""
    return np.resize(np.random.default_rng(0).permutation(values), count)
