"""What people look at: the annotated picture, defect markers and the coloured cloud."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image, PointCloud2, PointField
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ..annotate import annotate, label_color
from ..capture import Capture
from ..cell.gathering import on_whole_board
from ..cell.inspected import Inspected
from ..cell.plane import BoardPlane, board_plane
from ..result import Defect
from .convert import fill, image_message

_MOST_POINTS = 250_000
_MOST_BEHIND = 2  # each holds a full frame
_MARKER_HEIGHT_M = 0.004
_POINT_FIELDS = [
    PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
    for index, name in enumerate(("x", "y", "z", "rgb"))
]


class Visualizer:
    """Draws on a thread of its own, only what has a subscriber, and skips boards when it falls behind."""

    def __init__(self, node: Node) -> None:
        self._log = node.get_logger()
        self._annotated = node.create_publisher(Image, "annotated", 2)
        self._compressed = node.create_publisher(CompressedImage, "annotated/compressed", 10)
        self._markers = node.create_publisher(MarkerArray, "markers", 10)
        self._cloud = node.create_publisher(PointCloud2, "cloud", 2)
        self._thread = ThreadPoolExecutor(1, "views")
        self._room = threading.Semaphore(_MOST_BEHIND)
        self.drawn = 0
        self.skipped = 0

    def offer(self, inspected: Inspected, header: Header) -> None:
        """Returns at once."""
        publishers = (self._annotated, self._compressed, self._markers, self._cloud)
        inspected = on_whole_board(inspected) if inspected.has_several_views else inspected
        if not inspected.capture or not any(publisher.get_subscription_count() for publisher in publishers):
            return
        if self._room.acquire(blocking=False):
            self._thread.submit(self._draw, inspected, inspected.capture, header)
        else:
            self.skipped += 1

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _draw(self, inspected: Inspected, capture: Capture, header: Header) -> None:
        try:
            result, plane = inspected.result, board_plane(inspected)
            if self._annotated.get_subscription_count() or self._compressed.get_subscription_count():
                self._publish_picture(annotate(capture.color, result, name=inspected.board.board_id), header)
            if self._markers.get_subscription_count():
                self._markers.publish(_markers(result.defects, plane, header))
            if self._cloud.get_subscription_count() and plane and plane.z_m and capture.depth_m is not None:
                self._cloud.publish(_cloud(capture.color, capture.depth_m, plane, header))
            self.drawn += 1
        except Exception as error:  # the pool would swallow it
            self._log.error(f"A board could not be drawn: {error!r}")
        finally:
            self._room.release()

    def _publish_picture(self, picture: np.ndarray, header: Header) -> None:
        if self._annotated.get_subscription_count():
            self._annotated.publish(image_message(picture, header))
        if self._compressed.get_subscription_count():
            message = CompressedImage(header=header, format="bgr8; jpeg compressed bgr8")
            fill(message, cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])[1])
            self._compressed.publish(message)


def _markers(defects: list[Defect], plane: BoardPlane | None, header: Header) -> MarkerArray:
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    if plane is None:
        return MarkerArray(markers=markers)
    for number, defect in enumerate(defects):
        low_m, high_m = plane.locate_m(np.reshape(defect.box_xyxy, (2, 2)))
        blue, green, red = (level / 255 for level in label_color(defect.label))
        box = Marker(header=header, ns="boxes", id=number, type=Marker.CUBE)
        box.color = ColorRGBA(r=red, g=green, b=blue, a=0.5)
        box.scale.x, box.scale.y = (high_m - low_m).tolist()
        box.scale.z = _MARKER_HEIGHT_M
        text = Marker(header=header, ns="labels", id=number, type=Marker.TEXT_VIEW_FACING, text=str(defect))
        text.color = ColorRGBA(r=red, g=green, b=blue, a=1.0)
        text.scale.z = _MARKER_HEIGHT_M / 2
        for marker, above_m in ((box, _MARKER_HEIGHT_M / 2), (text, _MARKER_HEIGHT_M * 1.5)):
            position = marker.pose.position
            position.x, position.y = ((low_m + high_m) / 2).tolist()
            position.z = plane.z_m - above_m
        markers += [box, text]
    return MarkerArray(markers=markers)


def _cloud(color: np.ndarray, depth_m: np.ndarray, plane: BoardPlane, header: Header) -> PointCloud2:
    """An organised cloud with NaN for invalid points, thinned to what a viewer needs."""
    stride = math.ceil(math.sqrt(depth_m.size / _MOST_POINTS))
    z_m = depth_m[::stride, ::stride]
    rows = (np.arange(z_m.shape[0]) * stride + 0.5) * color.shape[0] / depth_m.shape[0]
    columns = (np.arange(z_m.shape[1]) * stride + 0.5) * color.shape[1] / depth_m.shape[1]
    bgr = color[np.ix_(rows.astype(int), columns.astype(int))]
    points = np.empty((*z_m.shape, 4), "<f4")
    points[..., :2] = plane.locate_m(np.dstack(np.meshgrid(columns, rows))) * (z_m / plane.z_m)[..., None]
    points[..., 2] = z_m
    points[..., 3:] = cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA if bgr.ndim == 3 else cv2.COLOR_GRAY2BGRA).view("<f4")
    height, width = z_m.shape
    message = PointCloud2(
        header=header, height=height, width=width, fields=_POINT_FIELDS, point_step=16, row_step=16 * width
    )
    fill(message, points)
    return message
