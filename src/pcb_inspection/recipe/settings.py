"""What a user may set in a recipe."""

from pydantic import Field, ValidationError

from ..checks.limits import WARP_PERCENT, Limits
from ..checks.units import Unit
from ..errors import InputError
from ..result import Box, Kind
from ..support.schema import BoxWithArea, Strict, describe


class Settings(Strict):
    name: str = ""
    kind: Kind
    mm_per_px: float | None = Field(None, gt=0, le=5)
    model: str
    color_margin: float = Field(10, ge=2, le=60, description="grey levels allowed beyond the good boards' range")
    height_margin_mm: float = Field(0.04, ge=0.005, le=1, description="height allowed beyond the good boards' range")
    ignore_xyxy: tuple[BoxWithArea, ...] = Field((), description="boxes of the golden image that are not inspected")
    code_xyxy: BoxWithArea | None = Field(None, description="the box of the serial's code, which is read instead")
    pick_xy: tuple[float, float] | None = Field(None, description="where the robot picks; by default the centre")
    pick_deg: float = Field(0, ge=-180, le=180, description="the gripper's turn from the board's edge, anticlockwise")
    limits: Limits | None = Field(None, description="without them, every difference that is found fails the board")
    units: tuple[Unit, ...] | None = None
    warp_percent: float = Field(WARP_PERCENT, gt=0, le=100, description="the most bow or twist, with depth and a scale")

    @property
    def uninspected_xyxy(self) -> tuple[Box, ...]:
        return self.ignore_xyxy + ((self.code_xyxy,) if self.code_xyxy else ())


def checked_settings(**values: object) -> Settings:
    """Raises InputError that names each wrong setting."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise InputError(describe(error)) from error
