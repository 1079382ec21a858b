"""The inspection line. With no arguments it is simulated; `ros2 launch -s` lists the arguments."""

from pcb_inspection.ros.launching import describe_line


def generate_launch_description():
    return describe_line()
