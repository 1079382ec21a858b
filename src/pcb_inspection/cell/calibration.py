"""From the camera's pixels to the robot's metres, on the plane in which the boards' top side lies."""

import hashlib
import json
import math
from functools import cached_property
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from pydantic import Field, ValidationError

from ..cameras.lens import Lens
from ..errors import InputError
from ..store.record import Pose
from ..support.atomic import write_atomically
from ..support.schema import Strict, describe

MAX_SCALE_ERROR = 0.02

_Row = tuple[float, float, float]


class Calibration(Strict):
    """Pixels are those of the image as it is published, with centres on whole numbers."""

    format_version: Literal[1] = 1
    frame_id: str = Field(min_length=1)
    image_size_wh: tuple[int, int]
    lens: Lens | None = None
    robot_from_pixel: tuple[_Row, _Row, _Row, _Row]  # homogeneous: x, y, z and w from undistorted u, v and 1
    residual_mm: float

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    @staticmethod
    def load(path: str | Path) -> "Calibration":
        try:
            return Calibration.model_validate(json.loads(Path(path).expanduser().read_bytes()))
        except ValidationError as error:
            raise InputError(f"calibration {path}: {describe(error)}") from error
        except (OSError, ValueError) as error:
            raise InputError(f"calibration {path} cannot be read: {error}") from error

    def save(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=2).encode() + b"\n")

    def locate_m(self, pixels_xy: np.ndarray) -> np.ndarray:
        """Points (n, 3) in the robot's frame."""
        ideal_xy = self.lens.undistort_points(pixels_xy) if self.lens else pixels_xy
        points = np.column_stack([ideal_xy, np.ones(len(ideal_xy))]) @ np.array(self.robot_from_pixel).T
        return points[:, :3] / points[:, 3:]

    @cached_property
    def pixel_m(self) -> np.ndarray:
        """The steps (2, 3) that one pixel to the right and one down make, in the middle of the image."""
        points = self.locate_m(np.divide(self.image_size_wh, 2) + np.array([[0, 0], [1, 0], [0, 1]]))
        return points[1:] - points[0]

    @property
    def m_per_px(self) -> float:
        return float(np.sqrt(np.linalg.norm(np.cross(*self.pixel_m))))

    @property
    def up(self) -> np.ndarray:
        """The plane's unit normal, on the camera's side."""
        return -np.cross(*self.pixel_m) / self.m_per_px**2

    def pose(self, axis_xy: np.ndarray) -> Pose:
        """At the first of two pixels, with x towards the second and z towards the camera."""
        origin, ahead = self.locate_m(axis_xy)
        x = (ahead - origin) / np.linalg.norm(ahead - origin)
        turn = cv2.Rodrigues(np.column_stack([x, np.cross(self.up, x), self.up]))[0].ravel()
        angle = float(np.linalg.norm(turn))
        quaternion = np.append(turn * np.sinc(angle / math.tau) / 2, math.cos(angle / 2)).tolist()
        return Pose(frame_id=self.frame_id, position_m=origin.tolist(), quaternion_xyzw=quaternion)

    def misfit(self, size_wh: tuple[int, ...], m_per_px: float | None) -> str:
        """Why this is not the calibration for an image of this size, whose board has this scale. Empty if it may be."""
        if tuple(size_wh) != self.image_size_wh:
            return "it is for images of {}×{}, not {}×{}".format(*self.image_size_wh, *size_wh)
        if m_per_px and abs(m_per_px / self.m_per_px - 1) > MAX_SCALE_ERROR:
            return f"it has {1000 * self.m_per_px:.4g} mm/px, and the board shows {1000 * m_per_px:.4g}"
        return ""
