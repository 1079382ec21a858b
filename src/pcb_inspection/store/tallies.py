"""Counts by quarter-hour, day, month and year, so that a chart costs the same however many boards there are."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sql

from ..result import Verdict
from .database import put
from .record import Decision, Record
from .tables import tallies

QUARTER_S = 900
DAY = 96
SPANS = (1, DAY, 30 * DAY, 360 * DAY)  # in quarter-hours
GRID = 32  # cells along the golden image's longer side
_FOR_EVER = 400 * SPANS[-1]

Counts = Counter[tuple[str, str]]  # by topic and key


@dataclass(frozen=True)
class Selection:
    """Which boards. Times widen to whole quarter-hours."""

    recipe: str | None = None
    station: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    @property
    def quarters(self) -> tuple[int, int]:
        first = int(self.since.timestamp() // QUARTER_S) if self.since else 0
        return max(first, 0), min(-int(-self.until.timestamp() // QUARTER_S), _FOR_EVER) if self.until else _FOR_EVER

    def of(self, table: sql.Table) -> list[sql.ColumnElement[bool]]:
        named = {"recipe_name": self.recipe, "station": self.station}
        conditions = [table.c[column] == value for column, value in named.items() if value is not None]
        if "time" in table.c and (self.since or self.until):
            start, end = map(time_of, self.quarters)
            conditions += [table.c.time >= start, table.c.time < end]
        return conditions


def time_of(quarter: int) -> datetime:
    return datetime.fromtimestamp(quarter * QUARTER_S, UTC)


def review_of(record: Record, decisions: Mapping[int, Decision]) -> str:
    """The operators' verdict on a board that failed."""
    words = {decisions[number].decision if number in decisions else "open" for number in range(len(record.defects))}
    return next((word for word in ("open", "confirmed", "false_call") if word in words), "")


def counts_of(record: Record, first: bool, decisions: Mapping[int, Decision]) -> Counts:
    """A false call is no defect, and the operator's label stands."""
    counts: Counts = Counter({("verdict", record.verdict.value): 1})
    if first and record.verdict != Verdict.ERROR:
        counts["first", record.verdict.value] += 1
    if record.verdict == Verdict.ERROR:
        counts["error", record.reason.value] += 1
    if review := review_of(record, decisions):
        counts["review", review] += 1
    for number, defect in enumerate(record.defects):
        decision = decisions.get(number)
        if decision and decision.decision == "false_call":
            continue
        label, box = decision.label if decision else defect.label, defect.golden_box_xyxy
        column, row = (int((box[axis] + box[axis + 2]) / 2 * GRID / max(record.golden_wh)) for axis in (0, 1))
        cell = f"{column},{row}"
        counts.update([("label", label), ("cell", cell), ("place", f"{label}\t{defect.designator or '@' + cell}")])
    return counts


def add(connection: sql.Connection, changes: list[tuple[Record, Counts]]) -> None:
    totals: Counter[tuple] = Counter()
    for record, counts in changes:
        quarter = int(record.time.timestamp() // QUARTER_S)
        for (topic, key), count in counts.items():
            for span in SPANS:
                totals[topic, span, quarter // span, record.station, record.recipe_name, key] += count
    # In one order everywhere, so that two writers cannot each wait for the other.
    rows = [dict(zip(tallies.c.keys(), (*key, n), strict=True)) for key, n in sorted(totals.items()) if n]
    put(connection, tallies, rows, adding="count")


def totals(connection: sql.Connection, topic: str, selection: Selection, most: int | None = None) -> Counter[str]:
    """By key, the largest first."""
    pieces = [_rows(topic, selection, *piece) for piece in _pieces(*selection.quarters, len(SPANS) - 1)]
    if not pieces:
        return Counter()
    rows = sql.union_all(*pieces).subquery()
    total = sql.func.sum(rows.c["count"])
    query = sql.select(rows.c.key, total).group_by(rows.c.key).having(total > 0).order_by(total.desc(), rows.c.key)
    return Counter({row.key: row[1] for row in connection.execute(query.limit(most))})


def series(connection: sql.Connection, topic: str, selection: Selection, span: int) -> dict[int, Counter[str]]:
    """By the first quarter-hour of each period, up to a day long."""
    periods: dict[int, Counter[str]] = {}
    for step, start, end in _pieces(*selection.quarters, int(span >= DAY)):
        for row in connection.execute(_rows(topic, selection, step, start, end)):
            periods.setdefault(row.period * step // span * span, Counter())[row.key] += row[2]
    return dict(sorted(periods.items()))


def names(connection: sql.Connection, column: str) -> list[str]:
    """Every `recipe_name` or `station` that has a board."""
    query = sql.select(tallies.c[column]).where(tallies.c.topic == "verdict", tallies.c.span == SPANS[-1])
    return sorted(connection.scalars(query.distinct()))


def _rows(topic: str, selection: Selection, span: int, start: int, end: int) -> sql.Select:
    columns = tallies.c
    return sql.select(columns.period, columns.key, columns["count"]).where(
        columns.topic == topic, columns.span == span, columns.period.between(start, end - 1), *selection.of(tallies)
    )


def _pieces(start: int, end: int, level: int) -> Iterator[tuple[int, int, int]]:
    """The fewest periods that tile these quarter-hours, as runs: span, first period and the one after the last."""
    if start >= end:
        return
    span = SPANS[level]
    first, last = -(-start // span), end // span
    if first >= last:
        yield from _pieces(start, end, level - 1)
        return
    yield span, first, last
    yield from _pieces(start, first * span, level - 1)
    yield from _pieces(last * span, end, level - 1)
