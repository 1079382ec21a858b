"""The records as CSV."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import Any

import sqlalchemy as sql

from ..result import PartReading
from ..store.records import Records
from ..store.tables import boards
from .listing import Reviewed, reviewed

_PAGE = 500
_BOARD = ("time", "station", "serial", "recipe", "verdict")
_PART = [field.name for field in fields(PartReading) if field.name != "lifts_mm"]


def _board_rows(board: Reviewed) -> Iterator[list[Any]]:
    r = board.record
    facts = [r.reason.value, r.message, len(r.defects), board.review, r.timings_ms.get("total")]
    yield [*facts, r.recipe_id, r.model_id, r.simulated]


def _defect_rows(board: Reviewed) -> Iterator[list[Any]]:
    for number, d in enumerate(board.record.defects):
        word = board.standing.get(number)
        lengths = [*(d.center_mm or [None] * 2), *(d.size_mm or [None] * 2), d.height_change_mm]
        said = [word.who, word.time.astimezone().isoformat(timespec="seconds")] if word else ["", ""]
        yield [d.label, d.score, d.unit or None, d.designator, d.pin, d.note, *lengths, *board.word_on(number), *said]


def _part_rows(board: Reviewed) -> Iterator[list[Any]]:
    for part in board.record.parts:
        lifts = [lift for _, lift in part.lifts_mm if lift is not None]
        yield [*(getattr(part, name) for name in _PART), max(lifts, default=None)]


TABLES: dict[str, tuple[Callable[[Reviewed], Iterator[list[Any]]], str]] = {
    "boards": (_board_rows, "reason message defects review inspection_ms recipe_id model_id simulated"),
    "defects": (
        _defect_rows,
        "label score unit designator pin note x_mm y_mm size_x_mm size_y_mm height_change_mm "
        "decision operator_label operator decided",
    ),
    "parts": (_part_rows, " ".join([*_PART, "most_lift_mm"])),
}


def csv_text(records: Records, conditions: list[sql.ColumnElement[bool]], table: str) -> Iterator[str]:
    """Piece by piece, oldest first. The byte-order mark tells Excel that it is UTF-8."""
    rows_of, headings = TABLES[table]
    yield "\ufeff" + _lines([[*_BOARD, *headings.split(), "record_id"]])
    numbers = sql.select(boards.c.number).where(*conditions, *[boards.c.review != ""] * (table == "defects"))
    with records.engine.connect() as connection:
        for page in connection.scalars(numbers.order_by(boards.c.number)).partitions(_PAGE):
            rows = []
            for board in reviewed(records, records.where(boards.c.number.in_(page), newest=False)):
                r = board.record
                start = [r.time.astimezone().isoformat(timespec="seconds"), r.station, r.serial, r.recipe_name]
                rows += [[*start, r.verdict.value, *row, r.id] for row in rows_of(board)]
            yield _lines(rows)


def _lines(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([list(map(_cell, row)) for row in rows])
    return text.getvalue()


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str) and (value.lstrip()[:1] in (*"=+-@＝＋－＠",) or value[:1] in ("\t", "\r", "\n")):  # noqa: RUF001
        return "'" + value
    return round(value, 4) if isinstance(value, float) else value
