"""The whole line, started as a user starts it."""

import re
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import cv2
import psutil
import pytest
from pcb_inspection_msgs.msg import Defect, InspectionResult
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from pcb_inspection import Capture
from pcb_inspection.files import write_capture
from pcb_inspection.ros.qos import KEPT_RESULTS
from pcb_inspection.training.datasets import read_dataset
from pcb_inspection.training.evaluation import evaluate

from ..cameras.messages import image
from .client import Process, new_namespace

FAST = ["--set=camera.size=small", "--set=camera.period_s=0", "--set=robot_sim.cycle_s=0"]


def printed(line):
    return re.findall(r"^(\S+).* (pass|fail|error) +-> (\w+) bin", line.output, re.MULTILINE)


def assert_ends_cleanly_on_ctrl_c(line):
    children = line.children
    assert line.ctrl_c() == 0
    assert psutil.wait_procs(children, timeout=1)[1] == []
    assert "Traceback" not in line.output


def test_the_demo(start_line, tmp_path):
    line = start_line("--boards", "12", "--pictures", tmp_path / "pictures", *FAST)
    assert line.wait() == 0
    expected = [("pass", "pass"), ("fail", "reject")] * 5 + [("pass", "pass")]
    *in_view, partly_out_of_view = printed(line)
    assert partly_out_of_view[1:] in [("error", "review"), ("fail", "reject")]
    assert in_view == [(f"SIM-{number:04d}", *outcome) for number, outcome in enumerate(expected, start=1)]
    assert line.output.count("(simulated)") == 12
    (folder,) = (tmp_path / "pictures").iterdir()
    assert str(folder) in line.output
    assert cv2.imread(str(folder / "0002-fail.jpg")).shape[1] == 800


def test_a_triggered_camera_and_ctrl_c(start_line, connect, product):
    triggered = ["--set=camera.triggered=true", f"--set=camera.design_seed={product.simulator.design_seed}"]
    line = start_line("--camera", "sim", "--recipe", product.folder, *triggered, *FAST)
    client = connect(line.namespace)
    for board_id, verdict in [("SIM-0001", "pass"), ("SIM-0002", "fail")]:
        assert client.call(Trigger, "capture").message == board_id
        (result,) = client.next_results(1)
        assert (result.board_id, result.verdict, result.simulated) == (board_id, verdict, True)
    assert len(line.children) == 5
    assert_ends_cleanly_on_ctrl_c(line)


def test_a_board_that_is_incomplete_at_ctrl_c_still_gets_its_result(start_line, connect, product):
    line = start_line("--recipe", product.folder, "--set", "depth_timeout_s=600")
    client = connect(line.namespace)
    client.send(product.good[0], None, "interrupted")
    client.status("color", lambda status: status.message == "receiving")
    assert_ends_cleanly_on_ctrl_c(line)
    assert [(result.board_id, result.verdict) for result in client.next_results(1)] == [("interrupted", "error")]


def test_no_node_outlives_a_killed_runner(start_line, connect):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    line = start_line("--camera", "external")
    client = connect(line.namespace)
    children = line.children
    assert len(children) == 3
    line.popen.kill()
    client.until(lambda: all(map(has_ended, children)))


def test_a_folder_is_replayed_with_a_result_even_for_a_damaged_file(start_line, product, tmp_path):
    (tmp_path / "boards").mkdir()
    write_capture(Capture(*product.good), tmp_path / "boards" / "a.png")
    (tmp_path / "boards" / "b.png").write_bytes(b"not a picture")
    write_capture(Capture(*product.bad), tmp_path / "boards" / "c.png")
    line = start_line("--camera", tmp_path / "boards", "--recipe", product.folder, "--boards", "3", *FAST)
    assert line.wait() == 0
    assert [outcome[1:] for outcome in printed(line)] == [("pass", "pass"), ("error", "review"), ("fail", "reject")]


def test_a_bag_is_replayed(start_line, product, tmp_path):
    types = get_typestore(Stores.ROS2_JAZZY)
    with Writer(tmp_path / "bag", version=9) as bag:
        topics = [
            bag.add_connection(f"/{name}/image", "sensor_msgs/msg/Image", typestore=types)
            for name in ("color", "depth")
        ]
        for second, frames in enumerate((product.bad, product.good), start=1):
            for topic, array, encoding in zip(topics, frames, ("bgr8", "32FC1"), strict=True):
                bag.write(
                    topic, second * 10**9, types.serialize_cdr(image(array, encoding, stamp_s=second), topic.msgtype)
                )
    line = start_line("--camera", tmp_path / "bag", "--recipe", product.folder, "--boards", "2", *FAST)
    assert line.wait() == 0
    assert [verdict for _, verdict, _ in printed(line)] == ["fail", "pass"]


def test_the_simulated_camera_does_not_start_beside_another(start_line, connect, product):
    line = start_line("--camera", "sim", "--recipe", product.folder, "--set=camera.wait_for=[late]", *FAST)
    rival = connect(line.namespace)
    colors = rival.publisher(Image, "color/image")
    rival.until(lambda: rival.node.count_publishers(colors.topic_name) == 2)
    rival.status()  # a pause, in which the camera learns of the rival too
    connect(line.namespace, "late")
    assert line.wait() == 2
    assert "another camera" in line.output
    assert printed(line) == []


@pytest.mark.slow
def test_ros2_launch(connect, tmp_path):
    if not (find_spec("launch_ros") and shutil.which("ros2")):
        pytest.skip("launch_ros and the ros2 command are not among the ROS wheels")
    from ament_index_python import get_packages_with_prefixes

    if "pcb_inspection" not in get_packages_with_prefixes():
        pytest.skip("the package is not built with colcon and sourced")
    namespace = new_namespace()
    line = Process(["ros2", "launch", "pcb_inspection", "line.launch.py", f"namespace:={namespace}"], tmp_path / "log")
    try:
        results = connect(namespace).next_results(2)
        assert [result.verdict for result in results] == [InspectionResult.PASS, InspectionResult.FAIL]
    finally:
        assert_ends_cleanly_on_ctrl_c(line)
    assert line.output.count("process has finished cleanly") == 5


@pytest.mark.slow
def test_real_boards_score_the_same_over_topics_as_in_python(deeppcb_sample, tmp_path):
    script = Path(__file__).parents[2] / "benchmarks" / "ros_replay.py"
    replay = Process([sys.executable, script, deeppcb_sample], tmp_path / "log")
    try:
        assert replay.wait() == 0, replay.output
    finally:
        replay.ctrl_c()
    counts = evaluate(read_dataset(deeppcb_sample, "test")).counts
    assert f"rightly named: {counts.named} " in replay.output
    assert f"false calls: {counts.false_calls} " in replay.output
    assert counts.named >= 0.96 * counts.defects
    assert counts.false_calls <= 0.04 * counts.defects


def test_ctrl_c_amid_a_flood_of_messages_ends_a_node_cleanly(start_line, connect):
    """The signal then mostly finds it in the middle of taking one."""
    line = start_line("--nodes", "console")
    client = connect(line.namespace, listening=False)
    results = client.publisher(InspectionResult, "result", KEPT_RESULTS)
    for _ in range(300):
        results.publish(InspectionResult(defects=[Defect()] * 200))
    assert_ends_cleanly_on_ctrl_c(line)
