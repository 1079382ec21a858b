"""Colour files with their depth files."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..capture import Capture
from .color import read_color, write_image
from .depth import read_depth_m


@dataclass(frozen=True)
class CaptureFiles:
    name: str
    color: Path
    depth: Path | None = None

    def read(self) -> Capture:
        return read_capture(self.color, self.depth)


def read_capture(color_path: str | Path, depth_path: str | Path | None = None) -> Capture:
    return Capture(read_color(color_path), None if depth_path is None else read_depth_m(depth_path))


def write_capture(capture: Capture, color_path: str | Path) -> None:
    """Write the colour, and any depth beside it as NAME_depth.tiff in float metres."""
    color_path = Path(color_path)
    write_image(capture.color, color_path)
    if capture.depth_m is not None:
        write_image(capture.depth_m.astype("float32"), color_path.with_name(f"{color_path.stem}_depth.tiff"))


def find_captures(paths: Iterable[str | Path]) -> list[CaptureFiles]:
    found = []
    for path in map(Path, paths):
        for color in sorted(path.iterdir()) if path.is_dir() else [path]:
            if color.suffix.lower() in {".png", ".jpg", ".jpeg", ".bmp"}:
                depth = color.with_name(f"{color.stem}_depth.tiff")
                found.append(CaptureFiles(color.stem, color, depth if depth.exists() else None))
    return found
