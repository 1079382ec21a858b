"""What a user may set in a recipe."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from .errors import InputError
from .gauging.limits import Limits
from .labels import Kind
from .models.spec import describe
from .result import Box


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _has_area(box: Box) -> Box:
    if box[2] <= box[0] or box[3] <= box[1]:
        raise ValueError(f"{box} is not x1, y1, x2, y2 with x1 < x2 and y1 < y2")
    return box


_BoxWithArea = Annotated[Box, AfterValidator(_has_area)]


_Point = tuple[float, float]


class Unit(Strict):
    """Of a panel, in the golden image."""

    number: int = Field(ge=1)
    corners_xy: tuple[_Point, _Point, _Point, _Point]
    mark_xyxy: _BoxWithArea | None = None


class Settings(Strict):
    name: str = ""
    kind: Kind
    mm_per_px: float | None = Field(None, gt=0, le=5)
    model: str
    color_margin: float = Field(10, ge=2, le=60, description="grey levels allowed beyond the good boards' range")
    height_margin_mm: float = Field(0.04, ge=0.005, le=1, description="height allowed beyond the good boards' range")
    ignore_xyxy: tuple[_BoxWithArea, ...] = Field((), description="boxes of the golden image that are not inspected")
    code_xyxy: _BoxWithArea | None = Field(None, description="the box of the serial's code, which is read instead")
    pick_xy: tuple[float, float] | None = Field(None, description="where the robot picks; by default the centre")
    pick_deg: float = Field(0, ge=-180, le=180, description="the gripper's turn from the board's edge, anticlockwise")
    limits: Limits | None = Field(None, description="without them, every difference that is found fails the board")
    units: tuple[Unit, ...] | None = None

    @property
    def uninspected_xyxy(self) -> tuple[Box, ...]:
        return self.ignore_xyxy + ((self.code_xyxy,) if self.code_xyxy else ())


def checked_settings(**values: object) -> Settings:
    """Raises InputError that names each wrong setting."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise InputError(describe(error)) from error
