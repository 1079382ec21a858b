"""Read and write captures as files."""

from .captures import CaptureFiles, find_captures, read_capture, write_capture
from .color import read_color, write_image
from .depth import read_depth_m

__all__ = [
    "CaptureFiles",
    "find_captures",
    "read_capture",
    "read_color",
    "read_depth_m",
    "write_capture",
    "write_image",
]
