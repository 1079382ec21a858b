"""Yield, false calls and where the defects are, from the running counts."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from statistics import median

from ..store import tallies
from ..store.record import RecipeNote, Record
from ..store.records import Records
from ..store.tallies import Selection

MOST_BARS = 12
_MOST_POINTS = 120
_HOUR = 4  # quarter-hours


@dataclass(frozen=True)
class Summary:
    verdicts: Counter[str]
    firsts: Counter[str]
    reviews: Counter[str]

    @property
    def first_pass_yield(self) -> float | None:
        return _share(self.firsts["pass"], self.firsts.total())

    @property
    def false_call_rate(self) -> float | None:
        """Boards whose every defect was a false call, over the boards that passed or failed."""
        return _share(self.reviews["false_call"], self.verdicts["pass"] + self.verdicts["fail"])


@dataclass(frozen=True)
class Trends:
    summary: Summary
    points: list[tuple[datetime, Summary]]
    labels: Counter[str]
    places: list[tuple[str, int]]
    errors: Counter[str]
    recipe: RecipeNote | None  # where all the boards are of one
    golden_wh: tuple[int, int]
    cells: list[tuple[int, int, int]]  # column, row and count


def summary(records: Records, selection: Selection) -> Summary:
    with records.engine.connect() as connection:
        return Summary(*(tallies.totals(connection, topic, selection) for topic in ("verdict", "first", "review")))


def trends(records: Records, selection: Selection) -> Trends:
    with records.engine.connect() as connection:
        days = tallies.series(connection, "verdict", selection, tallies.DAY)
        first, end = selection.quarters
        first, end = max(first, min(days, default=0)), min(end, max(days, default=0) + tallies.DAY)
        span = (
            _HOUR
            if end - first <= _MOST_POINTS * _HOUR
            else tallies.DAY * -((first - end) // tallies.DAY // _MOST_POINTS)
        )
        verdicts, firsts, reviews = (
            tallies.series(connection, t, selection, span) for t in ("verdict", "first", "review")
        )
        names = (
            [selection.recipe]
            if selection.recipe is not None
            else list(filter(None, tallies.names(connection, "recipe_name")))
        )
        recipe = records.recipe(name=names[0]) if len(names) == 1 else None
        labels, errors = (tallies.totals(connection, topic, selection) for topic in ("label", "error"))
        places = tallies.totals(connection, "place", selection, MOST_BARS) if recipe else Counter()
        cells = tallies.totals(connection, "cell", selection) if recipe else Counter()
    points = [
        (tallies.time_of(start), Summary(counts, firsts.get(start, Counter()), reviews.get(start, Counter())))
        for start, counts in verdicts.items()
    ]
    golden_wh = (recipe.width, recipe.height) if recipe else (1, 1)
    return Trends(
        summary(records, selection),
        points,
        labels,
        [(_place(key, max(golden_wh), recipe), count) for key, count in places.items()],
        errors,
        recipe,
        golden_wh,
        [(*_cell(key), count) for key, count in cells.items()],
    )


def pace(latest: list[Record]) -> tuple[float | None, float | None]:
    """The median seconds from board to board, and milliseconds of inspection, of records that are newest first."""
    gaps = [(later.time - earlier.time).total_seconds() for later, earlier in pairwise(latest)]
    times_ms = [record.timings_ms["total"] for record in latest if "total" in record.timings_ms]
    return median(gaps) if gaps else None, median(times_ms) if times_ms else None


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _cell(key: str) -> tuple[int, int]:
    column, row = key.split(",")
    return int(column), int(row)


def _place(key: str, side_px: int, recipe: RecipeNote | None) -> str:
    label, _, where = key.rpartition("\t")
    if where.startswith("@"):
        scale = recipe and recipe.settings.get("mm_per_px")
        x, y = ((index + 0.5) * side_px / tallies.GRID * (scale or 1) for index in _cell(where[1:]))
        where = f"{x:.0f}, {y:.0f} {'mm' if scale else 'px'}"
    return f"{label.replace('_', ' ')} at {where}"
