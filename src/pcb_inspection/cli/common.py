"""Options and output that several subcommands share."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from ..result import Kind

if TYPE_CHECKING:
    from ..cameras.settings import CameraSettings

DEFAULT_RECIPE = Path("recipe")
KINDS = click.Choice(get_args(Kind), case_sensitive=False)
PATH = click.Path(path_type=Path)

_METRES = {"m": 1.0, "mm": 1e-3, "um": 1e-6, "µm": 1e-6}


class _DepthScale(click.ParamType):
    name = "scale"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float | str:
        if value == "intensity":
            return value
        parts = re.fullmatch(r"(\d*\.?\d+(?:e-?\d+)?)?\s*(mm|m|um|µm)?", str(value).strip().lower())
        scale_m = float(parts[1] or 1) * _METRES[parts[2] or "m"] if parts and any(parts.groups()) else 0
        if not 0 < scale_m <= 1:
            self.fail(f"{value!r} is not the length of one unit of depth, such as mm, 0.01mm or 0.00001 (metres)")
        return scale_m


class Numbers(click.ParamType):
    """As many as in `example`, or the word `auto` where that is allowed, which gives True."""

    def __init__(self, example: str, or_auto: bool = False) -> None:
        self.name, self._or_auto = example, or_auto

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if self._or_auto and value == "auto":
            return True
        count = len(self.name.split(","))
        with suppress(ValueError):
            if len(numbers := tuple(map(float, re.split(r"[,\s]+", value.strip())))) == count and all(
                map(math.isfinite, numbers)
            ):
                return numbers
        raise click.BadParameter(f"{value!r} is not {count} numbers, as {self.name}")


class Pair(click.ParamType):
    """Two numbers above zero with an x between them."""

    def __init__(self, example: str, kind: type = int) -> None:
        self.name, self._kind = example, kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        with suppress(ValueError):
            first, second = map(self._kind, re.split("[x×X]", value))
            if 0 < first < 10**4 and 0 < second < 10**4:
                return first, second
        raise click.BadParameter(f"{value!r} is not two numbers, as {self.name}")


def _camera_settings(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> "CameraSettings":
    from pydantic import ValidationError

    from ..cameras.settings import CameraSettings
    from ..support.schema import describe

    settings = {name: value for name, _, value in (setting.partition("=") for setting in values)}
    try:
        return CameraSettings.model_validate(
            {name: value.strip("[]").split(",") if "," in value else value for name, value in settings.items()}
        )
    except ValidationError as error:
        raise click.BadParameter(describe(error)) from error


def _options(*options: Callable) -> Callable:
    def decorate(function: Callable) -> Callable:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")

unit_option = click.option(
    "--unit",
    "--units",
    "unit",
    type=click.Choice(["mm", "mil", "inch"], case_sensitive=False),
    help="The placement file's unit, where the file leaves it open.",
)

# The arguments of cad.design.Cad.read, and the side.
cad_options = _options(
    click.option("--placements", multiple=True, type=PATH, help="The placement file. Repeat for one on each side."),
    click.option("--gerbers", multiple=True, type=PATH, help="Gerber and drill files: a folder, a zip, or each file."),
    unit_option,
    click.option("--side", type=click.Choice(["top", "bottom"], case_sensitive=False), help="Which faces the camera."),
)

records_option = click.option(
    "--records", type=PATH, help="The folder of the records.  [default: ~/.local/share/pcb_inspection]"
)
records_options = _options(
    records_option,
    click.option("--database", metavar="URL", help="Read the plant's PostgreSQL in place of that folder's database."),
)

inspector_options = _options(
    click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N, or torch (float32)."),
    click.option("--dense", is_flag=True, help="Send every window to the network, for comparison."),
)

_depth_scale_option = click.option(
    "--depth-scale",
    type=_DepthScale(),
    help="One unit of stored depth, such as 0.01mm; or `intensity` for another modality, such as infrared.  "
    "[default: mm for integers; m or mm for floats, by their size]",
)

# The keyword arguments of files.open_sources.
source_options = _options(
    click.option(
        "--depth", type=PATH, help="The depth file, or a folder of them.  [default: NAME_depth.* beside NAME.*]"
    ),
    _depth_scale_option,
    click.option("--color-topic", metavar="TOPIC", help="In a bag that has several."),
    click.option("--depth-topic", metavar="TOPIC", help="In a bag that has several."),
    click.option(
        "--camera-setting",
        "camera",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_camera_settings,
        help="For a bag: a camera parameter of the inspector node, such as pairing=trigger. Repeat for more.",
    ),
)

# The keyword arguments of training.datasets.read_dataset.
dataset_options = _options(
    click.option("--golden", type=PATH, help="The golden image, or a folder of them.  [default: DATA/golden]"),
    click.option("--depth", type=PATH, help="The folder of depth files.  [default: DATA/depth, if there]"),
    _depth_scale_option,
    click.option("--kind", type=KINDS, help="Needed where the set's classes do not tell."),
    click.option("--val-group", metavar="DESIGN", help="Hold this design out of training, for validation."),
)


def echo_json(values: dict[str, Any]) -> None:
    click.echo(json.dumps(values))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
