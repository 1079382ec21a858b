"""The line as a description for `ros2 launch`."""

from launch.action import Action
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from .topology import ARGUMENTS, SWITCHES, plan_line


def describe_line() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="false" if name in SWITCHES else "", description=description)
        for name, description in (ARGUMENTS | SWITCHES).items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Action]:
    line = plan_line({name: context.launch_configurations[name] for name in ARGUMENTS | SWITCHES})
    common = {"additional_env": line.environment, "output": "screen"}
    nodes: list[Action] = [
        Node(package="pcb_inspection", executable=f"{name}_node", arguments=arguments, on_exit=Shutdown(), **common)
        for name, arguments in line.nodes.items()
    ]
    if line.rviz:
        nodes.append(Node(package="rviz2", executable="rviz2", arguments=line.rviz, **common))
    if line.page:
        nodes.append(ExecuteProcess(cmd=[ExecutableInPackage("pcb-inspect", "pcb_inspection"), *line.page], **common))
    return nodes
