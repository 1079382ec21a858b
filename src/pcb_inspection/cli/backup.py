"""`pcb-inspect backup`."""

from pathlib import Path

import click

from .common import PATH, records_option


@click.command()
@click.argument("out", type=PATH)
@click.option("--captures", is_flag=True, help="Also copy the whole captures.")
@records_option
def command(out: Path, captures: bool, records: Path | None) -> None:
    """Copy the records, with the recipes and models that they name, to the new folder OUT.

    The line may go on running.
    """
    from ..store.backups import back_up
    from ..store.database import records_folder

    for folder in back_up(records_folder(records), out, captures):
        click.echo(f"Note: the records name {folder}, which is gone.")
    click.echo(f"Wrote {out}.")
