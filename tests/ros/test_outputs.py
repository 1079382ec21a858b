import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from pcb_inspection_msgs.msg import InspectionResult
from sensor_msgs.msg import CompressedImage, Image, PointCloud2
from visualization_msgs.msg import Marker, MarkerArray

from pcb_inspection import Capture, Inspector
from pcb_inspection.ros.qos import EVERY_KEPT

pytestmark = pytest.mark.slow


def values(status):
    return {pair.key: pair.value for pair in status.values}


def test_a_result_says_what_the_core_says(client, product):
    header = client.send(*product.bad, "Série 0042\r\n")
    (result,) = client.next_results(1)
    expected = Inspector(product.recipe).inspect(Capture(*product.bad))
    assert (result.header, result.board_id, result.simulated) == (header, "Série 0042", False)
    assert (result.verdict, result.reason, result.message) == ("fail", "defects", expected.message)
    assert (result.recipe_name, result.recipe_id, result.model_id) == ("A", expected.recipe_id, expected.model_id)
    assert {timing.stage for timing in result.timings} == {
        "queue",
        "decode",
        "evidence",
        "record",
        *expected.timings_ms,
    }
    for defect, same in zip(result.defects, expected.defects, strict=True):
        assert defect.label == same.label
        for name in ("score", "box_xyxy", "golden_box_xyxy", "center_mm", "size_mm", "height_change_mm"):
            assert getattr(defect, name) == pytest.approx(getattr(same, name), rel=1e-3)


def test_the_pick_pose_follows_the_board(client, product):
    poses = client.listen(PoseStamped, "pick_pose")
    stamps = []
    for rotation_deg, offset_mm in [(0, (0, 0)), (90, (1.5, -0.2))]:
        capture = product.simulator.board(3, rotation_deg=rotation_deg, offset_mm=offset_mm).capture
        result = client.inspect(capture.color, capture.depth_m)
        assert result.pose.metric
        stamps.append(result.header.stamp)
    client.until(lambda: poses and poses[-1].header.stamp == stamps[-1])
    straight, turned = (stamped.pose for stamped in poses if stamped.header.stamp in stamps)  # not the last test's
    position = turned.position
    assert (position.x, position.y, position.z) == pytest.approx((0.0015, -0.0002, 0.2), abs=0.0003)
    turns_deg = [2 * math.degrees(math.atan2(pose.orientation.z, pose.orientation.w)) for pose in (straight, turned)]
    assert turns_deg[1] - turns_deg[0] == pytest.approx(-90, abs=0.1)


def test_views_are_drawn_only_for_subscribers(client, product):
    drawn = values(client.status())["drawn"]
    client.inspect(*product.bad)
    assert values(client.status())["drawn"] == drawn

    topics = {"annotated": Image, "annotated/compressed": CompressedImage, "markers": MarkerArray, "cloud": PointCloud2}
    received = [client.listen(message_type, topic) for topic, message_type in topics.items()]
    client.status()
    result = client.inspect(*product.bad)
    client.until(lambda: all(received))
    (raw,), (jpeg,), (markers,), (cloud,) = received
    assert raw.header == jpeg.header == cloud.header == result.header
    picture = np.frombuffer(raw.data, np.uint8).reshape(raw.height, raw.width, 3)
    assert cv2.absdiff(picture, cv2.imdecode(np.frombuffer(jpeg.data, np.uint8), cv2.IMREAD_COLOR)).mean() < 5

    color, depth_m = product.bad
    points = np.frombuffer(cloud.data, "<f4").reshape(cloud.height, cloud.width, 4)
    np.testing.assert_array_equal(points[..., 2], depth_m)
    np.testing.assert_array_equal(points[..., 3:].copy().view(np.uint8)[..., :3], color[1::2, 1::2])
    x1, y1, x2, y2 = result.defects[0].box_xyxy
    box = next(marker for marker in markers.markers if marker.type == Marker.CUBE)
    around = points[round(y1 / 2) : round(y2 / 2), round(x1 / 2) : round(x2 / 2), :2]
    assert (box.pose.position.x, box.pose.position.y) == pytest.approx(np.nanmean(around, (0, 1)), abs=0.0003)


def test_detections(request, product):
    vision_msgs = pytest.importorskip("vision_msgs.msg", reason="vision_msgs is not among the ROS wheels")
    client = request.getfixturevalue("client")
    arrays = client.listen(vision_msgs.Detection2DArray, "detections")
    client.status()
    client.inspect(np.zeros_like(product.bad[0]), product.bad[1])
    result = client.inspect(*product.bad)
    (array,) = client.until(lambda: arrays)
    assert array.header == result.header
    for detection, defect in zip(array.detections, result.defects, strict=True):
        center, box = detection.bbox.center.position, detection.bbox
        assert (center.x - box.size_x / 2, center.y + box.size_y / 2) == pytest.approx(defect.box_xyxy[[0, 3]])
        assert detection.results[0].hypothesis.class_id == defect.label


def test_only_a_subscriber_that_asks_gets_earlier_results(client, connect, product):
    first = client.inspect(*product.good, board_id="early")
    late = connect(client.namespace, "late")
    kept = late.listen(InspectionResult, "result", EVERY_KEPT)
    late.until(lambda: first.id in [result.id for result in kept])
    second = client.inspect(*product.good, board_id="later")
    assert late.next_results(1)[0].id == second.id


def datagrams_dropped_by(process):
    ports = {f"{socket.laddr.port:04X}" for socket in process.net_connections("udp4")}
    sockets = [row.split() for row in Path("/proc/net/udp").read_text().splitlines()[1:]]
    return sum(int(row[-1]) for row in sockets if row[1].partition(":")[2] in ports)


@pytest.mark.skipif(int(Path("/proc/sys/net/core/rmem_max").read_text()) < 4 << 20, reason="net.core.rmem_max is low")
def test_a_subscriber_that_came_while_the_inspector_had_no_core_gets_the_next_result(client, connect, product):
    """DDS announces it among many others, and repeats an announcement that was dropped only later."""
    client.inspect(*product.good, board_id="before")
    inspector = client.line.process_of("inspector")
    dropped = datagrams_dropped_by(inspector)
    inspector.suspend()
    try:
        *_, robot = (connect(client.namespace, f"late_{number}") for number in range(8))
        client.send(*product.good, board_id="next")
    finally:
        inspector.resume()
    assert robot.next_results(1)[0].id == client.next_results(1)[0].id
    assert datagrams_dropped_by(inspector) == dropped
