"""Everything that can be set about a training run."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import InputError
from ..models import Architecture
from ..support.schema import describe


class TrainSettings(BaseModel):
    """Training ends at whichever of `minutes`, `steps` and `epochs` comes first, and the schedule ends with it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    minutes: float | None = Field(default=None, gt=0)
    steps: int | None = Field(default=None, gt=0)
    epochs: int | None = Field(default=None, gt=0, description="An epoch is one window for each labelled pair")
    batch: int | None = Field(default=None, ge=2, description="For each process. By default, to suit the device")
    optimizer: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = Field(default=2e-3, gt=0)
    final_rate_share: float = Field(default=0.01, ge=0, le=1)
    weight_decay: float = Field(default=0.05, ge=0)
    warm_up_share: float = Field(default=0.03, gt=0, lt=1)
    seed: int = Field(default=0, ge=0)
    window_px: int = Field(default=128, ge=64, le=1280, multiple_of=32)
    architecture: dict[str, Any] = Field(default={}, description="Fields of Architecture. The rest suit the data")


VARIANTS: dict[str, dict[str, Any]] = {
    "cm-yolo": {"detector": "cm-yolo", "streams": "both", "casc": True, "dawf": True},
    "casc-only": {"detector": "cm-yolo", "streams": "both", "casc": True, "dawf": False},
    "dawf-only": {"detector": "cm-yolo", "streams": "both", "casc": False, "dawf": True},
    "concatenation": {"detector": "cm-yolo", "streams": "both", "casc": False, "dawf": False},
    "rgb-only": {"detector": "cm-yolo", "streams": "color", "casc": False},
    "depth-only": {"detector": "cm-yolo", "streams": "height", "casc": False},
    "plain": {"detector": "plain", "streams": "color"},
}

PRESETS: dict[str, dict[str, Any]] = {
    "refdiffnet": {
        "epochs": 200,
        "batch": 8,
        "learning_rate": 1e-3,
        "weight_decay": 5e-4,
        "warm_up_share": 3 / 200,
        "seed": 42,
        "window_px": 640,
        "architecture": VARIANTS["rgb-only"] | {"cue_shrink": 1, "difference": False},
    },
    "cm-yolo": {
        "epochs": 400,
        "batch": 4,
        "optimizer": "sgd",
        "learning_rate": 1e-2,
        "weight_decay": 5e-4,
        "warm_up_share": 3 / 400,
        "window_px": 640,
        "architecture": VARIANTS["cm-yolo"] | {"cues": [], "difference": False},
    },
}


def make_settings(
    preset: str | None = None,
    variant: str | None = None,
    cues: str | None = None,
    cue_shrink: int | None = None,
    difference: bool | None = None,
    **values: Any,
) -> TrainSettings:
    """A preset, with a variant and the values that are not None laid over it. Raises InputError for a wrong one.

    `cues` is a list with commas, or `none`.
    """
    shape = _given(cue_shrink=cue_shrink, difference=difference) | (VARIANTS[variant] if variant else {})
    if cues is not None:
        shape["cues"] = [] if cues == "none" else [cue.strip() for cue in cues.split(",")]
    merged = (PRESETS[preset] if preset else {}) | _given(**values)
    try:
        settings = TrainSettings(**merged | {"architecture": merged.get("architecture", {}) | shape})
        Architecture(**settings.architecture)
    except ValidationError as error:
        raise InputError(describe(error)) from error
    return settings


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
