import json
import re
from pathlib import Path

import pytest
import yaml

from pcb_inspection.errors import InputError
from pcb_inspection.ros.camera_node import CameraNodeSettings
from pcb_inspection.ros.cell_node import CellSettings
from pcb_inspection.ros.console_node import ConsoleSettings
from pcb_inspection.ros.inspector_settings import InspectorSettings
from pcb_inspection.ros.robot_sim_node import RobotSettings
from pcb_inspection.ros.topology import ARGUMENTS, CAMERA_FILES, CONFIG, SWITCHES, plan_line

ROOT = Path(__file__).parents[2]
SETTINGS = {
    "inspector": InspectorSettings,
    "camera": CameraNodeSettings,
    "cell": CellSettings,
    "robot_sim": RobotSettings,
    "console": ConsoleSettings,
}


def settings(line, node):
    pairs = (argument.split(":=", 1) for argument in line.nodes[node][4::2])
    return SETTINGS[node](**{name: json.loads(value) for name, value in pairs})


@pytest.mark.parametrize(
    ("arguments", "simulated_parts"),
    [
        ({}, {"camera", "robot_sim"}),
        ({"device": "cpu", "rviz": "true"}, {"camera", "robot_sim"}),
        ({"recipe": "r"}, set()),
        ({"recipes": "r"}, set()),
        ({"color_topic": "/image"}, set()),
        ({"params": str(CONFIG / "line.yaml")}, set()),
        ({"camera": "zivid"}, set()),
        ({"camera": "external", "robot": "sim"}, {"robot_sim"}),
        ({"camera": "sim", "recipe": "r", "robot": "none"}, {"camera"}),
    ],
)
def test_simulated_parts_start_only_when_nothing_real_is_named_or_when_asked(arguments, simulated_parts):
    line = plan_line(arguments)
    assert set(line.nodes) == {"inspector", "cell", "console"} | simulated_parts
    assert settings(line, "cell").robot == ("sim" if "robot_sim" in simulated_parts else "none")


def test_the_line_stays_on_this_machine_unless_asked():
    ranges = [plan_line(given).environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] for given in ({}, {"network": "True"})]
    assert ranges == ["LOCALHOST", "SUBNET"]


def test_the_parameter_file_holds_the_declared_defaults():
    for section, content in yaml.safe_load((CONFIG / "line.yaml").read_text()).items():
        declared = SETTINGS[section.removeprefix("/**/")]
        assert declared(**content["ros__parameters"]) == declared()


@pytest.mark.parametrize("camera", ["zivid", "mech_eye", "photoneo", "realsense"])
def test_a_cameras_file_is_valid_and_says_that_it_is_untried(camera):
    assert settings(plan_line({"camera": camera}), "inspector").color_topic.startswith("/")
    assert "Not tried on hardware" in CAMERA_FILES[camera].read_text()


@pytest.mark.parametrize("section", ["inspector", "/pcb_inspection/inspector", "/**/inspector", "/**"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_arguments_win_over_a_users_file_and_that_over_the_cameras(tmp_path, section, encoding):
    lines = ["depth_scale_m: 1e-4", "device: cuda", "recipe: Größe", "color_from_depth: [0.05, 0, 0, 0, 0, 0, 1]"]
    text = f"{section}:\r\n  ros__parameters:\r\n" + "".join(f"    {line}\r\n" for line in lines)
    (tmp_path / "own.yaml").write_bytes(text.encode(encoding))
    line = plan_line({"camera": "photoneo", "params": str(tmp_path / "own.yaml"), "device": "cpu"})
    found = settings(line, "inspector")
    assert (found.depth_topic, found.depth_scale_m, found.device, found.recipe) == ("/depth", 1e-4, "cpu", "Größe")
    assert found.color_from_depth == [0.05, 0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("inspecter:\n  ros__parameters: {dense: true}", "inspecter"),
        ("inspector:\n  dense: true", "ros__parameters"),
        ("inspector:\n  ros__parameters:\n    dense:", "dense"),
        ("inspector:\n\tros__parameters: {}", "not YAML"),
        ("", "no section"),
    ],
)
def test_a_file_that_ros_would_ignore_is_refused(tmp_path, text, cause):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        plan_line({"params": str(tmp_path / "own.yaml")})


@pytest.mark.parametrize("name", ["camera", "robot", "rviz", "params", "namespace"])
def test_a_wrong_argument_is_refused_by_name(name):
    with pytest.raises(InputError, match=name):
        plan_line({name: "no such"})


def test_the_manual_names_every_argument_parameter_and_field():
    manual = (ROOT / "docs" / "ros.md").read_text()
    names = {*ARGUMENTS, *SWITCHES, *(name for declared in SETTINGS.values() for name in declared.model_fields)}
    for interface in (ROOT / "ros2_ws" / "src" / "pcb_inspection_msgs").glob("*/*"):
        names |= set(re.findall(r"^[\w/\[\]]+ ([a-z_]+)\b", interface.read_text(), re.MULTILINE))
    assert {name for name in names if f"`{name}`" not in manual} == set()
