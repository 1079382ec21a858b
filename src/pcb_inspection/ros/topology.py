"""Which nodes make up the line, and with which parameters. `ros2 launch` and `pcb-inspect line` both start from here.

The launch system's Python may lack the package's libraries, so this needs only PyYAML, which it has.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError

NAMESPACE = "pcb_inspection"
CONFIG = Path(__file__).parent / "config"
NODES = ("inspector", "camera", "cell", "robot_sim", "console")
CAMERA_FILES = {path.stem: path for path in sorted((CONFIG / "cameras").glob("*.yaml"))}

# Those that are parameters of the inspector as well.
_INSPECTOR_ARGUMENTS = {
    "recipe": "The recipe's folder",
    "recipes": "A folder of recipes, for changeover by name or barcode",
    "device": "Where the networks run: auto, cpu or cuda",
    "records": "The folder of the records, instead of ~/.local/share/pcb_inspection",
    "station": "This station's name in the records, instead of the namespace",
    "database": "The URL of a PostgreSQL database that gets a copy of the records",
    "metrics_port": "Serve Prometheus metrics on this port",
    "calibration": "The file from pcb-inspect calibrate",
    "color_topic": "Colour images, instead of color/image",
    "depth_topic": "Depth images, instead of depth/image",
    "points_topic": "Point clouds, instead of depth/points",
    "color_info_topic": "The colour camera's CameraInfo, instead of color/camera_info",
    "depth_info_topic": "The depth camera's CameraInfo, instead of depth/camera_info",
    "board_id_topic": "Board ids, instead of board_id",
}
ARGUMENTS = {
    "camera": f"sim, external, {', '.join(CAMERA_FILES)}, or a folder or bag to replay. "
    "The default is external once a recipe, a topic or parameters are given, and sim before",
    **_INSPECTOR_ARGUMENTS,
    "robot": "sim, external or none. The default is sim with simulated or replayed boards, and none with a real camera",
    "plc_port": "Serve the Modbus TCP handshake on this port",
    "params": "A parameter file, like config/line.yaml",
    "boards": "Stop after this many boards",
    "pictures": "Save annotated pictures under this folder",
    "nodes": "Start only these nodes on this host, such as inspector,cell",
    "review_port": "The operator's page's port, instead of 8720",
    "namespace": f"Instead of {NAMESPACE}",
}
SWITCHES = {
    "rviz": "Open RViz",
    "review": "Serve the operator's page, on this machine only",
    "network": "Find ROS nodes on the local network, not on this machine only",
}


@dataclass(frozen=True)
class Line:
    nodes: dict[str, list[str]]  # the ROS arguments of each node to start
    rviz: list[str] | None  # and those of rviz2
    page: list[str] | None  # the arguments of pcb-inspect for the operator's page
    environment: dict[str, str]


def plan_line(arguments: Mapping[str, str], settings: Iterable[str] = ()) -> Line:
    """From `ARGUMENTS` and `SWITCHES` as text, empty where not given, and `[NODE.]NAME=VALUE` settings."""
    given = {name: value for name, value in arguments.items() if value}
    camera = given.get("camera", "")
    parameters: dict[str, dict[str, Any]] = {node: {} for node in NODES}
    own_file = Path(given["params"]).expanduser() if "params" in given else None
    for file in filter(None, (CONFIG / "line.yaml", CAMERA_FILES.get(camera), own_file)):
        for node, values in _read_parameters(file):
            parameters[node] |= values
    for setting in settings:
        node, name, value = _read_setting(setting)
        parameters[node][name] = value
    inspector = parameters["inspector"]
    inspector |= {name: given[name] for name in _INSPECTOR_ARGUMENTS if name in given}

    has_recipe = bool(inspector.get("recipe") or inspector.get("recipes"))
    has_topics = any(name.endswith("_topic") for name in inspector)
    camera = camera or ("external" if has_recipe or has_topics or own_file else "sim")
    real_camera = camera in ("external", "none", *CAMERA_FILES)
    cell = parameters["cell"]
    usual_robot = str(cell.get("robot", "none" if real_camera else "sim"))
    robot = _one_of({"robot": usual_robot} | given, "robot", ("sim", "external", "none"))
    if robot == "external" and not (real_camera and inspector.get("calibration")):
        raise InputError("robot external needs a calibration, and a real camera. See pcb-inspect calibrate")
    if real_camera:
        del parameters["camera"]
    else:
        parameters["camera"] = _camera_parameters(camera, has_recipe) | parameters["camera"]
        views = Path(inspector.get("recipes", ""), inspector.get("recipe", "")).expanduser().glob("view-*")
        parameters["camera"].setdefault("views", max(len(list(views)), 1) if inspector.get("recipe") else 1)
        parameters["camera"] |= {name: inspector[name] for name in ("records",) if name in inspector}
    cell |= {"robot": robot} | {name: given[name] for name in ("plc_port",) if name in given}
    cell |= {name: inspector[name] for name in ("records", "station", "board_id_topic") if name in inspector}
    cell.setdefault("resume", robot == "external")  # a simulated robot starts with an empty line
    if robot != "sim":
        del parameters["robot_sim"]
    parameters["console"] |= {name: given[name] for name in ("boards", "pictures") if name in given}

    namespace = _namespace_arguments(given.get("namespace", NAMESPACE))
    rviz, review, network = (_one_of(given, name, ("false", "true")) == "true" for name in SWITCHES)
    here = given["nodes"].replace(",", " ").split() if "nodes" in given else list(parameters)
    if not here or not set(here) <= set(parameters):
        raise InputError(f"nodes: {given['nodes']!r} must be among this line's, which are {', '.join(parameters)}")
    page = {
        "records": inspector.get("records"),
        "database": inspector.get("database"),
        "port": given.get("review_port"),
    }
    return Line(
        {node: namespace + _as_arguments(parameters[node]) for node in here},
        ["-d", str(CONFIG / "line.rviz"), *namespace] if rviz else None,
        ["review", *(f"--{name}={value}" for name, value in page.items() if value)] if review else None,
        # Set either way, because sourcing ROS sets it to SUBNET.
        {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET" if network else "LOCALHOST"},
    )


def _camera_parameters(camera: str, has_recipe: bool) -> dict[str, Any]:
    parameters = {"wait_for": ["cell", "console"]}
    if camera == "sim":
        return parameters | ({"teach_boards": 0} if has_recipe else {})
    if not Path(camera).expanduser().exists():
        raise InputError(f"camera: {camera!r} is no folder or bag, nor sim, external, {', '.join(CAMERA_FILES)}")
    if not has_recipe:
        raise InputError(f"replaying {camera} needs a recipe")
    return parameters | {"replay": str(Path(camera).expanduser())}


def _namespace_arguments(namespace: str) -> list[str]:
    if not all(part.isidentifier() and part.isascii() for part in namespace.strip("/").split("/")):
        raise InputError(f"namespace: {namespace!r} must be letters, digits and underscores, with / between parts")
    return ["--ros-args", "-r", f"__ns:=/{namespace.strip('/')}"]


def _one_of(given: Mapping[str, str], name: str, choices: tuple[str, ...]) -> str:
    value = given.get(name, choices[0]).lower()
    if value not in choices:
        raise InputError(f"{name}: {value!r} is neither {' nor '.join(choices)}")
    return value


def _parse_yaml(text: str | bytes, source: object) -> Any:
    import yaml  # here, so that --help does not wait for it

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not YAML: {error}") from error


def _read_parameters(file: Path) -> Iterable[tuple[str, dict[str, Any]]]:
    """Each node's parameters. ROS itself would skip a section whose name is wrong, without a word."""
    try:
        sections = _parse_yaml(file.read_bytes(), file)
    except OSError as error:
        raise InputError(f"params: cannot read {file}: {error.strerror}") from error
    if not isinstance(sections, dict):
        raise InputError(f"{file} has no section for a node, such as `inspector:`")
    for section, content in sections.items():
        node = str(section).rpartition("/")[2].replace("**", "inspector")
        if node not in NODES:
            raise InputError(f"{file}: there is no node {section!r}; the nodes are {', '.join(NODES)}")
        values = content.get("ros__parameters") if isinstance(content, dict) and len(content) == 1 else None
        if not isinstance(values, dict):
            raise InputError(f"{file}: {section} must hold only `ros__parameters:`, with the parameters under that")
        yield node, values


def _read_setting(setting: str) -> tuple[str, str, Any]:
    key, equals, text = setting.partition("=")
    node, _, name = key.removesuffix(":").rpartition(".")
    if not equals or node not in ("", *NODES):
        raise InputError(f"{setting!r} is not [NODE.]NAME=VALUE, with a node among {', '.join(NODES)}")
    # The node reads numbers and truth values from text, so only a list needs parsing, and other text stays text.
    return node or "inspector", name, _parse_yaml(text, setting) if text.startswith("[") else text


def _as_arguments(parameters: Mapping[str, Any]) -> list[str]:
    arguments = []
    for name, value in parameters.items():
        if not str(name).isidentifier() or not str(name).isascii() or value is None or isinstance(value, dict):
            raise InputError(f"{name!r} is not a parameter's name with a value")
        if isinstance(value, list):
            value = [str(item) for item in value]  # ROS refuses a list that mixes 0 with 0.5
        arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False, default=str)}"]
    return arguments
