"""What cameras really send, through the inspector in another process."""

import os
import sys

import cv2
import numpy as np
import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2, PointField
from std_msgs.msg import String

from pcb_inspection.ros.dds import profile
from pcb_inspection.ros.qos import LATCHED

from ..cameras.messages import mosaic
from .client import BEST_EFFORT, Process, image


def cloud(depth_m, header, organised):
    rows, columns = np.indices(depth_m.shape)
    points = np.dstack([(columns - 199.5) / 2500 * depth_m, (rows - 169.5) / 2500 * depth_m, depth_m, 0 * rows])
    points = points.astype("<f4") if organised else points[np.isfinite(depth_m)][None].astype("<f4")
    fields = [PointField(name=axis, offset=4 * index, datatype=7, count=1) for index, axis in enumerate("xyz")]
    height, width = points.shape[:2]
    message = PointCloud2(header=header, height=height, width=width, fields=fields, point_step=16, row_step=16 * width)
    message.data.frombytes(points.tobytes())
    return message


def outcomes(results):
    return [(result.board_id, result.verdict, result.reason) for result in results]


@pytest.mark.parametrize("state", ["good", "bad"])
def test_every_form_of_a_board_gets_the_same_verdict(client, product, state):
    color, depth_m = getattr(product, state)

    def png(header):
        return CompressedImage(header=header, format="png", data=cv2.imencode(".png", color)[1].tobytes())

    forms = [
        (lambda h: image(color, "8UC3", h, padding=7), lambda h: image(depth_m, "32FC1", h, padding=4)),
        (lambda h: image(color[..., ::-1], "rgb8", h), lambda h: image(np.nan_to_num(depth_m * 1000), "32FC1", h)),
        (lambda h: image(cv2.cvtColor(color, cv2.COLOR_BGR2RGBA), "rgba8", h), lambda h: cloud(depth_m, h, True)),
        (
            lambda h: image((color[..., ::-1] * np.uint16(4)).astype(">u2"), "rgb16", h),
            lambda h: image(depth_m.astype(">f4"), "32FC1", h),
        ),
        (png, lambda h: cloud(depth_m, h, False)),
    ]
    expected = client.inspect(color, depth_m)
    assert expected.verdict == {"good": "pass", "bad": "fail"}[state]
    for color_form, depth_form in forms:
        header = client.header()
        result = client.inspect(color_form(header), depth_form(header))
        assert (result.verdict, len(result.defects)) == (expected.verdict, len(expected.defects)), result.message
        for defect, same in zip(result.defects, expected.defects, strict=True):
            assert defect.box_xyxy == pytest.approx(same.box_xyxy, abs=2)


def test_a_mosaic_is_inspected(client, product):
    header = client.header()
    color, depth_m = product.bad
    result = client.inspect(image(mosaic(color, "grbg"), "bayer_grbg8", header), image(depth_m, "32FC1", header))
    assert result.verdict == "fail"


def test_a_shot_that_comes_in_two_forms_is_one_board(client, product):
    header = client.send(*product.good, "one")
    client.send(depth=cloud(product.good[1], header, True))
    assert outcomes(client.next_results(1)) == [("one", "pass", "")]


def test_depth_in_whole_millimetres_does_not_pass(client, product):
    header = client.header()
    color, depth_m = product.good
    millimetres = np.rint(np.nan_to_num(depth_m) * 1000).astype(np.uint16)
    result = client.inspect(image(color, "bgr8", header), image(millimetres, "16UC1", header))
    assert (result.verdict, result.reason) == ("error", "depth_coarse")


@pytest.mark.parametrize(("gap_s", "reason"), [(0.001, ""), (0.03, ""), (-2, "depth_stale")])
def test_stamps_that_differ(client, product, gap_s, reason):
    assert client.inspect(*product.good, depth_offset_s=gap_s).reason == reason


def test_depth_that_runs_behind_still_finds_its_colour(client, product):
    boards = [product.bad, product.good, product.bad]
    headers = [client.send(color) for color, _ in boards]
    for header, (_, depth_m) in zip(headers, boards, strict=True):
        client.send(depth=image(depth_m, "32FC1", header))
    results = client.next_results(3)
    assert [result.header for result in results] == headers
    assert [result.verdict for result in results] == ["fail", "pass", "fail"]


def test_a_missing_stream_gives_an_error_in_its_turn(client, product):
    color, depth_m = product.good
    client.send(color, None, "no depth")
    client.send(None, depth_m, "no colour")
    client.send(None, None, "nothing")
    client.send(*product.bad, "bad")
    client.send(color, None, "no depth, and nothing follows")
    assert outcomes(client.next_results(5)) == [
        ("no depth", "error", "depth_missing"),
        ("no colour", "error", "color_missing"),
        ("nothing", "error", "color_missing"),
        ("bad", "fail", "defects"),
        ("no depth, and nothing follows", "error", "depth_missing"),
    ]


def test_a_malformed_message_gives_an_error(client, product):
    color, depth_m = product.good
    for field, value in [("step", 0), ("height", 681), ("encoding", "32FC1"), ("width", 0)]:
        header = client.header()
        message = image(color, "bgr8", header)
        setattr(message, field, value)
        result = client.inspect(message, image(depth_m, "32FC1", header))
        assert (result.verdict, result.reason, result.header) == ("error", "bad_image", header)
    for depth in (Image(encoding="32FC1", height=3, width=3), PointCloud2(height=1, width=5)):
        depth.header = client.header()
        assert client.inspect(image(color, "bgr8", depth.header), depth).reason == "bad_depth"


