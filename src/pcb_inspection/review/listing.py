"""Boards as the page and the reports list them, each with what operators have said."""

from dataclasses import dataclass

import sqlalchemy as sql

from ..store import decisions
from ..store.record import Decision, Record
from ..store.records import Records
from ..store.tables import boards
from ..store.tallies import Selection, review_of

MOST_LISTED = 50


@dataclass(frozen=True)
class Reviewed:
    record: Record
    history: list[Decision]

    @property
    def standing(self) -> dict[int, Decision]:
        return decisions.standing(self.history)

    @property
    def review(self) -> str:
        return review_of(self.record, self.standing)

    def word_on(self, number: int) -> tuple[str, str]:
        """The decision on a defect, and the label that stands."""
        last = self.standing.get(number)
        return (last.decision, last.label) if last else ("open", self.record.defects[number].label)


def reviewed(records: Records, found: list[Record]) -> list[Reviewed]:
    with records.engine.connect() as connection:
        words = decisions.history(connection, [record.id for record in found if record.defects])
    return [Reviewed(record, words[record.id]) for record in found]


def in_review(records: Records, review: str, selection: Selection, limit: int = MOST_LISTED) -> list[Reviewed]:
    """Newest first."""
    numbers = sql.select(boards.c.number).where(boards.c.review == review, *selection.of(boards))
    return _numbered(records, numbers.order_by(boards.c.number.desc()).limit(limit))


def with_false_calls(records: Records, limit: int) -> list[Reviewed]:
    words = decisions.decisions.c
    query = sql.select(words.board_id).where(words.decision == "false_call").order_by(words.board_id.desc())
    with records.engine.connect() as connection:
        ids = connection.scalars(query.distinct().limit(limit)).all()
    return reviewed(records, records.where(boards.c.id.in_(ids)))


def search(records: Records, text: str) -> list[Reviewed]:
    """Those whose serial starts with this, as typed or in capitals, or whose record has this id."""
    found = []
    for start in dict.fromkeys((text, text.upper())):
        numbers = sql.select(boards.c.number).where(boards.c.serial >= start, boards.c.serial < start + chr(0x10FFFF))
        found += _numbered(records, numbers.order_by(boards.c.serial).limit(MOST_LISTED))
    return found or reviewed(records, records.where(boards.c.id == text))


def _numbered(records: Records, numbers: sql.Select) -> list[Reviewed]:
    with records.engine.connect() as connection:
        chosen = connection.scalars(numbers).all()
    return reviewed(records, records.where(boards.c.number.in_(chosen)))
