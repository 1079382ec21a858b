"""How a camera's messages are read and paired."""

import math
from typing import Literal

from pydantic import Field, field_validator

from ..support.schema import Strict


class CameraSettings(Strict):
    depth_scale_m: float = Field(
        default=0.0,
        ge=0,
        le=1,
        description="Metres in one unit of depth. 0: integers are mm; floats are metres, or mm if mostly over 10",
    )
    undistort: bool = Field(default=True, description="Correct the lens distortion that camera_info gives")
    color_from_depth: list[float] = Field(
        default=[],
        description="Pose of the depth frame in the colour frame: x y z in metres, qx qy qz qw. Empty: one viewpoint",
    )
    pairing: Literal["stamp", "trigger"] = Field(
        default="stamp",
        description="stamp: by header stamp. trigger: the frames after one board id or goal, whatever their stamps",
    )
    pair_tolerance_s: float = Field(
        default=0.05, ge=0, le=60, description="The most that the stamps of a board's colour and depth may differ"
    )
    # Fast DDS repairs a loss at its next heartbeat, every 3 s, and a repair can be lost too.
    depth_timeout_s: float = Field(
        default=7.0, ge=0.1, le=600, description="How long colour waits for its depth, and for an id that is due"
    )
    color_timeout_s: float = Field(
        default=10.0, ge=0.1, le=3600, description="How long a board id, a goal or depth waits for its colour"
    )
    refuse_repeated_depth: bool = Field(
        default=False,
        description="Depth with the very bytes of the last board's is stale. Only replays do that rightly",
    )
    free_running: bool = Field(
        default=False, description="The camera streams: inspect only the first frame after each board id or goal"
    )

    @field_validator("color_from_depth")
    @classmethod
    def _is_a_pose(cls, pose: list[float]) -> list[float]:
        if pose and (len(pose) != 7 or abs(math.hypot(*pose[3:]) - 1) > 0.01):
            raise ValueError("needs seven numbers, x y z qx qy qz qw, with a quaternion of length 1")
        return pose


DEFAULTS = CameraSettings()
