"""Boards from recorded messages, paired as they would have been on the line."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from .board import Board, Frame, Trigger
from .pairing import Pairer
from .settings import DEFAULTS, CameraSettings


def boards_in(
    messages: Iterable[tuple[str, float, Any]], settings: CameraSettings = DEFAULTS, with_depth: bool = True
) -> Iterator[Board]:
    """`messages` are (stream, time in seconds, message) in the order of time, and are consumed lazily.

    The streams are color, depth, color_info, depth_info and board_id.
    """
    pairer = Pairer(settings)
    pairer.wait_for_depth = with_depth
    pairer.expected = {"color_info", "depth_info"}  # they often follow the first image
    for stream, time_s, message in messages:
        if stream == "board_id":
            pairer.add_trigger(Trigger(message.data.strip(), time_s, time_s))
        elif stream.endswith("_info"):
            pairer.infos[stream] = message
        else:
            if pairer.frames(stream):
                pairer.expected.clear()
            add = pairer.add_color if stream == "color" else pairer.add_depth
            add(Frame(message, message.header, time_s, time_s))
        yield from pairer.boards(time_s)
    yield from pairer.boards(math.inf)
