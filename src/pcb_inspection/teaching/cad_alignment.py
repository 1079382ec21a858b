"""Find where a design lies in a golden image, on either side of the board."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..cad.artwork import Artwork, framing
from ..cad.design import SIDES, Cad, nearest, votes
from ..cad.layout import Layout, Side
from ..checks.detector.parts import part_outlines
from ..errors import InputError
from ..geometry import corners, grow, map_points, scaling, sizes, translation, turning
from ..geometry.pyramid import Pyramid, to_grey
from ..register.golden import Golden

Pick = tuple[str | tuple[float, float], tuple[float, float]]  # a designator or a place in CAD, and its pixel

COARSE_PX = 360
LEAD = 1.12  # of the best fit over any other
_PATCH_PX, _REACH_PX = 56, 8
_CENTER_MM = 0.35  # a part's top may lie this far from its place
_GIVE_POINTS = "Give three points of it with --cad-point"


@dataclass(frozen=True)
class _Fit:
    score: float
    side: Side
    golden_from_mm: np.ndarray


def align(
    cad: Cad, golden: Golden, mm_per_px: float | None, side: Side | None = None, picks: Sequence[Pick] = ()
) -> Layout:
    """Raises InputError unless one way of lying fits clearly better than all others."""
    sides = [each for each in SIDES if side in (None, each)]
    if picks:
        fit = _picked(cad, picks, side)
    elif cad.artwork:
        mm_per_px = mm_per_px or _scale_by_outline(cad.artwork, golden)
        sketches = {each: _sketch(cad.artwork, each) for each in sides}
        fit = _clear_best([f for each in sides for f in _by_edges(*sketches[each], each, golden, mm_per_px)], 0.12)
        golden_from_gerber = _refined(*sketches[fit.side], fit.golden_from_mm, golden)
        fit = _Fit(fit.score, fit.side, golden_from_gerber @ cad.gerber_from_cad(fit.side))
    elif golden.heights and mm_per_px:
        fit = _clear_best([f for each in sides for f in _by_parts(cad.places_xy(each), each, golden, mm_per_px)], 0.4)
    else:
        raise InputError(
            f"a placement file alone is found only with depth and a scale. {_GIVE_POINTS}, or add --gerbers"
        )
    layout = Layout(side=fit.side, golden_from_cad=fit.golden_from_mm.tolist(), parts=tuple(cad.parts(fit.side)))
    if mm_per_px and abs(layout.mm_per_px / mm_per_px - 1) > 0.03:
        raise InputError(f"by the CAD the image has {layout.mm_per_px:.4g} mm/px, not {mm_per_px:.4g}")
    return layout


def _picked(cad: Cad, picks: Sequence[Pick], side: Side | None) -> _Fit:
    by_name = {part.designator: part for part in cad.placements}
    if unknown := [name for name, _ in picks if isinstance(name, str) and name not in by_name]:
        raise InputError(f"the placement file has no part {unknown[0]}")
    parts = [by_name[name] for name, _ in picks if isinstance(name, str)]
    places = np.array([(by_name[p].x_mm, by_name[p].y_mm) if isinstance(p, str) else p for p, _ in picks])
    pixels = np.array([pixel for _, pixel in picks]) - 0.5
    spreads = np.linalg.svd(places - places.mean(0), compute_uv=False)
    if len(picks) < 3 or spreads[1] <= 0.1 * spreads[0]:
        raise InputError("give three points or more, far apart and not on a line")
    # Seen from the top, y runs up in CAD and down in the image.
    fits = [_similarity(places, pixels, mirrored) for mirrored in (True, False)]
    misses_mm = [np.abs(map_points(np.linalg.inv(fit), pixels) - places).max() for fit in fits]
    if min(misses_mm) > 0.5:
        raise InputError(f"the points do not agree with each other: one is off by {min(misses_mm):.1f} mm or more")
    best = int(np.argmin(misses_mm))
    return _Fit(1, side or (parts[0].side if parts else SIDES[best]), fits[best])


def _similarity(places_xy: np.ndarray, pixels_xy: np.ndarray, mirrored: bool) -> np.ndarray:
    flip = -1 if mirrored else 1
    turn, origin = np.polyfit(places_xy @ [1, flip * 1j], pixels_xy @ [1, 1j], 1)
    return translation(origin.real, origin.imag) @ turning(turn) @ np.diag([1, flip, 1])


def _clear_best(fits: list[_Fit], least: float) -> _Fit:
    best, *others = sorted(fits, key=lambda fit: -fit.score) or [_Fit(0, "top", np.eye(3))]
    if best.score < least:
        raise InputError(f"the CAD is not found in the golden image. Check the design and the scale. {_GIVE_POINTS}")
    if others and best.score < LEAD * others[0].score:
        raise InputError(f"the CAD fits the golden image in several ways. {_GIVE_POINTS}, or name the side")
    return best


def _scale_by_outline(artwork: Artwork, golden: Golden) -> float:
    if golden.fills_frame:
        raise InputError("the board's edge is not all in view, so the CAD needs the scale: give --mm-per-px")
    sides_px = np.linalg.norm(np.diff(golden.outline_xy[:3], axis=0), axis=1)
    return float(np.sqrt(sizes(artwork.outline.box_xyxy).prod() / sides_px.prod()))


def _headings(golden: Golden) -> list[complex]:
    """Most edges on a board run along its axes, or at 45° to them."""
    level = max(0, int(np.log2(max(golden.image.shape) / 900)))
    edges = _edges(cv2.GaussianBlur(golden.pyramid[level], (0, 0), 1.5)).view(np.complex64)
    fourfold = np.angle((edges**2).sum()) / 4
    eightfold = np.angle((edges**4 * np.exp(-8j * fourfold)).sum()) / 8
    return [np.exp(1j * (fourfold + eightfold)) * 1j**quarter for quarter in range(4)]


def _edges(image: np.ndarray) -> np.ndarray:
    """Each pixel's edge as a vector (H, W, 2) at twice its angle, so that light on dark and dark on light are alike."""
    grey = to_grey(image).astype(np.float32)
    x, y = (cv2.Scharr(grey, cv2.CV_32F, *axis, scale=1 / 32) for axis in ((1, 0), (0, 1)))
    return np.dstack([x * x - y * y, 2 * x * y]) / (x * x + y * y + 40)[..., None]


