"""`pcb-inspect line`"""

import sys
from typing import Any

import click

from ..ros.topology import ARGUMENTS, SWITCHES, plan_line


@click.command(
    params=[
        click.Option([f"--{name.replace('_', '-')}"], is_flag=name in SWITCHES, help=f"{description}.")
        for name, description in (ARGUMENTS | SWITCHES).items()
    ]
)
@click.option(
    "--set", "settings", multiple=True, metavar="[NODE.]NAME=VALUE", help="A parameter; the inspector's by default."
)
def command(settings: tuple[str, ...], **arguments: Any) -> None:
    """Run the line's ROS 2 nodes until Ctrl-C.

    With no options the camera and the robot are simulated. The options are the launch file's arguments.
    """
    from ..ros.runner import run_line

    sys.exit(run_line(plan_line({name: str(value or "") for name, value in arguments.items()}, settings)))
