"""Write and read the boards' records."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

import sqlalchemy as sql

from ..result import Verdict
from . import tables, tallies
from .database import put
from .record import Evidence, RecipeNote, Record

_COLUMNS = set(tables.boards.c.keys()) & set(Record.model_fields)
_PAGE = 500


class Records:
    """Methods raise one of `database.WRITE_ERRORS` when the database fails them."""

    def __init__(self, engine: sql.Engine) -> None:
        self.engine = engine

    def add(self, record: Record, evidence: Sequence[Evidence] = ()) -> None:
        """All or nothing. A write that reported failure may have held, so a record that is there takes the verdict."""
        with self.engine.begin() as connection:
            add_within(connection, record, evidence)

    def add_recipe(self, note: RecipeNote) -> None:
        with self.engine.begin() as connection:
            put(connection, tables.recipes, [vars(note)])

    def recipe(self, **equal: str) -> RecipeNote | None:
        """By `id` or `name`: the one that came on the line last."""
        query = tables.recipes.select().filter_by(**equal).order_by(tables.recipes.c.time.desc()).limit(1)
        with self.engine.connect() as connection:
            row = connection.execute(query).mappings().first()
        return RecipeNote(**row) if row else None

    def recipe_folders(self) -> dict[str, str]:
        """By the recipe's id."""
        with self.engine.connect() as connection:
            return {
                r.id: r.folder for r in connection.execute(sql.select(tables.recipes.c.id, tables.recipes.c.folder))
            }

    def get(self, board_id: str) -> Record | None:
        return next(iter(self.where(tables.boards.c.id == board_id)), None)

    def each(self, board_ids: Sequence[str]) -> Iterator[Record]:
        for page in batched(board_ids, _PAGE):
            yield from self.where(tables.boards.c.id.in_(page), newest=False)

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
        with self.engine.connect() as connection:
            return records_of(connection, query)

    def evidence(self, board_id: str, number: int) -> Evidence | None:
        return next(iter(self.all_evidence(board_id, number=number)), None)

    def all_evidence(self, board_id: str, **equal: int) -> list[Evidence]:
        query = tables.evidence.select().filter_by(board_id=board_id, **equal).order_by(tables.evidence.c.number)
        with self.engine.connect() as connection:
            rows = connection.execute(query).all()
        return [Evidence(tuple(r.box_xyxy), r.color_png, r.golden_jpeg, r.height_change_png) for r in rows]


def records_of(connection: sql.Connection, query: sql.Select) -> list[Record]:
    rows = connection.execute(query).mappings().all()
    defects: dict[str, list[Any]] = defaultdict(list)
    of_boards = tables.defects.c.board_id.in_([row["id"] for row in rows if row["review"]])
    for row in connection.execute(tables.defects.select().where(of_boards).order_by(tables.defects.c.number)):
        defects[row.board_id].append({"label": row.label, "score": row.score, **row.details})
    return [
        Record(**{name: row[name] for name in _COLUMNS}, **row["details"], defects=defects[row["id"]]) for row in rows
    ]


def add_within(connection: sql.Connection, record: Record, evidence: Sequence[Evidence]) -> None:
    boards = tables.boards.c
    old = connection.execute(
        sql.select(boards.verdict, boards.reason, boards.first).where(boards.id == record.id)
    ).first()
    judged_before = sql.select(boards.id).filter_by(serial=record.serial, recipe_name=record.recipe_name)
    judged_before = judged_before.where(boards.verdict != Verdict.ERROR.value).limit(1)
    first = old.first if old else not (record.serial and connection.scalar(judged_before))
    board, defects = rows_of(record, first)
    counts = tallies.counts_of(record, first, {})
    if old:
        (stored,) = records_of(connection, tables.boards.select().where(boards.id == record.id))
        counts.subtract(tallies.counts_of(stored, first, {}))
        changed = {name: board[name] for name in ("verdict", "reason", "details")}
        connection.execute(tables.boards.update().where(boards.id == record.id), changed)
    else:
        crops = [{"board_id": record.id, "number": number, **vars(crop)} for number, crop in enumerate(evidence)]
        for table, rows in ((tables.boards, [board]), (tables.defects, defects), (tables.evidence, crops)):
            if rows:
                connection.execute(table.insert(), rows)
    tallies.add(connection, [(record, counts)])


def rows_of(record: Record, first: bool) -> tuple[dict, list[dict]]:
    """For the tables `boards` and `defects`."""
    values = record.model_dump(mode="json")
    defects = [
        {"board_id": record.id, "number": number, "label": d.pop("label"), "score": d.pop("score"), "details": d}
        for number, d in enumerate(values.pop("defects"))
    ]
    board = {name: values.pop(name) for name in _COLUMNS}
    return board | {
        "time": record.time,
        "first": first,
        "review": tallies.review_of(record, {}),
        "details": values,
    }, defects
