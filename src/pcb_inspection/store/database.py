"""Open the database of a records folder, and bring it to this release's version."""

import fcntl
import os
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from ..errors import InputError
from .tables import VERSION

DATABASE_FILE = "records.db"
WRITE_ERRORS = (sql.exc.SQLAlchemyError, OSError)
_BUSY_S = 5


def records_folder(given: str | Path | None = None) -> Path:
    default = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "pcb_inspection"
    return Path(given or default).expanduser()


def open_database(folder: Path) -> sql.Engine:
    """Creates it if need be. Raises InputError if it cannot be opened, or is of a later release."""
    path = folder / DATABASE_FILE
    engine = sql.create_engine(sql.URL.create("sqlite", database=str(path)), connect_args={"timeout": _BUSY_S})
    sql.event.listen(engine, "connect", _set_up_sqlite)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # the line's nodes all start at once
            with engine.begin() as connection:
                if _version(connection) != VERSION:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")  # the driver would commit each CREATE alone
                    migrate(connection)
    except WRITE_ERRORS as error:
        raise InputError(f"the records in {folder} cannot be opened: {cause(error)}") from error
    return engine


def migrate(connection: sql.Connection) -> None:
    from alembic import command, config, util

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", f"{__package__}:migrations")
    try:
        command.upgrade(settings, VERSION)
    except util.CommandError as error:
        raise InputError(
            f"the records are of version {_version(connection)}, and this release reads up to {VERSION}"
        ) from error


def cause(error: Exception) -> str:
    """Without the statement and its values."""
    return str(getattr(error, "orig", None) or getattr(error, "strerror", None) or error)


def _version(connection: sql.Connection) -> str | None:
    if not sql.inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(sql.text("SELECT version_num FROM alembic_version"))


def _set_up_sqlite(connection: Any, _: Any) -> None:
    """Readers never hold up the line, and a commit survives a power cut."""
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
