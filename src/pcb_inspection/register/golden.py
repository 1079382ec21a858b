"""The golden board, and a capture seen against it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..capture import Capture
from ..errors import CaptureError
from ..geometry import IntBox, centers, corners, grow, inside, map_points, mask_box, sizes
from ..geometry.pyramid import Pyramid, full_from_level, to_grey
from ..result import BoardPose, Reason
from ..support.threads import pool
from .height import SURFACE_MM, Heights, Leveller
from .intake import as_copper, as_golden, checked_color, checked_depth
from .light import Light, LightMeter
from .registrar import Registrar

HALVE_ABOVE_PIXELS = 4_000_000
FAINT_EDGE = 12  # grey levels
MIN_SHARPNESS = 0.62
RIM_SHARE = 0.02  # of each side of a golden image with no belt: a capture's pose may leave this rim out of view


def screening_level(shape: tuple[int, ...]) -> int:
    """The pyramid level at which boards are compared. Half size still shows a defect of 6 px as nine pixels."""
    return int(shape[0] * shape[1] > HALVE_ABOVE_PIXELS)


@dataclass(frozen=True, eq=False)
class RegisteredBoard:
    """A capture that has been registered, lit and levelled."""

    golden: "Golden"
    pyramid: Pyramid
    image_from_golden: np.ndarray
    light: Light
    noise: float  # of a pixel at the screening level, in the golden's grey levels
    heights: Heights | None
    doubts: list[CaptureError]  # reasons not to pass the board that still allow a search for defects
    mm_per_px: float | None = None  # of the golden image

    @property
    def pose(self) -> BoardPose:
        x, y = map_points(self.image_from_golden, self.golden.outline_xy.mean(0)).tolist()
        return BoardPose((x, y), self.rotation_deg, self.heights.distance_m if self.heights else None)

    @property
    def rotation_deg(self) -> float:
        """Anticlockwise, as seen in the image."""
        (a, b), (c, d) = self.image_from_golden[:2, :2]
        return float(np.degrees(np.arctan2(b - c, a + d)))

    @cached_property
    def golden_from_image(self) -> np.ndarray:
        inverse = np.linalg.inv(self.image_from_golden)
        return inverse / inverse[2, 2]

    def pixels(self, golden_box: IntBox) -> np.ndarray:
        """What the capture shows in this box of the golden image, under the golden's light."""
        x1, y1, x2, y2 = golden_box
        pixels = self.pyramid.sample(self.image_from_golden, (x2 - x1, y2 - y1), (x1, y1))
        return self.light.matched(pixels, self.light.gains_at(centers(np.array([golden_box])))[0])


@dataclass(frozen=True, eq=False)
class Golden:
    image: np.ndarray
    region: np.ndarray  # uint8 mask of the board, at the screening level
    bilevel: bool
    heights: Heights | None
    depth_step_mm: float
    drawn: bool = False  # from Gerber files, so that a photograph must first be made black and white
    height_zoom: int = 1  # height is weighed on cells this many times finer than colour's, where those are too coarse

    @property
    def level(self) -> int:
        return screening_level(self.image.shape)

    @cached_property
    def pyramid(self) -> Pyramid:
        return Pyramid(self.image)

    @cached_property
    def fills_frame(self) -> bool:
        return bool(self.region.all())

    @cached_property
    def outline_xy(self) -> np.ndarray:
        """The corners (4, 2) of the smallest rectangle round the board."""
        return cv2.boxPoints(cv2.minAreaRect(self._hull_xy.astype(np.float32))).astype(float)

    @cached_property
    def box_xyxy(self) -> np.ndarray:
        return np.array(mask_box(self.region), float) * 2**self.level

    def register(self, capture: Capture, mm_per_px: float | None = None) -> RegisteredBoard:
        """Raises CaptureError when nothing about the board can be told from this capture."""
        color = checked_color(capture.color)
        pyramid = Pyramid(as_golden(as_copper(color) if self.drawn else color, self.image.ndim == 2, self.bilevel))
        registration = self._registrar.register(pyramid)
        pose = registration.image_from_golden
        leveller, shape = self._leveller, pyramid[0].shape
        levelling = leveller and pool().submit(lambda: leveller.level(checked_depth(capture.depth_m), pose, shape))
        light = self._meter.unchanged() if self.bilevel else self._meter.measure(pyramid, pose)
        if registration.sharpness < MIN_SHARPNESS:
            raise CaptureError(
                Reason.BLURRED, f"the board's edges are {registration.sharpness:.0%} as sharp as the golden board's"
            )
        doubts = [registration.doubt] if registration.doubt else []
        if not inside(map_points(pose, self._required_xy), shape, -2).all():
            seen = inside(map_points(pose, self._meter.board_xy), shape).mean()
            doubts.append(CaptureError(Reason.OUT_OF_VIEW, f"{max(1 - seen, 0.001):.1%} of the board is out of view"))
        noise = 0.0 if self.bilevel else self._meter.noise(pyramid, pose) * light.gains.mean()
        return RegisteredBoard(
            self, pyramid, pose, light, noise, levelling.result() if levelling else None, doubts, mm_per_px
        )

    def itself(self) -> RegisteredBoard:
        noise = self._meter.noise(self.pyramid, np.eye(3))
        return RegisteredBoard(self, self.pyramid, np.eye(3), self._meter.unchanged(), noise, self.heights, [])

    def prepare(self) -> None:
        """Do now what the first registration would have to."""
        self._registrar.prepare()
        self._meter, self._leveller, self._required_xy, self.outline_xy  # noqa: B018

    @cached_property
    def _registrar(self) -> Registrar:
        raised = np.zeros_like(self.region) if self.bilevel else None
        if self.heights:
            raised = (~(self.heights.mm < SURFACE_MM)).astype(np.uint8)
        return Registrar(self.pyramid, self.region, self.level, raised)

    @cached_property
    def _meter(self) -> LightMeter:
        return LightMeter(self.pyramid, self.region, self.level)

    @cached_property
    def _leveller(self) -> Leveller | None:
        return Leveller(self.heights, self.depth_step_mm, self.region, self.image.shape) if self.heights else None

    @cached_property
    def _hull_xy(self) -> np.ndarray:
        return _hull(self.region, self.level)

    @cached_property
    def _required_xy(self) -> np.ndarray:
        """The corners of what a capture must show."""
        if not self.fills_frame:
            return self._hull_xy
        inner = grow(self.box_xyxy, -RIM_SHARE * sizes(self.box_xyxy).max())
        # A plain surround may be a belt of the board's own colour.
        level = self.level + 1
        edges = cv2.morphologyEx(cv2.blur(to_grey(self.pyramid[level]), (3, 3)), cv2.MORPH_GRADIENT, None) > FAINT_EDGE
        if self.bilevel or not edges.any():
            return corners(inner)
        return _hull(edges.view(np.uint8), level).clip(inner[:2], inner[2:])


def _hull(mask: np.ndarray, level: int) -> np.ndarray:
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return map_points(full_from_level(level), cv2.convexHull(np.concatenate(outlines))[:, 0])
