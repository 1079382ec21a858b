"""Choose a bag's colour and depth topics."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from posixpath import dirname
from typing import Any

from ..errors import InputError

_IMAGE, _COMPRESSED, _CLOUD, _INFO = (
    f"sensor_msgs/msg/{name}" for name in ("Image", "CompressedImage", "PointCloud2", "CameraInfo")
)
# The inspector's own pictures and cloud, and the other maps that 3D cameras publish.
_NOT_INPUT = re.compile(r"annotated|pcb_inspection/cloud$|snr|confidence|normal|compressedDepth")


@dataclass(frozen=True)
class Topics:
    """What the user asked for. A topic that is None is chosen by its type, encoding and name."""

    color: str | None
    depth: str | None
    with_depth: bool


def choose_streams(reader: Any, deserialize: Callable[[bytes, str], Any], wanted: Topics) -> dict[str, str]:
    """The stream of each topic to read, as `cameras.recording` names them. Raises InputError if that is unclear."""
    types = {connection.topic: connection.msgtype for connection in reader.connections if connection.msgcount}

    def holds_depth(topic: str) -> bool:
        if types[topic] != _IMAGE:
            return types[topic] == _CLOUD
        _, _, data = next(reader.messages([c for c in reader.connections if c.topic == topic]), (None, None, None))
        encoding = "" if data is None else deserialize(data, _IMAGE).encoding
        if encoding in ("16UC1", "mono16") and re.search("depth|color|rgb", topic):  # drivers use these for both
            return "depth" in topic
        return encoding in ("16UC1", "32FC1", "64FC1")

    inputs = [topic for topic in types if types[topic] in (_IMAGE, _COMPRESSED, _CLOUD)]
    likely = [topic for topic in inputs if not _NOT_INPUT.search(topic)]
    depths = [topic for topic in likely if holds_depth(topic)]
    colors = [topic for topic in likely if topic not in depths]

    color = _named(wanted.color, inputs) if wanted.color else _only("color", colors, types, "color|rgb")
    if color is None:
        raise InputError(f"the bag has no colour images; its topics with messages are: {', '.join(types) or 'none'}")
    if not wanted.with_depth:
        depth = None
    elif wanted.depth:
        depth = _named(wanted.depth, inputs)
    else:
        depth = _only("depth", [topic for topic in depths if topic != color], types, "aligned")

    streams = {t: "board_id" for t in types if t.endswith("board_id") and types[t] == "std_msgs/msg/String"}
    for stream, topic in (("depth", depth), ("color", color)):
        if topic is not None:
            streams[topic] = stream
            info = f"{dirname(topic.removesuffix('/compressed')).rstrip('/')}/camera_info"
            if types.get(info) == _INFO:
                streams[info] = f"{stream}_info"
    return streams


def _named(topic: str, topics: list[str]) -> str:
    for known in topics:
        if known.lstrip("/") == topic.lstrip("/"):
            return known
    raise InputError(f"the bag has no images or clouds on {topic}; it has them on: {', '.join(topics) or 'none'}")


def _only(stream: str, topics: list[str], types: dict[str, str], preferred_name: str) -> str | None:
    topics = [topic for topic in topics if re.search(preferred_name, topic)] or topics
    topics = [topic for topic in topics if types[topic] == _IMAGE] or topics
    if len(topics) > 1:
        raise InputError(f"choose one of {', '.join(topics)} with --{stream}-topic")
    return topics[0] if topics else None
