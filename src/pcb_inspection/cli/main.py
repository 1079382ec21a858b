"""The `pcb-inspect` command. Each subcommand is the `command` of the module of its name."""

import traceback
from importlib import import_module
from typing import Any

import click

from ..errors import InputError

COMMANDS: tuple[str, ...] = ("line", "teach", "inspect", "simulate", "train", "export", "evaluate", "calibrate")
COMMANDS += ("placements", "review", "report", "reinspect", "backup", "restore")

# Python and click would exit with 1 for both, which to `inspect` means that a board was seen and failed.
_CRASHED, _INTERRUPTED = 3, 130


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Imports a subcommand only when it is asked for, and reports bad input or a bad path without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f"{__package__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(str(error)) from error
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            raise SystemExit(_INTERRUPTED) from None
        except Exception as error:
            if isinstance(error, OSError) and error.filename is not None:
                raise _BadInput(f"{error.filename}: {error.strerror}") from error
            traceback.print_exc()
            raise SystemExit(_CRASHED) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="pcb_inspection")
def main() -> None:
    """Inspect circuit boards against a golden board, from colour and depth."""