def _sketch(artwork: Artwork, side: Side) -> tuple[Pyramid, np.ndarray]:
    """The bare board in grey, and the transform into it."""
    frame = framing(grow(artwork.outline.box_xyxy, 1.5), 0.04, 6e6, side)
    sketch = np.zeros(frame[1][::-1], np.float32)
    for cover, grey in (
        (artwork.outline.render(*frame), 60),
        (artwork.layer(side, "copper").render(*frame), 80),
        (artwork.layer(side, "silk").render(*frame), 220),
        (artwork.exposed(side, *frame), 200),
        (artwork.holes.render(*frame), 10),
    ):
        sketch += (grey - sketch) * (cover / np.float32(255))
    return Pyramid(sketch.astype(np.uint8)), frame[0]


def _by_edges(sketch: Pyramid, sketch_from_mm: np.ndarray, side: Side, golden: Golden, mm_per_px: float) -> list[_Fit]:
    golden_from_small = translation(*golden.box_xyxy[:2]) @ scaling(step := sizes(golden.box_xyxy).max() / COARSE_PX)
    width, height = (sizes(golden.box_xyxy) // step).astype(int).tolist()
    seen = _edges(golden.pyramid.sample(golden_from_small, (width, height)))
    fits = []
    for heading in _headings(golden):
        turned = turning(heading / (sketch_from_mm[1, 1] * -mm_per_px * step))
        reach = map_points(turned, corners(np.array([0, 0, *sketch[0].shape[::-1]])))
        room = np.array([width, height]) // 2
        drawn_from_sketch = translation(*(room - reach.min(0))) @ turned
        size = np.maximum(np.ptp(reach, axis=0).astype(int) + 2 * room, (width, height))
        drawn = _edges(sketch.sample(np.linalg.inv(drawn_from_sketch), tuple(size.tolist())))
        power = cv2.matchTemplate((drawn**2).sum(2), np.ones((height, width), np.float32), cv2.TM_CCORR)
        scores = cv2.matchTemplate(drawn, seen, cv2.TM_CCORR) / np.sqrt(
            np.maximum(power, power.max() / 4) * (seen**2).sum()
        )
        for _ in range(2):  # a board may repeat itself
            _, score, _, (x, y) = cv2.minMaxLoc(scores)
            fits.append(_Fit(score, side, golden_from_small @ translation(-x, -y) @ drawn_from_sketch @ sketch_from_mm))
            cv2.circle(scores, (x, y), max(4, round(1 / (mm_per_px * step))), 0, -1)
    return fits


def _refined(sketch: Pyramid, sketch_from_mm: np.ndarray, golden_from_mm: np.ndarray, golden: Golden) -> np.ndarray:
    longest_px = sizes(golden.box_xyxy).max()
    for step in np.maximum((longest_px / 500, longest_px / 1200), 1):
        golden_from_small = translation(*golden.box_xyxy[:2]) @ scaling(step)
        size = tuple((sizes(golden.box_xyxy) // step).astype(int).tolist())
        seen = _edges(golden.pyramid.sample(golden_from_small, size))
        drawn = _edges(sketch.sample(sketch_from_mm @ np.linalg.inv(golden_from_mm) @ golden_from_small, size))
        pairs = []
        for x in range(_REACH_PX, size[0] - _PATCH_PX - _REACH_PX, _PATCH_PX // 2):
            for y in range(_REACH_PX, size[1] - _PATCH_PX - _REACH_PX, _PATCH_PX // 2):
                around = seen[y - _REACH_PX : y + _PATCH_PX + _REACH_PX, x - _REACH_PX : x + _PATCH_PX + _REACH_PX]
                scores = cv2.matchTemplate(around, drawn[y : y + _PATCH_PX, x : x + _PATCH_PX], cv2.TM_CCORR_NORMED)
                _, score, _, peak = cv2.minMaxLoc(scores)
                if score > 0.35:
                    middle = np.array([x, y]) + _PATCH_PX / 2
                    pairs.append((middle, middle + peak - _REACH_PX))
        if len(pairs) >= 6:
            correction = cv2.estimateAffinePartial2D(*np.swapaxes(pairs, 0, 1).copy(), ransacReprojThreshold=1.5)[0]
            moved = golden_from_small @ np.vstack([correction, [0, 0, 1]]) @ np.linalg.inv(golden_from_small)
            golden_from_mm = moved @ golden_from_mm
    return golden_from_mm


def _by_parts(places_xy: np.ndarray, side: Side, golden: Golden, mm_per_px: float) -> list[_Fit]:
    """The score is the share of the golden's parts that have a place."""
    tops_xy = part_outlines(golden).mean(1)
    if min(len(places_xy), len(tops_xy)) < 4:
        return []
    fits = []
    for heading in _headings(golden):
        for mirrored in (True, False)[: 1 + (side == "bottom")]:  # some tools negate x on the bottom
            fit = turning(heading / mm_per_px) @ np.diag([1, -1 if mirrored else 1, 1])
            fit = translation(*votes(map_points(fit, places_xy), tops_xy, 1.5 * _CENTER_MM / mm_per_px)[1]) @ fit
            for tolerance_mm in (2 * _CENTER_MM, _CENTER_MM, _CENTER_MM / 2):
                distances, indexes = nearest(tops_xy, map_points(fit, places_xy))
                if len(set(indexes[close := distances < tolerance_mm / mm_per_px])) >= 4:
                    fit = _similarity(places_xy[indexes[close]], tops_xy[close], mirrored)
            count = (nearest(tops_xy, map_points(fit, places_xy))[0] < _CENTER_MM / mm_per_px).sum()
            fits.append(_Fit(count / len(tops_xy), side, fit))
    return fits
