import os
from types import SimpleNamespace

import pytest

from pcb_inspection import teach
from pcb_inspection.ros.dds import profile
from pcb_inspection.simulation import CAMERAS, Simulator

rclpy = pytest.importorskip("rclpy", reason="ROS 2 is not installed: make setup")
pytest.importorskip("pcb_inspection_msgs.msg", reason="the interfaces are not built: make setup")

from .client import Client, Process, new_namespace  # noqa: E402


@pytest.fixture(scope="package", autouse=True)
def _ros(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        patch.setenv("ROS_DOMAIN_ID", str(1 + os.getpid() % 50))
        patch.setenv("ROS_LOG_DIR", str(tmp_path_factory.mktemp("ros_log")))
        rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
        # This process publishes with the profile, as a driver should. test_full_frames has one that does not.
        variable, path = profile()
        patch.setenv(variable, str(path))
        first_node = rclpy.create_node("tests")
        patch.delenv(variable)
        yield
        first_node.destroy_node()
        rclpy.shutdown()


@pytest.fixture(scope="package")
def recipes(tmp_path_factory):
    return tmp_path_factory.mktemp("recipes")


def _product(design_seed, folder):
    simulator = Simulator(design_seed, CAMERAS["small"])
    taught = [simulator.board(100 + seed).capture for seed in range(5)]
    recipe = teach(taught, "assembled", simulator.mm_per_px, name=folder.name)
    recipe.save(folder)
    good, bad = simulator.board(1).capture, simulator.board(2, ["component_missing"])
    return SimpleNamespace(
        simulator=simulator,
        recipe=recipe,
        folder=folder,
        taught=taught,
        good=(good.color, good.depth_m),
        bad=(bad.capture.color, bad.capture.depth_m),
        defect=bad.defects[0],
    )


@pytest.fixture(scope="package")
def product(recipes):
    return _product(7, recipes / "A")


@pytest.fixture(scope="package")
def other_product(recipes):
    return _product(8, recipes / "Größe B")


@pytest.fixture
def start_line(tmp_path):
    """Starts `pcb-inspect line` with these options in a namespace of its own."""
    lines = []

    def start(*options):
        namespace = new_namespace()
        lines.append(Process.line(namespace, tmp_path / f"{namespace}.log", *options))
        return lines[-1]

    yield start
    for line in lines:
        line.ctrl_c()
        print(line.output)


@pytest.fixture
def connect():
    clients = []

    def new_client(*arguments, **options):
        clients.append(Client(*arguments, **options))
        return clients[-1]

    yield new_client
    for client in clients:
        client.close()


@pytest.fixture(scope="package")
def shared_line(product, recipes, tmp_path_factory):
    namespace = new_namespace()
    settings = [f"--set={setting}" for setting in ("queue_size=4", "depth_timeout_s=1.5", "color_timeout_s=2.5")]
    log = tmp_path_factory.mktemp("line") / "log"
    line = Process.line(namespace, log, "--recipes", recipes, "--recipe", product.folder.name, *settings)
    yield namespace
    assert line.ctrl_c() == 0
    assert "Traceback" not in line.output


@pytest.fixture
def client(shared_line, connect, product):
    """A new client of the shared line. Afterwards the next good board must pass, with no stray result before it."""
    client = connect(shared_line)
    yield client
    result = client.inspect(*product.good, board_id="last")
    assert (result.board_id, result.verdict, result.message) == ("last", "pass", "")
