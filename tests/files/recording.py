"""Write bags."""

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from ..cameras.messages import image

STORE = get_typestore(Stores.ROS2_JAZZY)


def write_bag(path, messages, storage="MCAP"):
    """`messages` are (topic, time in seconds, message)."""
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage]) as writer:
        connections = {}
        for topic, time_s, message in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=STORE)
            writer.write(connections[topic], round(time_s * 1e9), STORE.serialize_cdr(message, message.__msgtype__))
    return path


def frames(color, depth_m, time_s):
    yield "/camera/color/image_raw", time_s, image(color[..., ::-1], "rgb8", stamp_s=time_s)
    yield "/camera/depth/image", time_s + 0.01, image(depth_m.astype(np.float32), "32FC1", stamp_s=time_s + 0.001)
