"""What an inspection returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import numpy as np

Box = tuple[float, float, float, float]
Kind = Literal["bare", "assembled"]

BARE_LABELS = ("open", "short", "mouse_bite", "spur", "spurious_copper", "pin_hole", "missing_hole")
ASSEMBLED_LABELS = ("component_missing", "component_shift", "lifted_pin", "solder_bridging", "dirt")
SHIFT = "component_shift"
DIRT = "dirt"
ANOMALY = "anomaly"
MISSING = "component_missing"
LIFTED = "lifted_pin"
BRIDGE = "solder_bridging"
WARP = "warp"


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"


class Reason(StrEnum):
    """Why a board did not pass."""

    NONE = ""
    DEFECTS = "defects"
    WIDESPREAD_DIFFERENCE = "widespread_difference"

    BAD_IMAGE = "bad_image"
    TOO_LARGE = "too_large"
    NO_BOARD = "no_board"
    WRONG_BOARD = "wrong_board"
    MIRRORED = "mirrored"
    POOR_FIT = "poor_fit"
    OUT_OF_VIEW = "out_of_view"
    TOO_DARK = "too_dark"
    GLARE = "glare"
    BLURRED = "blurred"
    NOISY = "noisy"
    NO_COLOR = "no_color"
    NO_SERIAL = "no_serial"
    VIEW_MISSING = "view_missing"
    NO_UNITS = "no_units"

    BAD_DEPTH = "bad_depth"
    DEPTH_MISSING = "depth_missing"
    DEPTH_HOLED = "depth_holed"
    DEPTH_STALE = "depth_stale"
    DEPTH_UNIT = "depth_unit"
    DEPTH_COARSE = "depth_coarse"

    COLOR_MISSING = "color_missing"
    QUEUE_FULL = "queue_full"
    NOT_READY = "not_ready"
    TIMEOUT = "timeout"
    INTERRUPTED = "interrupted"
    NOT_RECORDED = "not_recorded"
    INTERNAL_ERROR = "internal_error"


@dataclass(frozen=True)
class Defect:
    """One defect. Boxes run along pixel edges, so the first pixel alone is (0, 0, 1, 1).

    Lengths in mm are None when the recipe has no scale. `center_mm` is measured from the golden image's top left
    corner, x to the right and y down, so it is the same however the board lay.
    """

    label: str
    score: float
    box_xyxy: Box  # in the capture as it came
    golden_box_xyxy: Box
    center_mm: tuple[float, float] | None = None
    size_mm: tuple[float, float] | None = None
    height_change_mm: float | None = None  # against the golden board, positive upwards; None without depth
    designator: str = ""  # from the recipe's placement file
    pin: str = ""
    note: str = ""  # what was measured, and its limit
    loss_percent: float | None = None  # of a bare board's conductor width or spacing
    view: int = 0  # from 1, where the recipe has several: the capture that `box_xyxy` is in
    unit: int = 0  # from 1, on a panel

    def __str__(self) -> str:
        where = f"{self.designator} pin {self.pin}" if self.pin else self.designator
        return " ".join(filter(None, (f"unit {self.unit}" if self.unit else "", where, self.note or self.label)))


@dataclass(frozen=True)
class PartReading:
    """One part, against the mean of the taught boards and along the placement file's axes. None: not measured."""

    designator: str
    present: bool | None = None
    offset_x_mm: float | None = None
    offset_y_mm: float | None = None
    rotation_deg: float | None = None  # anticlockwise, as the camera sees it
    height_mm: float | None = None  # of its top, over the board
    height_change_mm: float | None = None
    tilt_deg: float | None = None
    overhang_percent: float | None = None  # of the worst terminal's width, beside its land
    lifts_mm: tuple[tuple[str, float | None], ...] = ()  # each lead's pin, empty where no file tells it, and lift
    unit: int = 0


@dataclass(frozen=True)
class UnitVerdict:
    number: int  # from 1, along the rows
    verdict: str  # a Verdict, or "skipped" for a unit with a bad mark


@dataclass(frozen=True)
class BoardPose:
    """Where the board lay in the capture."""

    center_px: tuple[float, float]
    rotation_deg: float  # from the golden board, anticlockwise as seen in the image, -180 to 180
    distance_m: float | None = None  # from the camera to the bare surface at the centre; None without depth


@dataclass(frozen=True, eq=False)
class Result:
    """The one verdict on one board."""

    verdict: Verdict
    reason: Reason = Reason.NONE
    message: str = ""  # the reason in words, with what was measured
    defects: list[Defect] = field(default_factory=list)
    golden_from_image: np.ndarray | None = None  # 3×3, on pixel centres as in OpenCV; None if no board was found
    pose: BoardPose | None = None
    tolerated: list[Defect] = field(default_factory=list)  # measured, and within the recipe's limits
    parts: list[PartReading] = field(default_factory=list)
    units: list[UnitVerdict] = field(default_factory=list)
    serial: str = ""  # from the code on the board, if the recipe has one
    timings_ms: dict[str, float] = field(default_factory=dict)  # by stage, and "total"
    recipe_id: str = ""
    model_id: str = ""
    simulated: bool = False
    anomaly_score: float | None = None  # the strongest difference from the good boards; 1 is the recipe's limit
    heat_map: np.ndarray | None = None  # that score by place, at low resolution, covering the golden image
    network_share: float = 0.0  # area of the windows that reached the network, over the board's area

    def on_golden(self) -> Result:
        """As if the golden image had been the capture, for drawing on that."""
        return replace(self, defects=[replace(d, box_xyxy=d.golden_box_xyxy) for d in self.defects], pose=None)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the heat map, as values that JSON can hold."""
        return {
            **{name: value for name, value in vars(self).items() if name != "heat_map"},
            "verdict": self.verdict.value,
            "reason": self.reason.value,
            **{name: list(map(asdict, getattr(self, name))) for name in ("defects", "tolerated", "parts", "units")},
            "golden_from_image": None if self.golden_from_image is None else self.golden_from_image.tolist(),
            "pose": None if self.pose is None else asdict(self.pose),
        }
