"""Coarse-to-fine registration, and the reason when it fails."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..errors import CaptureError
from ..geometry import mask_box
from ..geometry.pyramid import Pyramid, full_from_level, level_from_full, level_within, to_grey
from ..result import Reason
from .guesses import Guesser
from .patches import Patches, PatchFit, choose_places

THUMBNAIL_PIXELS = 420_000

# Shares of the landmarks that match. The coarse patches tell which board it is; the fine ones, in which solder and
# placement vary, prove the fit.
CONVINCING_SHARE = 0.72  # no other guess needs trying, nor the mirror image
MIN_SHARE = 0.55
MIN_FINE_SHARE = 0.12
FEW_LANDMARKS = 12


@dataclass(frozen=True)
class Registration:
    image_from_golden: np.ndarray
    sharpness: float = 1.0  # of the softest part of the board, against the golden's
    doubt: CaptureError | None = None  # the pose is good enough to look for defects, but not to pass the board


@dataclass(frozen=True)
class _Attempt:
    coarse: PatchFit
    fine: PatchFit

    @property
    def support(self) -> float:
        return float((np.maximum(self.coarse.correlations, 0) ** 4).sum())

    @property
    def holds(self) -> bool:
        return self.coarse.matched_share >= MIN_SHARE and self.fine.matched_share >= MIN_FINE_SHARE


_NO_FIT = PatchFit(np.eye(3), np.zeros(0), np.zeros(0), np.zeros(0))


class Registrar:
    """Registers captures against one golden image.

    `region` marks the board, and `raised` the parts on it, whose place varies. Either may have any resolution.
    Without `raised`, most landmarks may lie on parts, so the fit follows the few that agree most closely.
    """

    def __init__(
        self, golden: Pyramid, region: np.ndarray, finest_level: int, raised: np.ndarray | None = None
    ) -> None:
        x1, y1, x2, y2 = mask_box(region)
        region_rows = region.shape[0]
        board_px = (x2 - x1) * (y2 - y1) * golden[0].shape[0] * golden[0].shape[1] / region.size
        self._level = max(finest_level, level_within(golden[0].shape, THUMBNAIL_PIXELS))
        while self._level > finest_level and board_px / 4**self._level < THUMBNAIL_PIXELS / 10:
            self._level -= 1
        self._thumbnail = to_grey(golden[self._level])
        size_wh = self._thumbnail.shape[::-1]
        region = cv2.resize(region, size_wh, interpolation=cv2.INTER_NEAREST)
        preference = (cv2.erode(region, None) > 0).astype(np.float32)
        if raised is not None:
            preference[cv2.dilate(cv2.resize(raised, size_wh), None, iterations=2) > 0] *= 0.05

        places = choose_places(self._thumbnail, preference, per_side=10 if self._level else 7)
        self._landmarks = len(places)
        places = (places + 0.5) * 2**self._level - 0.5
        coarsest = max(self._level, level_within(golden[0].shape, THUMBNAIL_PIXELS / 3))
        # Every third level is enough: a fit reaches about two pixels, and ends within a tenth of one.
        levels = sorted({coarsest, *range(finest_level, coarsest, 3)}, reverse=True)
        self._stages = [
            Patches(golden, level, places, 1 / 6 if raised is None and level == finest_level else 1 / 2)
            for level in levels
            if len(places)
        ]
        self._guess = Guesser(self._thumbnail, region)
        self._golden = golden
        self._golden_shape = golden[0].shape
        self._middle_xy = (np.array([x1 + x2, y1 + y2]) * golden[0].shape[0] / region_rows - 1) / 2

    def prepare(self) -> None:
        """Do now what the first registration would have to."""
        self._symmetries  # noqa: B018
        self._guess.prepare()

    def register(self, capture: Pyramid) -> Registration:
        """Raises CaptureError when the golden board is not there."""
        best = self._best_attempt(capture)
        if not best.holds and self._landmarks < FEW_LANDMARKS and capture[0].shape == self._golden_shape:
            doubt = CaptureError(Reason.POOR_FIT, "the golden image has too few landmarks to prove the board's place")
            return Registration(np.eye(3), doubt=doubt)
        if best.coarse.matched_share < CONVINCING_SHARE:
            mirrored = self._best_attempt(Pyramid(cv2.flip(capture[0], 1)))
            if mirrored.holds and mirrored.support > 1.2 * best.support + 4:
                raise CaptureError(Reason.MIRRORED, "the image shows the golden board mirrored")
        if not best.holds:
            raise self._failure(capture, best)
        best = self._right_way_round(capture, best)
        sharpness = np.sort(self._stages[-1].sharpness(best.fine))
        return Registration(best.fine.image_from_golden, float(sharpness[len(sharpness) // 8]))

    def _best_attempt(self, capture: Pyramid) -> _Attempt:
        best = _Attempt(_NO_FIT, _NO_FIT)
        for guess in self._guesses(capture) if self._landmarks else ():
            attempt = self._refine(capture, guess)
            # The guesses come likeliest first, so a later one must be clearly better.
            if attempt.support > best.support + (2 if best.holds else 0):
                best = attempt
            most_in_view = best.coarse.seen >= 0.7 * self._landmarks
            if best.holds and best.coarse.matched_share >= CONVINCING_SHARE and most_in_view:
                break
        return best

    @cached_property
    def _symmetries(self) -> list[np.ndarray]:
        """The turns that map most of the golden board onto itself, as on a panel or an array of like parts."""
        turns = (np.vstack([cv2.getRotationMatrix2D(self._middle_xy, deg, 1), [0, 0, 1]]) for deg in (90, 180, 270))
        attempts = [self._refine(self._golden, turn) for turn in turns if self._landmarks]
        return [attempt.fine.image_from_golden for attempt in attempts if attempt.holds]

    def _right_way_round(self, capture: Pyramid, best: _Attempt) -> _Attempt:
        """Landmarks cannot tell a nearly symmetric board's turns apart; the whole thumbnail can."""
        for turn in self._symmetries:
            other = self._refine(capture, best.fine.image_from_golden @ turn)
            if other.holds and self._unlikeness(capture, other.fine) < 0.7 * self._unlikeness(capture, best.fine):
                best = other
        return best

    def _unlikeness(self, capture: Pyramid, fit: PatchFit) -> float:
        pose = level_from_full(self._level) @ fit.image_from_golden @ full_from_level(self._level)
        return 1 - self._guess.correlation(to_grey(capture[self._level]), pose)

    def _guesses(self, capture: Pyramid) -> Iterator[np.ndarray]:
        to_thumbnail = level_from_full(self._level)
        for guess in self._guess(to_grey(capture[self._level])):
            yield full_from_level(self._level) @ guess @ to_thumbnail

    def _refine(self, capture: Pyramid, image_from_golden: np.ndarray) -> _Attempt:
        fits = []
        for patches in self._stages:
            fits.append(patches.align(capture, image_from_golden, 0.05 if patches is self._stages[-1] else 0.2))
            image_from_golden = fits[-1].image_from_golden
            if not _plausible(image_from_golden, self._golden_shape) or fits[0].seen < self._landmarks / 4:
                return _Attempt(_NO_FIT, _NO_FIT)
            if fits[0].matched_share < MIN_SHARE:
                return _Attempt(fits[0], _NO_FIT)
        return _Attempt(fits[0], fits[-1])

    def _failure(self, capture: Pyramid, best: _Attempt) -> CaptureError:
        thumbnail = to_grey(capture[self._level])
        if np.percentile(thumbnail, 99) < 25:
            return CaptureError(Reason.TOO_DARK, "the image is too dark to find a board in")
        if (thumbnail > 250).mean() > (self._thumbnail > 250).mean() + 0.25:
            return CaptureError(Reason.GLARE, "the image is too washed out to find the board in")
        found = f"{best.coarse.matched_share:.0%} of its landmarks match, {best.fine.matched_share:.0%} in fine detail"
        if best.coarse.matched_share >= MIN_SHARE or self._unlikeness(capture, best.coarse) < 0.5:
            if _steepest(thumbnail) < 0.5 * _steepest(self._thumbnail):
                return CaptureError(Reason.BLURRED, f"the image is blurred: {found}")
            return CaptureError(Reason.POOR_FIT, f"the board is there but does not fit: {found}")
        if _steepest(thumbnail) < 0.25 * _steepest(self._thumbnail):
            return CaptureError(Reason.NO_BOARD, "the image shows no board")
        return CaptureError(Reason.WRONG_BOARD, f"this is not the recipe's board: {found}")


def _plausible(image_from_golden: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether a camera could see a flat board so: neither mirrored, squashed nor steeply tilted."""
    linear = image_from_golden[:2, :2]
    widest, narrowest = np.linalg.svd(linear, compute_uv=False)
    tilt = np.abs(image_from_golden[2, :2]) @ shape[1::-1]
    return bool(np.linalg.det(linear) > 0 and widest < 3 and narrowest > max(0.3, 0.7 * widest) and tilt < 0.4)


def _steepest(grey: np.ndarray) -> float:
    return float(np.percentile(cv2.morphologyEx(cv2.blur(grey, (3, 3)), cv2.MORPH_GRADIENT, None), 99.5))
