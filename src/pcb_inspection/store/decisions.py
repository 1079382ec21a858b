"""What operators make of the defects."""

from collections import defaultdict
from collections.abc import Iterable

import sqlalchemy as sql

from ..errors import InputError
from . import tallies
from .record import Decision, now
from .records import records_of
from .tables import boards, decisions


class Overtaken(InputError):
    """Somebody else changed it first."""


def history(connection: sql.Connection, board_ids: Iterable[str]) -> dict[str, list[Decision]]:
    """Every word on these boards, oldest first."""
    query = decisions.select().where(decisions.c.board_id.in_(list(board_ids))).order_by(decisions.c.version)
    found: dict[str, list[Decision]] = defaultdict(list)
    for board_id, *values in connection.execute(query):
        found[board_id].append(Decision(*values))
    return found


def standing(words: Iterable[Decision]) -> dict[int, Decision]:
    """The last word on each defect that has one."""
    return {word.defect: word for word in words}


def decide(engine: sql.Engine, board_id: str, defect: int, seen: int, decision: str, label: str, who: str) -> Decision:
    """`seen` is the version that the operator had before them, or 0. An empty `label` keeps the defect's.

    Raises Overtaken if that is no longer the last, and InputError if there is no such defect.
    """
    with engine.begin() as connection:
        this_board = boards.update().where(boards.c.id == board_id)
        first = connection.scalar(this_board.values(review=boards.c.review).returning(boards.c.first))  # locks it
        record = next(iter(records_of(connection, boards.select().where(boards.c.id == board_id))), None)
        if not record or not 0 <= defect < len(record.defects):
            raise InputError("there is no such defect")
        before = standing(history(connection, [board_id])[board_id])
        last = before.get(defect)
        if (last.version if last else 0) != seen:
            said = f"{last.who} has meanwhile marked this defect {last.decision.replace('_', ' ')}" if last else ""
            raise Overtaken(f"{said or 'This defect has changed'}. Your decision was not stored; look again.")
        word = Decision(defect, seen + 1, decision, label or (last or record.defects[defect]).label, who, now())
        connection.execute(decisions.insert(), {"board_id": board_id, **vars(word)})
        after = before | {defect: word}
        connection.execute(this_board.values(review=tallies.review_of(record, after)))
        counts = tallies.counts_of(record, bool(first), after)
        counts.subtract(tallies.counts_of(record, bool(first), before))
        tallies.add(connection, [(record, counts)])
    return word


def marked(connection: sql.Connection, decision: str, *conditions: sql.ColumnElement[bool]) -> dict[str, list[int]]:
    """The defects whose last word is this, by board. The conditions are on `boards`."""
    later = decisions.alias()
    overruled = sql.exists().where(
        later.c.board_id == decisions.c.board_id,
        later.c.defect == decisions.c.defect,
        later.c.version > decisions.c.version,
    )
    query = sql.select(decisions.c.board_id, decisions.c.defect).join(boards)
    found: dict[str, list[int]] = defaultdict(list)
    for board_id, defect in connection.execute(query.where(decisions.c.decision == decision, ~overruled, *conditions)):
        found[board_id].append(defect)
    return dict(found)
