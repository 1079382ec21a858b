"""What a user may set in a recipe."""

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from .errors import InputError
from .labels import Kind
from .models.spec import describe
from .result import Box


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Settings(Strict):
    name: str = ""
    kind: Kind
    mm_per_px: float | None = Field(None, gt=0, le=5)
    model: str
    color_margin: float = Field(10, ge=2, le=60, description="grey levels allowed beyond the good boards' range")
    height_margin_mm: float = Field(0.04, ge=0.005, le=1, description="height allowed beyond the good boards' range")
    ignore_xyxy: tuple[Box, ...] = Field((), description="boxes of the golden image that are not inspected")

    @field_validator("ignore_xyxy")
    @classmethod
    def _boxes_have_area(cls, boxes: tuple[Box, ...]) -> tuple[Box, ...]:
        for box in boxes:
            if box[2] <= box[0] or box[3] <= box[1]:
                raise ValueError(f"{box} is not x1, y1, x2, y2 with x1 < x2 and y1 < y2")
        return boxes


def checked_settings(**values: object) -> Settings:
    """Raises InputError that names each wrong setting."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise InputError(describe(error)) from error
