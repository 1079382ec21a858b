"""How far a measurement may be off."""

from typing import Literal

from pydantic import Field

from ..support.schema import Strict

WARP_PERCENT = 0.75  # the bow and twist usually allowed for a board with surface-mounted parts

Preset = Literal["class2", "class3"]


class Limits(Strict):
    overhang_percent: float = Field(default=50, ge=0, le=100, description="of a terminal's width, beside its land")
    overhang_mm: float = Field(default=0.5, gt=0)
    offset_mm: float = Field(default=0.25, gt=0, le=0.6)
    rotation_deg: float = Field(default=8, gt=0, le=12)
    height_mm: float = Field(default=0.15, gt=0, description="up or down")
    tilt_deg: float = Field(default=5, gt=0)
    lift_mm: float = Field(default=0.1, gt=0)
    width_loss_percent: float = Field(default=20, ge=0, lt=100)
    spacing_loss_percent: float = Field(default=30, ge=0, lt=100)


PRESETS: dict[Preset, Limits] = {
    "class2": Limits(),
    "class3": Limits(
        overhang_percent=25, offset_mm=0.15, rotation_deg=5, tilt_deg=4, lift_mm=0.08, spacing_loss_percent=20
    ),
}
