"""`pcb-inspect placements`."""

from pathlib import Path

import click

from .common import PATH, counted, echo_json, json_option, unit_option


@click.command()
@click.argument("file", type=PATH)
@unit_option
@json_option
def command(file: Path, unit: str | None, as_json: bool) -> None:
    """List the parts of a placement file, in millimetres, with the file's own origin and signs."""
    from ..cad.placements import read_placements

    parts = read_placements(file, unit)
    if as_json:
        for part in parts:
            echo_json(vars(part))
        return
    click.echo(f"{'designator':12} {'x_mm':>10} {'y_mm':>10} {'rotation':>9}  {'side':6}  package")
    for part in parts:
        row = "{designator:12} {x_mm:10.4f} {y_mm:10.4f} {rotation_deg:9.2f}  {side:6}  {package}"
        click.echo(row.format(**vars(part)).rstrip())
    bottom = sum(part.side == "bottom" for part in parts)
    click.echo(f"{counted(len(parts), 'part')}: {len(parts) - bottom} on top, {bottom} on the bottom.")