def test_a_flood_gives_each_board_one_result_in_order(client, product):
    boards = [(f"flood {number}", "bad" if number % 3 else "good") for number in range(30)]
    for board_id, state in boards:
        client.send(*getattr(product, state), board_id)
    results = client.next_results(len(boards))
    assert [result.board_id for result in results] == [board_id for board_id, _ in boards]
    assert np.diff([result.sequence for result in results]).tolist() == [1] * 29
    for result, (_, state) in zip(results, boards, strict=True):
        assert result.reason in ("queue_full", {"good": "", "bad": "defects"}[state])
    assert {result.reason for result in results} == {"", "defects", "queue_full"}


def test_best_effort_and_reliable_publishers_are_both_heard_once(client, connect, product):
    loose = connect(client.namespace, "loose_camera")
    for camera, qos in [(loose, BEST_EFFORT), (client, 100), (loose, BEST_EFFORT)]:
        header = camera.send(*product.bad, qos=qos)
        (result,) = client.next_results(1)
        assert (result.header, result.verdict) == (header, "fail")


def test_a_silent_or_mismatched_topic_shows_with_its_cause(start_line, connect, product):
    line = start_line("--recipe", product.folder, "--depth-topic", "/wrong_type")
    client = connect(line.namespace)
    client.node.create_publisher(Image, "/some_camera/image_raw", 1)
    client.node.create_publisher(String, "/wrong_type", 1)
    status = client.status("color", lambda status: "/some_camera/image_raw" in status.message)
    assert status.level == DiagnosticStatus.ERROR
    assert f"nobody publishes /{line.namespace}/color/image" in status.message
    status = client.status("depth", lambda status: "std_msgs/msg/String" in status.message)
    assert status.level == DiagnosticStatus.ERROR

    client.publisher(Image, "color/image", BEST_EFFORT)
    status = client.status("color", lambda status: status.level == DiagnosticStatus.WARN)
    assert all(cause in status.message for cause in ("client publishes", "another user", profile()[1].name))


def test_a_camera_info_that_was_sent_once_before_the_line_started_is_fetched(start_line, connect, product):
    driver = rclpy.create_node("driver")
    info = CameraInfo(width=800, height=680, k=np.diag([1000.0, 1000, 1]).ravel())
    driver.create_publisher(CameraInfo, "/latched/camera_info", LATCHED).publish(info)
    client = connect(start_line("--recipe", product.folder, "--color-info-topic", "/latched/camera_info").namespace)
    pose = client.inspect(*product.good).pose
    driver.destroy_node()
    assert pose.in_camera.position.x == pytest.approx(0.2 * pose.center_px[0] / 1000, rel=0.01)


def test_boxes_are_in_the_distorted_image_as_it_was_published(client, product):
    matrix, distortion = np.array([[1000, 0, 399.5], [0, 1000, 339.5], [0, 0, 1]]), np.array([-0.3, 0, 0, 0, 0])

    def distort(array):
        scaled = np.diag([array.shape[1] / 800] * 2 + [1]) @ (matrix + [[0, 0, 0.5]] * np.c_[[1, 1, 0]])
        scaled[:2, 2] -= 0.5
        pixels = np.dstack(np.indices(array.shape[:2], np.float32)[::-1])
        source = cv2.undistortPoints(pixels.reshape(-1, 1, 2), scaled, distortion, P=scaled).reshape(pixels.shape)
        kind = cv2.INTER_CUBIC if array.ndim == 3 else cv2.INTER_NEAREST
        return cv2.remap(array, source, None, kind, borderMode=cv2.BORDER_REPLICATE)

    color, depth_m = product.good
    assert client.inspect(distort(color), distort(depth_m)).verdict != "pass"

    info = CameraInfo(width=800, height=680, k=matrix.ravel(), d=distortion.tolist(), distortion_model="plumb_bob")
    client.publisher(CameraInfo, "color/camera_info").publish(info)
    spot = np.zeros(color.shape[:2], np.uint8)
    spot[100:116, 150:166] = 255
    result = client.inspect(distort(np.where(spot[..., None], np.uint8([255, 0, 255]), color)), distort(depth_m))
    x, y, width, height = cv2.boundingRect(distort(spot))
    (defect,) = result.defects
    assert x > 155
    assert defect.box_xyxy.reshape(2, 2).mean(0) == pytest.approx((x + width / 2, y + height / 2), abs=2)
    client.publisher(CameraInfo, "color/camera_info").publish(CameraInfo())


_AS_ANOTHER_USER = """
import os, signal, sys, rclpy, rclpy.node, sensor_msgs.msg
os.setuid(65534)
rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], signal_handler_options=rclpy.SignalHandlerOptions.NO)
node = rclpy.create_node("camera", namespace=sys.argv[1])
node.create_publisher(sensor_msgs.msg.Image, "color/image", 1)
try:
    signal.pause()
except KeyboardInterrupt:
    node.destroy_node()
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start a process as another user")
def test_a_camera_under_another_user_is_named_as_the_cause(start_line, connect, tmp_path):
    line = start_line("--camera", "external")
    client = connect(line.namespace)
    camera = Process([sys.executable, "-c", _AS_ANOTHER_USER, line.namespace], tmp_path / "camera.log")
    try:
        status = client.status("color", lambda status: "user 65534" in status.message or camera.popen.poll())
    finally:
        camera.ctrl_c()
    if "Permission denied" in camera.output:
        pytest.skip("another user may not read this Python's libraries")
    assert "FASTDDS_BUILTIN_TRANSPORTS" in status.message
