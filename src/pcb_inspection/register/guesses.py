"""Rough poses from thumbnails, cheapest first."""

from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np

from ..geometry import crop, mask_box, sample, scaling, translation

UNMOVED_CORRELATION = 0.6
SWEEP_SIDE_PX = 80
SWEEP_STEP_DEG = 5


def detail(grey: np.ndarray) -> np.ndarray:
    """A quarter-size image without its slow changes of brightness."""
    small = cv2.pyrDown(cv2.pyrDown(grey)).astype(np.float32)
    return small - cv2.blur(small, (11, 11))


class Guesser:
    """Proposes image-from-golden transforms between grey thumbnails."""

    def __init__(self, golden: np.ndarray, region: np.ndarray) -> None:
        self._golden = golden
        self._region = region
        self._on_board = region[::4, ::4] > 0
        self._detail = detail(golden) * self._on_board
        self._detail /= np.linalg.norm(self._detail) + 1e-6

    def prepare(self) -> None:
        self._golden_features  # noqa: B018

    def __call__(self, image: np.ndarray) -> Iterator[np.ndarray]:
        unmoved = image.shape == self._golden.shape and self.correlation(image, np.eye(3)) > UNMOVED_CORRELATION
        if unmoved:
            yield np.eye(3)
        yield from self._by_features(image)
        yield from self._by_sweep(image)
        if not unmoved:
            yield np.eye(3)

    def correlation(self, image: np.ndarray, image_from_golden: np.ndarray) -> float:
        """How alike the two are in their coarse detail under this pose, from -1 to 1."""
        unmoved = image.shape == self._golden.shape and np.array_equal(image_from_golden, np.eye(3))
        seen = detail(image if unmoved else sample(image, image_from_golden, self._golden.shape[::-1])) * self._on_board
        return float(np.vdot(seen, self._detail) / (np.linalg.norm(seen) + 1e-6))

    @cached_property
    def _golden_features(self) -> tuple[np.ndarray, np.ndarray | None]:
        return _features(self._golden, self._region, count=700, levels=4)

    def _by_features(self, image: np.ndarray) -> Iterator[np.ndarray]:
        golden_xy, golden_codes = self._golden_features
        image_xy, image_codes = _features(image, None, count=400, levels=1)
        if golden_codes is None or image_codes is None:
            return
        matches = cv2.BFMatcher(cv2.NORM_HAMMING).match(image_codes, golden_codes)
        pairs = np.array([(match.trainIdx, match.queryIdx) for match in matches if match.distance < 64])
        if len(pairs) < 6:
            return
        affine, inliers = cv2.estimateAffinePartial2D(golden_xy[pairs[:, 0]], image_xy[pairs[:, 1]], maxIters=3000)
        if affine is not None and inliers.sum() >= 6 and 0.4 < np.hypot(*affine[0, :2]) < 2.5:
            yield np.vstack([affine, [0, 0, 1]])

    def _by_sweep(self, image: np.ndarray) -> Iterator[np.ndarray]:
        """Try every rotation by correlation: for boards whose features are few, or repeat."""
        box = mask_box(self._region)
        factor = min(1.0, SWEEP_SIDE_PX / max(box[2] - box[0], box[3] - box[1]), 400 / max(image.shape))
        board, scene = (_shrunk(grey, factor) for grey in (crop(self._golden, box), image))
        side = int(np.hypot(*board.shape)) + 1
        scene = cv2.copyMakeBorder(scene, *[side // 2] * 4, cv2.BORDER_CONSTANT, value=0)
        from_middle = translation((1 - board.shape[1]) / 2, (1 - board.shape[0]) / 2)
        found = []
        for angle in range(0, 360, SWEEP_STEP_DEG):
            turn = np.vstack([cv2.getRotationMatrix2D((0, 0), angle, 1), [0, 0, 1]])
            turned_from_board = translation(side / 2, side / 2) @ turn @ from_middle
            turned = sample(board, np.linalg.inv(turned_from_board), (side, side), outside=0)
            _, score, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(scene, turned, cv2.TM_CCORR))
            found.append((score, translation(x - side // 2, y - side // 2) @ turned_from_board))
        for _, scene_from_board in sorted(found, key=lambda entry: -entry[0])[:3]:
            yield scaling(1 / factor) @ scene_from_board @ scaling(factor) @ translation(-box[0], -box[1])


def _shrunk(grey: np.ndarray, factor: float) -> np.ndarray:
    size = (max(round(grey.shape[1] * factor), 1), max(round(grey.shape[0] * factor), 1))
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    return cv2.GaussianBlur(small, (0, 0), 1) - cv2.GaussianBlur(small, (0, 0), 4)


def _features(
    grey: np.ndarray, mask: np.ndarray | None, count: int, levels: int
) -> tuple[np.ndarray, np.ndarray | None]:
    orb = cv2.ORB_create(count, nlevels=levels, firstLevel=levels // 3, edgeThreshold=16, fastThreshold=25)
    keypoints, codes = orb.detectAndCompute(cv2.normalize(grey, None, 0, 255, cv2.NORM_MINMAX), mask)
    return np.array([keypoint.pt for keypoint in keypoints], np.float32), codes
