"""Write and read the boards' records."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timezone
from typing import Any

import sqlalchemy as sql

from . import tables
from .record import Evidence, Record, RecordedDefect

_COLUMNS = {column.name for column in tables.boards.columns} - {"number", "details"}


class Records:
    """Methods raise one of `database.WRITE_ERRORS` when the database fails them."""

    def __init__(self, engine: sql.Engine) -> None:
        self.engine = engine

    def add(self, record: Record, evidence: Sequence[Evidence] = ()) -> None:
        """All or nothing. It replaces a record of the same id, since a write that reported failure may have held."""
        values = record.model_dump(mode="json")
        defects = [
            {"board_id": record.id, "number": number, "label": d.pop("label"), "score": d.pop("score"), "details": d}
            for number, d in enumerate(values.pop("defects"))
        ]
        crops = [{"board_id": record.id, "number": number, **vars(crop)} for number, crop in enumerate(evidence)]
        board = {name: values.pop(name) for name in _COLUMNS} | {"details": values}
        board["time"] = record.time.astimezone(timezone.utc).replace(tzinfo=None)
        with self.engine.begin() as connection:
            for table in (tables.evidence, tables.defects):
                connection.execute(table.delete().where(table.c.board_id == record.id))
            connection.execute(tables.boards.delete().where(tables.boards.c.id == record.id))
            for table, rows in ((tables.boards, [board]), (tables.defects, defects), (tables.evidence, crops)):
                if rows:
                    connection.execute(table.insert(), rows)

    def add_recipe(self, recipe_id: str, folder: str, settings: dict[str, Any]) -> None:
        """The settings too, since one that was edited by hand is in no saved revision."""
        with self.engine.begin() as connection:
            connection.execute(tables.recipes.delete().where(tables.recipes.c.id == recipe_id))
            connection.execute(tables.recipes.insert().values(id=recipe_id, folder=folder, settings=settings))

    def get(self, board_id: str) -> Record | None:
        return next(iter(self.where(tables.boards.c.id == board_id)), None)

    def latest(self, limit: int, **equal: str) -> list[Record]:
        """Newest first. `equal` names columns, such as `station` or `serial`."""
        return self.where(*(tables.boards.c[name] == value for name, value in equal.items()), limit=limit)

    def after(self, board_id: str, limit: int) -> list[Record] | None:
        """The same station's next records, oldest first. None if there is no record of this id."""
        boards = tables.boards.c
        with self.engine.connect() as connection:
            first = connection.execute(sql.select(boards.station, boards.number).where(boards.id == board_id)).first()
        if first is None:
            return None
        return self.where(boards.station == first.station, boards.number > first.number, limit=limit, newest=False)

    def where(self, *conditions: Any, limit: int | None = None, newest: bool = True) -> list[Record]:
        number = tables.boards.c.number
        query = tables.boards.select().where(*conditions).order_by(number.desc() if newest else number).limit(limit)
        defects: dict[str, list[RecordedDefect]] = defaultdict(list)
        with self.engine.connect() as connection:
            rows = connection.execute(query).mappings().all()
            of_boards = tables.defects.c.board_id.in_([row["id"] for row in rows])
            for row in connection.execute(tables.defects.select().where(of_boards).order_by(tables.defects.c.number)):
                defects[row.board_id].append(RecordedDefect(label=row.label, score=row.score, **row.details))
        return [
            Record(
                **{name: row[name] for name in _COLUMNS} | {"time": row["time"].replace(tzinfo=timezone.utc)},
                **row["details"],
                defects=defects[row["id"]],
            )
            for row in rows
        ]

    def evidence(self, board_id: str, number: int) -> Evidence | None:
        columns = tables.evidence.c
        query = tables.evidence.select().where(columns.board_id == board_id, columns.number == number)
        with self.engine.connect() as connection:
            row = connection.execute(query).first()
        return Evidence(tuple(row.box_xyxy), row.color_png, row.golden_jpeg, row.height_change_png) if row else None
