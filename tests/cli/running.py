"""Run the command in this process."""

import json

from click.testing import CliRunner

from pcb_inspection.cli.main import main


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]
