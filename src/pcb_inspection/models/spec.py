"""What a model folder says about itself, in `model.json`."""

import hashlib
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ..errors import InputError
from ..support.schema import describe

SHIPPED_MODELS = ("assembled", "bare-bilevel", "bare-color")
SPEC_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
GRAPHS_FILE = "openvino.zip"

type GraphName = Literal["detect", "enhance"]
Cue = Literal["haar", "signed", "morphology"]
ALL_CUES: tuple[Cue, ...] = get_args(Cue)


class Architecture(BaseModel):
    """The network's shape. The ablations of both papers are settings of it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    detector: Literal["cm-yolo", "plain"] = "cm-yolo"
    streams: Literal["both", "color", "height"] = "both"
    casc: bool = Field(default=True, description="CM-YOLO: C3K2_CASC in the backbones, in place of C3K2")
    dawf: bool = Field(default=True, description="CM-YOLO: fuse the streams with DAWF, in place of concatenation")
    cues: tuple[Cue, ...] = Field(default=ALL_CUES, description="RefDiffNet's cues; none leaves RefDiffNet out")
    cue_shrink: Literal[1, 2] = Field(default=2, description="RefDiffNet sees the pair at this fraction of its size")
    difference: bool = Field(
        default=True, description="Give the detector the difference from the golden beside the image"
    )

    @model_validator(mode="after")
    def _plain_has_one_stream(self) -> "Architecture":
        if self.detector == "plain" and self.streams != "color":
            raise ValueError("the plain detector has only a colour stream")
        return self


class ModelSpec(BaseModel):
    """With a `box_margin_px`, a box is the defect's extent, grown by that margin and moved by `box_offset_px`.

    The offset applies to x and y alike. It is -0.5 where the labels name their last pixel instead of the edge after it.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = 1
    name: str
    labels: tuple[str, ...] = Field(min_length=1, max_length=1000)
    window_px: int = Field(ge=64, le=1280, multiple_of=32)
    color_channels: Literal[1, 3] = 3
    mm_per_px: float | None = Field(default=None, gt=0, description="The scale that the model was trained around")
    min_score: float = Field(default=0.4, gt=0, lt=1)
    box_margin_px: float = Field(default=0.0, ge=0)
    box_offset_px: float = 0.0
    architecture: Architecture = Architecture()
    weights_sha256: str = ""

    @property
    def uses_depth(self) -> bool:
        return self.architecture.streams != "color"


def model_folder(model: str | Path) -> Path:
    """The folder of a shipped model's name, or of a path."""
    folder = Path(__file__).parent / "shipped" / model if model in SHIPPED_MODELS else Path(model)
    for name in (SPEC_FILE, WEIGHTS_FILE):
        if not (folder / name).is_file():
            raise InputError(
                f"model {model}: {folder / name} is missing. A model is one of {', '.join(SHIPPED_MODELS)}, "
                "or a folder that `pcb-inspect train` wrote"
            )
    return folder


def model_name(model: str | Path) -> str:
    """As a recipe names it: a shipped name, or an absolute path. Raises InputError if it is no model."""
    load_spec(model)
    return str(model if model in SHIPPED_MODELS else Path(model).resolve())


def load_spec(model: str | Path) -> ModelSpec:
    """Raises InputError where the model is missing, damaged or of a newer format."""
    path = model_folder(model) / SPEC_FILE
    try:
        return ModelSpec.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 text: {error}") from error


def content_hash(folder: Path, spec: ModelSpec) -> str:
    """Changes whenever the weights or a setting do. Raises InputError if the weights are not those that were saved."""
    try:
        weights = (folder / WEIGHTS_FILE).read_bytes()
    except OSError as error:
        raise InputError(f"{folder / WEIGHTS_FILE} cannot be read: {error}") from error
    if hashlib.sha256(weights).hexdigest() != spec.weights_sha256:
        raise InputError(f"{folder / WEIGHTS_FILE} is damaged: it does not match the checksum in {SPEC_FILE}")
    return hashlib.sha256(spec.model_dump_json().encode()).hexdigest()[:12]
