"""Open the database of a records folder, or a plant's, and bring it to this release's version."""

import fcntl
import os
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite

from ..errors import InputError
from ..support.extras import require_extra
from .tables import VERSION

DATABASE_FILE = "records.db"
WRITE_ERRORS = (sql.exc.SQLAlchemyError, OSError)
_BUSY_S = 5
_MIGRATING = 0x706362  # any number that all stations agree on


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


def shared_engine(url: str) -> sql.Engine:
    """A plant's PostgreSQL, not yet connected to. Raises InputError for a wrong URL or a missing driver."""
    require_extra("postgres", "a shared database")
    try:
        address = sql.make_url(url)
        if address.get_backend_name() not in ("postgresql", "postgres"):
            raise ValueError
        patience = {"connect_timeout": _BUSY_S, "tcp_user_timeout": 2000 * _BUSY_S, "keepalives_idle": _BUSY_S}
        return sql.create_engine(
            address.set(drivername="postgresql+psycopg"), connect_args=patience, pool_pre_ping=True
        )
    except (sql.exc.ArgumentError, ValueError):  # without the URL, which may hold a password
        raise InputError("database must be a URL such as postgresql://user@host/name") from None


def prepare_shared(engine: sql.Engine) -> None:
    """Raises InputError."""
    try:
        with engine.begin() as connection:
            connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_MIGRATING)))
            if _version(connection) != VERSION:
                migrate(connection)
    except WRITE_ERRORS as error:
        raise InputError(f"the shared database cannot be opened: {cause(error)}") from error


def open_for_reading(folder: Path, url: str | None) -> sql.Engine:
    """The shared database if there is one, else the folder's, which must exist. Raises InputError."""
    if url:
        prepare_shared(engine := shared_engine(url))
        return engine
    if not (folder / DATABASE_FILE).is_file():
        raise InputError(f"{folder} holds no records. The line writes them; name their folder with --records")
    return open_database(folder)


def put(connection: sql.Connection, table: sql.Table, rows: list[dict], adding: str = "") -> None:
    """Insert, or else overwrite the row that has the same key. The column `adding` is added to instead."""
    dialect = postgresql if connection.dialect.name == "postgresql" else sqlite
    insert = dialect.insert(table)
    values = {c.name: insert.excluded[c.name] for c in table.columns if not c.primary_key}
    if adding:
        values[adding] = table.c[adding] + values[adding]
    if rows:
        connection.execute(insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values), rows)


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
    return str(getattr(error, "orig", None) or getattr(error, "strerror", None) or error).partition("\n")[0]


def _version(connection: sql.Connection) -> str | None:
    if not sql.inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(sql.text("SELECT version_num FROM alembic_version"))


def _set_up_sqlite(connection: Any, _: Any) -> None:
    """Readers never hold up the line, and a commit survives a power cut."""
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
