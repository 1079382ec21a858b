"""The messages that belong to one board, and the capture that they make."""

from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from ..capture import Capture
from ..errors import CaptureError
from ..result import Reason
from .clouds import depth_from_points, project, read_points
from .images import decode_color, decode_depth_m
from .lens import Lens
from .settings import CameraSettings

SIMULATED_FRAME_ID = "simulated_camera_optical_frame"


@dataclass(eq=False)
class Frame:
    """One colour or depth message. `message` is None once its pixels have been let go."""

    message: Any
    header: Any
    sent_s: float  # when it was published, by the publisher's clock
    arrived_s: float  # by the clock that time-outs run on
    lost_before: int = 0  # how many messages the transport lost since the one before
    digest: int = 0  # of some of its bytes

    @property
    def stamp_ns(self) -> int:
        return int(self.header.stamp.sec) * 10**9 + int(self.header.stamp.nanosec)


@dataclass(eq=False)
class Trigger:
    """Word that a board comes next: its id, a request for its result, or both."""

    board_id: str
    sent_s: float
    arrived_s: float
    request: Any = None
    announced_ns: tuple[int, ...] = ()  # when each of its board_id messages was published


@dataclass(eq=False)
class Board:
    """One board on the line. Whatever is missing, it is owed its result."""

    settings: CameraSettings
    trigger: Trigger | None = None
    color: Frame | None = None
    depth: Frame | None = None
    fault: CaptureError | None = None  # why it cannot be inspected at all
    depth_fault: CaptureError | None = None  # why it has no depth of its own
    infos: dict[str, Any] = field(default_factory=dict)  # the CameraInfos, as color_info and depth_info

    @property
    def board_id(self) -> str:
        return self.trigger.board_id if self.trigger else ""

    @property
    def frames(self) -> list[Frame]:
        return [frame for frame in (self.color, self.depth) if frame]

    @property
    def simulated(self) -> bool:
        return any(frame.header.frame_id == SIMULATED_FRAME_ID for frame in self.frames)

    def lens(self, color: np.ndarray) -> Lens | None:
        """The colour camera's lens at the size of `color`, if its CameraInfo came."""
        return self._lens("color_info", color)

    def capture(self, with_depth: bool = True) -> Capture:
        """Decoded and undistorted, with the depth over the colour's field. Raises CaptureError."""
        if self.fault:
            raise CaptureError(self.fault.reason, str(self.fault))
        if not self.color:
            came = "its depth" if self.depth else "its id or trigger" if self.trigger else "the next frame"
            raise CaptureError(Reason.COLOR_MISSING, f"the board's colour image did not come, although {came} did")
        if any(frame.message is None for frame in self.frames):
            raise CaptureError(Reason.QUEUE_FULL, "frames come faster than they are inspected, and the queue was full")
        if with_depth and self.depth_fault:
            raise CaptureError(self.depth_fault.reason, str(self.depth_fault))
        color = decode_color(self.color.message)
        lens = self.lens(color)
        depth_m = None
        if with_depth and self.depth:
            depth_m = self._depth_m(self.depth, self.color, (color.shape[1], color.shape[0]), lens)
        if lens:
            color = lens.undistort(color, cv2.INTER_LINEAR, 0)
        return Capture(color, depth_m, self.simulated)

    def _lens(self, stream: str, image: np.ndarray) -> Lens | None:
        lens = Lens.from_info(self.infos.get(stream), self.settings.undistort)
        return lens and lens.resized(image.shape[1], image.shape[0])

    def _depth_m(self, depth: Frame, color: Frame, color_wh: tuple[int, int], lens: Lens | None) -> np.ndarray:
        extrinsics = self.settings.color_from_depth
        if hasattr(depth.message, "fields"):
            points = read_points(depth.message)
            depth_m = depth_from_points(points, color_wh, self.settings, lens)
            on_color_grid = points.ndim == 3 and not extrinsics
            return _undistort_depth(depth_m, lens) if on_color_grid else depth_m

        depth_m = decode_depth_m(depth.message, self.settings.depth_scale_m)
        depth_lens = self._lens("depth_info", depth_m)
        if not extrinsics and (not lens or not depth_lens or lens.same_view(depth_lens)):
            return _undistort_depth(depth_m, lens)
        if not depth_lens:
            raise CaptureError(Reason.BAD_DEPTH, "depth from another viewpoint needs the depth camera's camera_info")
        if not extrinsics and depth.header.frame_id != color.header.frame_id:
            raise CaptureError(
                Reason.BAD_DEPTH,
                f"depth is from {depth.header.frame_id!r} and colour from {color.header.frame_id!r}, with other "
                "intrinsics: set color_from_depth",
            )
        return project(depth_lens.points_m(depth_m), color_wh, extrinsics, lens)


def _undistort_depth(depth_m: np.ndarray, lens: Lens | None) -> np.ndarray:
    if lens is None:
        return depth_m
    # Nearest, because a mean across a part's edge is a height that nothing has.
    return lens.resized(depth_m.shape[1], depth_m.shape[0]).undistort(depth_m, cv2.INTER_NEAREST, np.nan)
