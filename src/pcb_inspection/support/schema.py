"""Settings and stored values that are checked as they are read."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from ..result import Box


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def describe(error: ValidationError) -> str:
    """One line that names each wrong field."""
    return "; ".join(": ".join([*map(str, problem["loc"]), problem["msg"]]) for problem in error.errors())


def _has_area(box: Box) -> Box:
    if box[2] <= box[0] or box[3] <= box[1]:
        raise ValueError(f"{box} is not x1, y1, x2, y2 with x1 < x2 and y1 < y2")
    return box


BoxWithArea = Annotated[Box, AfterValidator(_has_area)]
