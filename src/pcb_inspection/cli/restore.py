"""`pcb-inspect restore`."""

from pathlib import Path

import click

from .common import PATH, records_option


@click.command()
@click.argument("backup", type=PATH)
@records_option
def command(backup: Path, records: Path | None) -> None:
    """Put a backup's records in a new or empty folder, and its recipes and models where they were.

    Nothing is overwritten.
    """
    from ..store.backups import restore
    from ..store.database import records_folder

    restored, left = restore(backup, folder := records_folder(records))
    for path in (folder, *restored):
        click.echo(f"Restored {path}.")
    for path in left:
        click.echo(f"Left {path} as it is. The backup's copy is under {backup / 'folders'}.")
