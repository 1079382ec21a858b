"""`pcb-inspect review`."""

from pathlib import Path

import click

from .common import PATH, records_options


@click.command()
@records_options
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs --users.")
@click.option("--port", default=8720, show_default=True, type=click.IntRange(0, 65535))
@click.option("--users", type=PATH, help="The file of those who may log in. With it, everybody must.")
@click.option("--add-user", metavar="NAME", help="Ask for a password, put it in --users, and do nothing else.")
def command(
    records: Path | None, database: str | None, host: str, port: int, users: Path | None, add_user: str | None
) -> None:
    """Serve the operator's page: watch the line, review defects, improve recipes and see trends.

    \b
    pcb-inspect review
    pcb-inspect review --users users.json --add-user night-shift
    pcb-inspect review --users users.json --host 0.0.0.0
    """
    from ..review.server import serve
    from ..review.users import Users
    from ..store.database import records_folder

    if add_user is None:
        serve(records_folder(records), database, host, port, Users(users) if users else None, click.echo)
    elif users:
        Users(users).add(add_user, click.prompt("Password", hide_input=True, confirmation_prompt=True))
        click.echo(f"{add_user} may now log in.")
    else:
        raise click.UsageError("--add-user needs --users, the file to put the user in")
