"""Read and write captures as files."""

from .bags import is_bag
from .captures import CaptureFiles, read_capture, write_capture
from .color import read_color, write_image
from .depth import DepthScale, read_depth_m
from .finding import find_captures
from .images import image_size_wh
from .sources import BoardFiles, BoardSource, Source, board_name, by_board, open_sources, read_ahead

__all__ = [
    "BoardFiles",
    "BoardSource",
    "CaptureFiles",
    "DepthScale",
    "Source",
    "board_name",
    "by_board",
    "find_captures",
    "image_size_wh",
    "is_bag",
    "open_sources",
    "read_ahead",
    "read_capture",
    "read_color",
    "read_depth_m",
    "write_capture",
    "write_image",
]
