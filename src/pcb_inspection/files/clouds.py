"""PLY and PCD point clouds, through Open3D."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..capture import MAX_PIXELS
from ..errors import CaptureError
from ..result import Reason
from ..support.extras import needs_extra
from .images import reading

CLOUD_SUFFIXES = (".pcd", ".ply")

_MAX_HEADER_LINES = 1000
_PLY_TYPES = {1: "char uchar int8 uint8", 2: "short ushort int16 uint16", 8: "double float64"}
_PLY_BYTES = {name: size for size, names in _PLY_TYPES.items() for name in names.split()}  # the others have 4
_NUMBER_CHARACTERS = b"0123456789+-.eE" + b"nanNAN" + b"infINF" + b" \t\r\n"


@dataclass(frozen=True)
class _Header:
    points: int
    rows: int  # over 1 for a grid
    text: bool
    least_per_point: int  # values in a text file, bytes in a binary one


def read_points(path: Path) -> np.ndarray:
    """The points in the file's own unit: (H, W, 3) for an organised PCD, else (N, 3). Raises CaptureError."""
    kind = path.suffix.lower()[1:]
    with reading(path, Reason.BAD_DEPTH) as file:
        header = _ply_header(file) if kind == "ply" else _pcd_header(file)
        if header.points > MAX_PIXELS:
            raise CaptureError(Reason.TOO_LARGE, f"the cloud has {header.points} points; the limit is {MAX_PIXELS}")
        _check_whole(file.read(), header)
        points = _read_with_open3d(path, kind)
        if len(points) != header.points or not header.points:
            raise ValueError(f"{len(points)} of its {header.points} points were read")
        return points.reshape(header.rows, -1, 3) if header.rows > 1 else points


def _read_with_open3d(path: Path, kind: str) -> np.ndarray:
    try:
        import open3d
    except ImportError as error:
        raise CaptureError(
            Reason.BAD_DEPTH,
            f"reading a point cloud {needs_extra('clouds')}, and on Debian apt install libusb-1.0-0 ({error})",
        ) from error
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):  # it warns on standard output
        return np.array(open3d.io.read_point_cloud(path, format=kind).points, np.float32)


def _check_whole(body: bytes, header: _Header) -> None:
    """Open3D does not report a file that it cannot finish: it returns the rest as stale memory."""
    if header.text and (strays := body.translate(None, _NUMBER_CHARACTERS)):
        raise ValueError(f"{strays[:1].decode('latin-1')!r} is not part of a number")
    if header.text:
        blank = np.frombuffer(b" " + body, np.uint8) <= ord(" ")
        present = int(np.count_nonzero(blank[:-1] & ~blank[1:]))
    else:
        present = len(body)
    if present < header.points * header.least_per_point:
        raise ValueError(f"it holds {present // header.least_per_point} of its {header.points} points")


def _header_lines(file: BinaryIO, last_word: str) -> list[list[str]]:
    lines = []
    for _ in range(_MAX_HEADER_LINES):
        words = file.readline(1000).decode("latin-1").split()
        if words:
            lines.append(words)
            if words[0] == last_word:
                return lines
    raise ValueError(f"its header has no {last_word} line")


def _ply_header(file: BinaryIO) -> _Header:
    lines = _header_lines(file, "end_header")
    element, points, sizes = "", 0, []
    for words in lines:
        if words[0] == "element":
            element = words[1]
            points = int(words[2]) if element == "vertex" else points
        elif words[0] == "property" and element == "vertex":
            sizes.append(_PLY_BYTES.get(words[1], 4))
    text = ["format", "ascii", "1.0"] in lines
    return _Header(points, 1, text, len(sizes) if text else sum(sizes))


def _pcd_header(file: BinaryIO) -> _Header:
    fields = {words[0]: words[1:] for words in _header_lines(file, "DATA")}
    width, rows = int(fields["WIDTH"][0]), int(fields["HEIGHT"][0])
    text = fields["DATA"] == ["ascii"]
    return _Header(width * rows, rows, text, len(fields["FIELDS"]) if text else 0)  # binary, it returns no points
