"""`pcb-inspect report`."""

from datetime import datetime, timedelta
from pathlib import Path

import click

from ..errors import InputError
from .common import PATH, counted, records_options

TIME = click.DateTime(["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M%z"])


@click.command()
@click.argument("board", required=False)
@click.option("-o", "--out", type=PATH, default="report.html", show_default=True, help="An .html or .csv file.")
@click.option("--since", type=TIME, metavar="TIME", help="Local, such as '2027-03-01 06:00'.")
@click.option("--until", type=TIME, metavar="TIME")
@click.option("--hours", type=click.FloatRange(0, 10**5, min_open=True), help="The last so many, instead of --since.")
@click.option("--recipe", metavar="NAME")
@click.option("--station", metavar="NAME")
@click.option("--rows", type=click.Choice(["boards", "defects", "parts"]), default="boards", help="Of a CSV file.")
@click.option("--dataset", type=PATH, help="Instead, write the reviewed boards to this folder, as a set for `train`.")
@click.option("--force", is_flag=True, help="Replace the file.")
@records_options
def command(
    board: str | None,
    out: Path,
    since: datetime | None,
    until: datetime | None,
    hours: float | None,
    recipe: str | None,
    station: str | None,
    rows: str,
    dataset: Path | None,
    force: bool,
    records: Path | None,
    database: str | None,
) -> None:
    """Write a self-contained report on a shift, or on one BOARD, named by its serial or its record's id.

    \b
    pcb-inspect report --hours 8 -o shift.html
    pcb-inspect report SN-0042 -o SN-0042.html
    pcb-inspect report --since 2027-03-01 --rows defects -o march.csv
    """
    from ..review import reports, spreadsheets
    from ..review.exporting import export_dataset
    from ..store import tables
    from ..store.database import open_for_reading, records_folder
    from ..store.records import Records
    from ..store.tallies import Selection

    since, until = (time and time.astimezone() for time in (since, until))
    if hours and since:
        raise click.UsageError("give --hours or --since, not both")
    since = (until or datetime.now().astimezone()) - timedelta(hours=hours) if hours else since
    if since and until and since >= until:
        raise click.UsageError("--until must be later than --since")
    folder, selection = records_folder(records), Selection(recipe, station, since, until)
    stored = Records(open_for_reading(folder, database))
    if dataset:
        written, left_out = export_dataset(stored, folder, selection, dataset)
        click.echo(f"Wrote {counted(written, 'board')} to {dataset}. {left_out} more no longer have their captures.")
        return
    if out.suffix.lower() not in (".html", ".htm", ".csv"):
        raise click.BadParameter("the name must end in .html or .csv", param_hint="--out")
    if out.exists() and not force:
        raise InputError(f"{out} exists; give --force to replace it")
    conditions = selection.of(tables.boards)
    if board is not None:
        conditions.append((tables.boards.c.serial == board) | (tables.boards.c.id == board))
        if not stored.where(*conditions, limit=1):
            raise InputError(f"there is no record of the board {board!r}")
    if out.suffix.lower() == ".csv":
        text = spreadsheets.csv_text(stored, conditions, rows)
    else:
        text = iter([reports.shift(stored, selection) if board is None else reports.boards(stored, conditions)])
    with click.open_file(out, "wb", atomic=True) as file:
        file.writelines(piece.encode() for piece in text)
    click.echo(f"Wrote {out}.")
