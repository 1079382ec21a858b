"""All that is known about one board."""

import secrets
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from ..result import Box, Defect, PartReading, Reason, UnitVerdict, Verdict

Point = tuple[float, float, float]
MAX_SERIAL = 500  # characters
# PostgreSQL takes no NUL, and indexes no long text.
_Serial = Annotated[str, AfterValidator(lambda text: text.replace("\0", "\ufffd")[:MAX_SERIAL])]


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    """Unique among all stations, and in the order of time."""
    return f"{time.time_ns():016x}{secrets.token_hex(8)}"


class Pose(BaseModel):
    frame_id: str
    position_m: Point
    quaternion_xyzw: tuple[float, float, float, float]


class Placement(BaseModel):
    """Where the board lay. `pick` is in the robot's frame if the record names a calibration, else in the camera's."""

    center_px: tuple[float, float]
    rotation_deg: float
    golden_from_image: list[list[float]]
    in_camera: Pose | None = None
    pick: Pose | None = None


@dataclass(frozen=True)
class RecordedDefect(Defect):
    """Its `box_xyxy` is in the image as it was published, before any undistortion."""

    position_m: Point | None = None  # in the robot's frame


class Record(BaseModel):
    id: str = Field(default_factory=new_id)
    station: str = ""
    time: datetime = Field(default_factory=now)
    serial: _Serial = ""
    verdict: Verdict
    reason: Reason = Reason.NONE
    message: str = ""
    recipe_name: str = ""
    recipe_id: str = ""
    model_id: str = ""
    calibration_id: str = ""
    simulated: bool = False
    defects: list[RecordedDefect] = []
    tolerated: list[Defect] = []
    parts: list[PartReading] = []
    units: list[UnitVerdict] = []
    golden_wh: tuple[int, int] = (1, 1)
    placement: Placement | None = None
    timings_ms: dict[str, float] = {}

    stamp_ns: int = 0  # of the colour image's header
    frame_id: str = ""
    sequence: int = 0  # counts one run of the inspector from 1
    previous_id: str = ""  # the station's record before this one
    announced_ns: list[int] = []  # when each board_id message for this board was published
    seen_ns: int = 0  # when its first message of any kind was


@dataclass(frozen=True)
class Evidence:
    """A square round one defect. `box_xyxy` is its place in the undistorted capture."""

    box_xyxy: Box
    color_png: bytes  # the capture's own pixels, shrunk only if the defect is large
    golden_jpeg: bytes
    height_change_png: bytes | None  # 16 bits: µm plus 32768, and 0 where it was not measured


@dataclass(frozen=True)
class RecipeNote:
    """What the records keep of a recipe, so that they can be read without its folder."""

    id: str
    folder: str
    settings: dict  # one that was edited by hand may be in no saved revision
    picture_jpeg: bytes
    name: str
    width: int
    height: int
    time: datetime = field(default_factory=now)


@dataclass(frozen=True)
class Decision:
    """An operator's word on one defect. The machine's stays in the record."""

    defect: int
    version: int  # counts the words on this defect from 1
    decision: str  # confirmed, false_call, or open after an undo
    label: str
    who: str
    time: datetime
