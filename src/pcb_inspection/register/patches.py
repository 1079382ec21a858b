"""Refine a pose by aligning small patches of the golden board."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry import inside, map_points, mask_box, translation
from ..geometry.pyramid import Pyramid, full_from_level, level_from_full, to_grey

PATCH_PX = 24
MATCH_CORRELATION = 0.7
MAX_STEPS = 8

# How far, in pixels at the image's rim, a guess is expected to be off in shift, turn and scale, then in shear and
# perspective. It settles what the patches leave open or dispute, such as a slide along parallel tracks.
EXPECTED_ERROR_PX = np.array([3, 3, 1, 0.7, 0.4, 0.4, 0.4, 0.4])


def choose_places(grey: np.ndarray, preference: np.ndarray, per_side: int) -> np.ndarray:
    """The best corner, or failing that edge, in each cell of a grid over the places with a preference above 0."""
    smooth = cv2.GaussianBlur(grey, (3, 3), 0)
    edges = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, None).astype(np.float32) / 255
    merit = (np.sqrt(np.maximum(cv2.cornerMinEigenVal(smooth, 5), 0)) + 0.02 * edges) * preference
    merit[edges < 0.04] = 0
    edge = PATCH_PX // 2 + 2
    merit[:edge] = merit[-edge:] = merit[:, :edge] = merit[:, -edge:] = 0
    x1, y1, x2, y2 = mask_box((merit > 0).astype(np.uint8))
    cell = max(PATCH_PX // 2, int(np.sqrt((x2 - x1) * (y2 - y1)) / per_side) + 1)
    places = []
    for y in range(y1, y2, cell):
        for x in range(x1, x2, cell):
            _, best, _, (dx, dy) = cv2.minMaxLoc(merit[y : y + cell, x : x + cell])
            if best > 0:
                places.append((x + dx, y + dy))
    return np.array(places, float).reshape(-1, 2)


@dataclass(frozen=True)
class PatchFit:
    """A pose, and what each patch says of it. A patch out of view has a correlation of 0."""

    image_from_golden: np.ndarray
    correlations: np.ndarray
    patches: np.ndarray  # (n, PATCH_PX, PATCH_PX), as the capture shows them
    in_view: np.ndarray

    @property
    def seen(self) -> int:
        return int(np.count_nonzero(self.in_view))

    @property
    def matched_share(self) -> float:
        return np.count_nonzero(self.correlations > MATCH_CORRELATION) / max(self.seen, 1)


class Patches:
    """The golden board round the chosen places, at one level of its pyramid.

    At least `steady_share` of them move with the board itself.
    """

    def __init__(self, golden: Pyramid, level: int, places_xy: np.ndarray, steady_share: float) -> None:
        self._steady_share = steady_share
        self.count = len(places_xy)
        self._level = level
        image = golden[level]
        first_xy = np.rint(map_points(level_from_full(level), places_xy)) - PATCH_PX // 2
        first_xy = np.clip(first_xy, 0, np.maximum(np.array(image.shape[1::-1]) - PATCH_PX, 0))
        offsets = np.stack(np.meshgrid(np.arange(PATCH_PX), np.arange(PATCH_PX)), -1)
        self._grid = (first_xy[:, None, None] + offsets).reshape(-1, PATCH_PX, 2).astype(np.float32)
        self._middles = first_xy + (PATCH_PX - 1) / 2

        patches = self._read(image, np.eye(3))
        self._values = _normalised(patches)
        slopes = _slopes(patches)
        self._steepness = np.linalg.norm(slopes, axis=(1, 2)) + 1e-6
        # Each patch gets one vote, whatever its contrast, and votes only across its edges.
        slopes = slopes - slopes.mean(2, keepdims=True)
        energy = (slopes**2).sum((1, 2))[:, None, None] + 1e-6
        self._votes = 2 * slopes / energy
        self._certainty = (self._votes @ slopes.transpose(0, 2, 1)).astype(float)

        self._radius = max(image.shape[:2]) / 2
        self._level_from_unit = translation(*self._middles.mean(0)) @ np.diag([self._radius, self._radius, 1])
        self._unit_from_level = np.linalg.inv(self._level_from_unit)
        self._motion = _motion_terms(map_points(self._unit_from_level, self._middles))
        self._response = self._certainty @ self._motion

    def align(self, capture: Pyramid, image_from_golden: np.ndarray, precision_px: float) -> PatchFit:
        """Gauss-Newton steps on a homography, until it moves less than `precision_px` of this level."""
        to_full = full_from_level(self._level)
        level = capture.level_for(image_from_golden @ to_full)
        image = capture[level]
        pose = level_from_full(level) @ image_from_golden @ to_full
        moved = np.zeros(8)
        for _ in range(MAX_STEPS):
            patches = self._read(image, pose)
            values = _normalised(patches)
            in_view = inside(map_points(pose, self._middles), image.shape, PATCH_PX / 4)
            correlations = np.einsum("np,np->n", values, self._values)
            pulls = (self._votes @ (self._values - values)[..., None])[..., 0]
            step = self._solve(pulls, np.maximum(correlations, 0) ** 2 * in_view, moved)
            moved += step
            pose = pose @ self._as_transform(step)
            if np.abs(step).max() < precision_px:
                break
        pose = full_from_level(level) @ pose @ level_from_full(self._level)
        return PatchFit(pose / pose[2, 2], correlations * in_view, patches, in_view)

    def sharpness(self, fit: PatchFit) -> np.ndarray:
        """The steepness of each matching patch's edges against the golden's, at equal contrast."""
        matching = fit.correlations > MATCH_CORRELATION
        return np.linalg.norm(_slopes(fit.patches[matching]), axis=(1, 2)) / self._steepness[matching]

    def _read(self, image: np.ndarray, image_from_level: np.ndarray) -> np.ndarray:
        where = cv2.perspectiveTransform(self._grid, image_from_level)
        mosaic = to_grey(cv2.remap(image, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
        return cv2.GaussianBlur(mosaic.astype(np.float32), (3, 3), 0).reshape(-1, PATCH_PX, PATCH_PX)

    def _solve(self, pulls: np.ndarray, trust: np.ndarray, moved: np.ndarray) -> np.ndarray:
        """The motion that the steady patches agree on."""
        response = self._response
        weights, scatter = trust, 0.05
        for _ in range(6):
            weighted = (self._motion * weights[:, None, None]).reshape(-1, 8).T
            stiffness = np.diag(min(scatter, 0.3) / EXPECTED_ERROR_PX**2) * (1 + 8 / self.count)
            step = np.linalg.solve(
                weighted @ response.reshape(-1, 8) + stiffness, weighted @ pulls.ravel() - stiffness @ moved
            )
            misses = ((pulls - response @ step) ** 2).sum(1)
            scatter = 4 * np.sort(misses)[int(self._steady_share * len(misses))] + 0.003
            weights = trust / (1 + misses / scatter) ** 2
        return step

    def _as_transform(self, step: np.ndarray) -> np.ndarray:
        x, y, turn, scale, stretch, shear, tilt_x, tilt_y = step / self._radius
        change = np.array(
            [[1 + scale + stretch, shear - turn, x], [shear + turn, 1 + scale - stretch, y], [-tilt_x, -tilt_y, 1]]
        )
        return self._level_from_unit @ change @ self._unit_from_level


def _motion_terms(unit_xy: np.ndarray) -> np.ndarray:
    """How far (n, 2, 8) each point moves with each term of a small homography."""
    x, y = unit_xy.T
    one, zero = np.ones_like(x), np.zeros_like(x)
    return np.array([[one, zero, -y, x, x, y, x * x, x * y], [zero, one, x, y, -y, x, x * y, y * y]]).transpose(2, 0, 1)


def _normalised(patches: np.ndarray) -> np.ndarray:
    """Each patch's interior, which the blur has not mixed with its neighbours', with mean 0 and length 1."""
    values = patches[:, 2:-2, 2:-2].reshape(len(patches), -1)
    values = values - values.mean(1, keepdims=True)
    return values / (np.sqrt(np.einsum("np,np->n", values, values))[:, None] + 1e-3)


def _slopes(patches: np.ndarray) -> np.ndarray:
    """The x and y gradients (n, 2, pixels) of the normalised interiors."""
    across = patches[:, 2:-2, 3:-1] - patches[:, 2:-2, 1:-3]
    down = patches[:, 3:-1, 2:-2] - patches[:, 1:-3, 2:-2]
    length = patches[:, 2:-2, 2:-2].std((1, 2)) * (PATCH_PX - 4) + 1e-3
    return np.stack([across, down], 1).reshape(len(patches), 2, -1) / (2 * length[:, None, None])
