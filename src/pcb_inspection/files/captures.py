"""A capture as a colour file with its depth file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..capture import Capture
from ..errors import CaptureError
from ..result import Reason
from .color import read_color, write_image
from .depth import DepthScale, read_depth_m
from .images import png_text

_SIMULATED_MARK = {"Source": "pcb_inspection simulator"}


@dataclass(frozen=True)
class CaptureFiles:
    """One board on disk. `color` is None where only its depth was found: reading it then fails, and says so."""

    name: str
    color: Path | None
    depth: Path | None = None
    depth_scale: DepthScale = None

    @property
    def path(self) -> Path:
        path = self.color or self.depth
        assert path is not None
        return path

    def read(self) -> Capture:
        if self.color is None:
            raise CaptureError(Reason.COLOR_MISSING, f"{self.depth}: this depth file has no colour image beside it")
        return read_capture(self.color, self.depth, self.depth_scale)


def read_capture(
    color_path: str | Path, depth_path: str | Path | None = None, depth_scale: DepthScale = None
) -> Capture:
    """Raises CaptureError for a file that is missing, damaged, cut short or too large."""
    color = read_color(color_path)
    depth_m = None if depth_path is None else read_depth_m(depth_path, depth_scale, (color.shape[1], color.shape[0]))
    return Capture(color, depth_m, simulated=_SIMULATED_MARK.items() <= png_text(Path(color_path)).items())


def write_capture(capture: Capture, color_path: str | Path) -> None:
    """Write the colour, and any depth beside it as NAME_depth.tiff in float metres. A PNG keeps `simulated`."""
    color_path = Path(color_path)
    # Depth first, so that whoever watches the folder never finds the colour without it.
    if capture.depth_m is not None:
        write_image(capture.depth_m.astype(np.float32), color_path.with_name(f"{color_path.stem}_depth.tiff"))
    write_image(capture.color, color_path, _SIMULATED_MARK if capture.simulated else None)
