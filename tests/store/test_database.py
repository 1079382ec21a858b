from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pcb_inspection.errors import InputError
from pcb_inspection.store import tables
from pcb_inspection.store.database import open_database
from pcb_inspection.store.record import Record
from pcb_inspection.store.records import Records


def test_the_migrations_give_the_tables_even_when_all_nodes_start_at_once(tmp_path):
    with ThreadPoolExecutor(3) as threads:
        engines = list(threads.map(open_database, [tmp_path / "Größe ?%"] * 3))
    with engines[0].connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_database_of_a_later_release_or_no_database_is_refused_and_left_alone(tmp_path):
    with open_database(tmp_path).begin() as connection:
        connection.execute(sql.text("UPDATE alembic_version SET version_num = '99'"))
    with pytest.raises(InputError, match="of version 99"):
        open_database(tmp_path)
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "records.db").write_text("notes " * 100)
    with pytest.raises(InputError, match="not a database"):
        open_database(tmp_path / "other")
    assert (tmp_path / "other" / "records.db").read_text() == "notes " * 100


def test_a_record_written_twice_is_there_once_and_a_serial_stays_text(tmp_path):
    records, record = Records(open_database(tmp_path)), Record(verdict="pass", serial="'; DROP TABLE boards; --%µ")
    records.add(record)
    records.add(record)
    assert records.latest(9, serial=record.serial) == [record]
