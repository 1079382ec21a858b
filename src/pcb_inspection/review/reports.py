"""HTML files that need nothing else."""

import base64
from importlib.resources import files
from typing import Any

import sqlalchemy as sql
from jinja2 import Environment, PackageLoader

from ..store import tables
from ..store.record import now
from ..store.records import Records
from ..store.tallies import Selection, time_of
from . import figures
from .listing import reviewed
from .pictures import picture
from .templating import set_up

MOST_BOARDS = 100
PICTURED_IN_SHIFT = 3  # defects of each board


def shift(records: Records, selection: Selection) -> str:
    conditions = [tables.boards.c.verdict != "pass", *selection.of(tables.boards)]
    since, until = map(time_of, selection.quarters)
    return _render(
        records,
        conditions,
        trends=figures.trends(records, selection),
        selection=selection,
        since=selection.since and since,
        until=selection.until and until,
        most_defects=PICTURED_IN_SHIFT,
    )


def boards(records: Records, conditions: list[sql.ColumnElement[bool]]) -> str:
    return _render(records, conditions, most_defects=None)


def _render(records: Records, conditions: list[sql.ColumnElement[bool]], **values: Any) -> str:
    def defect_picture(board_id: str, number: int, kind: str) -> str:
        evidence = records.evidence(board_id, number)
        return _embedded(*file) if evidence and (file := picture(evidence, kind)) else ""

    def recipe_picture(recipe_id: str) -> str:
        return _embedded(note.picture_jpeg, "image/jpeg") if (note := records.recipe(id=recipe_id)) else ""

    environment = set_up(Environment(loader=PackageLoader(__package__), autoescape=True))
    environment.globals.update(defect_picture=defect_picture, recipe_picture=recipe_picture)
    return environment.get_template("report.html").render(
        boards=reviewed(records, records.where(*conditions, limit=MOST_BOARDS)),
        style=(files(__package__) / "static" / "style.css").read_text(),
        written=now(),
        **values,
    )


def _embedded(file: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(file).decode()}"
