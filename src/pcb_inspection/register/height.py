"""Turn depth into height above the bare board, and refuse depth that cannot show a lifted pin."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..errors import CaptureError
from ..geometry import inside, map_points, resizing, sample, sample_at
from ..geometry.fitting import quadratic_terms, robust_fit, robust_sigma, spread_points
from ..result import Reason

MAX_DISTANCE_M = 10
MAX_DISTANCE_CHANGE = 1.5
MAX_NOISE_MM = 0.05
MAX_STEP_MM = 0.1
MAX_PITCH_CHANGE = 1.6  # of a depth pixel, against the golden's
SURFACE_MM = 0.08  # what lies within this of the bare board counts as bare board: tracks, pads, silkscreen
STEPS_MM = (1.0, 0.5, 0.25, 0.2, 0.125, 0.1)


@dataclass(frozen=True)
class Heights:
    """A capture's height in mm on the golden board's height grid, NaN where it was not measured."""

    mm: np.ndarray
    noise_mm: float
    distance_m: float
    surface_mm: np.ndarray | None = None  # the bare board's distance, as weights of the grid's quadratic terms


def golden_heights(depth_m: np.ndarray, region: np.ndarray) -> Heights:
    """Level the golden board on its largest flat surface. `region` has any resolution. Raises CaptureError."""
    points = spread_points(cv2.resize(region, depth_m.shape[::-1], interpolation=cv2.INTER_NEAREST), 3000)
    depths_mm = 1000 * sample_at(depth_m, points).astype(float)
    valid = np.isfinite(depths_mm)
    if valid.mean() < 0.5:
        raise CaptureError(Reason.DEPTH_HOLED, f"only {valid.mean():.0%} of the board has valid depth")
    terms, depths_mm = quadratic_terms(points[valid], depth_m.shape), depths_mm[valid]
    if np.median(depths_mm) > 1000 * MAX_DISTANCE_M:
        raise CaptureError(
            Reason.DEPTH_UNIT, f"the depth reads {np.median(depths_mm) / 1000:.0f}: it must be in metres"
        )

    triples = np.random.default_rng(0).integers(len(terms), size=(200, 3))
    planes = (np.linalg.pinv(terms[triples, :3]) @ depths_mm[triples, None])[..., 0]
    near = np.abs(planes @ terms[:, :3].T - depths_mm) < SURFACE_MM
    best = near.sum(1).argmax()
    surface = np.concatenate([planes[best], np.zeros(3)])
    for _ in range(4):  # the flat part grows as the surface learns the board's bow
        flat = np.abs(terms @ surface - depths_mm) < 2 * SURFACE_MM
        surface = robust_fit(terms[flat], depths_mm[flat], surface, 0.01)
    return _levelled(depth_m, surface, _noise_mm(depth_m, points[valid][flat]))


def depth_step_mm(depth_m: np.ndarray) -> float:
    """The coarsest common step that all depths are multiples of, or 0."""
    stride = max(1, min(depth_m.shape) // 60)
    depths_mm = 1000 * depth_m[::stride, ::stride].astype(float)
    depths_mm = depths_mm[np.isfinite(depths_mm)]
    for step in STEPS_MM:
        steps = (depths_mm - depths_mm[:1]) / step
        if (np.abs(steps - np.rint(steps)) * step < 3e-4).all():
            return step
    return 0.0


class Leveller:
    """Levels captures on the places that are bare board in the golden."""

    def __init__(self, golden: Heights, step_mm: float, region: np.ndarray, golden_shape: tuple[int, ...]) -> None:
        self._golden = golden
        self._step_mm = step_mm
        self._golden_from_grid = resizing(golden.mm.shape, golden_shape)
        on_board = cv2.resize(region, golden.mm.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
        bare = (on_board & (np.abs(golden.mm) < SURFACE_MM)).astype(np.uint8)
        inner = cv2.erode(bare, None)
        self._bare_xy = spread_points(inner if inner.any() else bare, 800)
        self._terms = quadratic_terms(self._bare_xy, golden.mm.shape)
        self._bare_mm = sample_at(golden.mm, self._bare_xy)

    def level(self, depth_m: np.ndarray, image_from_golden: np.ndarray, image_shape: tuple[int, ...]) -> Heights:
        """`depth_m` covers the field of the colour image, whose shape is `image_shape`. Raises CaptureError."""
        depth_from_grid = resizing(image_shape, depth_m.shape) @ image_from_golden @ self._golden_from_grid
        points = map_points(depth_from_grid, self._bare_xy)
        surface_mm = 1000 * sample_at(depth_m, points).astype(float) + self._bare_mm
        in_view = inside(points, depth_m.shape)
        valid = np.isfinite(surface_mm) & in_view
        if not valid.any():
            raise CaptureError(Reason.DEPTH_MISSING, "the depth has no valid point on the board")
        if valid.sum() < max(12, 0.3 * in_view.sum()):
            raise CaptureError(Reason.DEPTH_HOLED, f"only {valid.mean():.0%} of the bare board has valid depth")

        distance_mm = float(np.median(surface_mm[valid]))
        if not 1 / MAX_DISTANCE_CHANGE < distance_mm / 1000 / self._golden.distance_m < MAX_DISTANCE_CHANGE:
            raise CaptureError(
                Reason.DEPTH_UNIT,
                f"the depth reads {distance_mm / 1000:.4g} where the golden's read {self._golden.distance_m:.4g} m",
            )
        noise_mm = _noise_mm(depth_m, points[valid])
        self._check_fineness(depth_m, depth_from_grid, noise_mm)
        surface = robust_fit(self._terms[valid], surface_mm[valid], np.array([distance_mm, 0, 0, 0, 0, 0]), 0.01)
        # The nearest pixel, because interpolation would invent heights at every step and widen every hole.
        on_grid = sample(depth_m, depth_from_grid, self._golden.mm.shape[::-1], cv2.INTER_NEAREST, outside=np.nan)
        return _levelled(on_grid, surface, noise_mm)

    def _check_fineness(self, depth_m: np.ndarray, depth_from_grid: np.ndarray, noise_mm: float) -> None:
        step_mm = depth_step_mm(depth_m)
        pitch = abs(np.linalg.det(depth_from_grid[:2, :2])) ** -0.5
        if step_mm > max(self._step_mm, MAX_STEP_MM):
            fault = f"moves in steps of {step_mm:g} mm"
        elif noise_mm > max(MAX_NOISE_MM, 1.5 * self._golden.noise_mm):
            fault = f"has {noise_mm:.2f} mm of noise"
        elif pitch > MAX_PITCH_CHANGE:
            fault = f"has pixels {pitch:.1f} times as wide as the recipe was taught with"
        else:
            return
        raise CaptureError(Reason.DEPTH_COARSE, f"the depth {fault}, too coarse to show a lifted pin")


def _noise_mm(depth_m: np.ndarray, flat_xy: np.ndarray) -> float:
    """From second differences two pixels apart, which tilt does not reach and a camera's own smoothing hardly does."""
    left, middle, right = (sample_at(depth_m, flat_xy + np.array([dx, 0])).astype(float) for dx in (-2, 0, 2))
    bends = left + right - 2 * middle
    bends = bends[np.isfinite(bends)]
    return 1000 * robust_sigma(bends) / np.sqrt(6) if len(bends) else 0.0


def _levelled(depth_m: np.ndarray, surface: np.ndarray, noise_mm: float) -> Heights:
    rows, columns = depth_m.shape
    x = quadratic_terms(np.column_stack([np.arange(columns), np.zeros(columns)]), depth_m.shape)[:, 1]
    y = quadratic_terms(np.column_stack([np.zeros(rows), np.arange(rows)]), depth_m.shape)[:, 2]
    c, cx, cy, cxx, cxy, cyy = surface
    height_mm = np.multiply.outer((cxy * y).astype(np.float32), x.astype(np.float32))
    height_mm += (c + cx * x + cxx * x * x).astype(np.float32)
    height_mm += (cy * y + cyy * y * y).astype(np.float32)[:, None]
    return Heights(cv2.scaleAdd(depth_m, -1000, height_mm, dst=height_mm), float(noise_mm), float(c / 1000), surface)
