"""The database's tables. A change here needs a migration, and a new `VERSION`."""

from datetime import UTC, datetime

import sqlalchemy as sql

VERSION = "1"

metadata = sql.MetaData()
_NUMBER = sql.BigInteger().with_variant(sql.Integer, "sqlite")
_BYTEWISE = sql.Text().with_variant(sql.Text(collation="C"), "postgresql")  # so that a prefix is a range


class _Utc(sql.TypeDecorator):
    impl, cache_ok = sql.DateTime, True

    def process_bind_param(self, value: datetime | None, dialect: sql.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sql.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# What is searched or counted has a column. `details` has the other fields of the record.
boards = sql.Table(
    "boards",
    metadata,
    sql.Column("number", _NUMBER, primary_key=True),
    sql.Column("id", sql.String(32), nullable=False, unique=True),
    sql.Column("station", sql.Text, nullable=False),
    sql.Column("time", _Utc, nullable=False, index=True),
    sql.Column("serial", _BYTEWISE, nullable=False, index=True),
    sql.Column("verdict", sql.Text, nullable=False),
    sql.Column("reason", sql.Text, nullable=False),
    sql.Column("recipe_name", sql.Text, nullable=False),
    sql.Column("recipe_id", sql.Text, nullable=False),
    sql.Column("model_id", sql.Text, nullable=False),
    sql.Column("simulated", sql.Boolean, nullable=False),
    sql.Column("details", sql.JSON, nullable=False),
    sql.Column("first", sql.Boolean, nullable=False),  # no earlier pass or fail has its serial and recipe
    sql.Column("review", sql.Text, nullable=False),  # of a board that failed: open, confirmed or false_call
    sql.Index("ix_boards_station", "station", "number"),
    sql.Index("ix_boards_review", "review", "number", "station", "recipe_name"),
)

defects = sql.Table(
    "defects",
    metadata,
    sql.Column("board_id", sql.ForeignKey("boards.id"), primary_key=True),
    sql.Column("number", sql.Integer, primary_key=True),  # from 0, likeliest first
    sql.Column("label", sql.Text, nullable=False),
    sql.Column("score", sql.Float, nullable=False),
    sql.Column("details", sql.JSON, nullable=False),
)

evidence = sql.Table(
    "evidence",
    metadata,
    sql.Column("board_id", sql.ForeignKey("boards.id"), primary_key=True),
    sql.Column("number", sql.Integer, primary_key=True),
    sql.Column("box_xyxy", sql.JSON, nullable=False),
    sql.Column("color_png", sql.LargeBinary, nullable=False),
    sql.Column("golden_jpeg", sql.LargeBinary, nullable=False),
    sql.Column("height_change_png", sql.LargeBinary),
)

recipes = sql.Table(
    "recipes",
    metadata,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("folder", sql.Text, nullable=False),
    sql.Column("settings", sql.JSON, nullable=False),
    sql.Column("picture_jpeg", sql.LargeBinary, nullable=False),
    sql.Column("name", sql.Text, nullable=False),
    sql.Column("width", sql.Integer, nullable=False),  # of the golden image
    sql.Column("height", sql.Integer, nullable=False),
    sql.Column("time", _Utc, nullable=False),  # when it last came on the line
)

# Rows are only ever added. The highest version holds.
decisions = sql.Table(
    "decisions",
    metadata,
    sql.Column("board_id", sql.ForeignKey("boards.id"), primary_key=True),
    sql.Column("defect", sql.Integer, primary_key=True),
    sql.Column("version", sql.Integer, primary_key=True),
    sql.Column("decision", sql.Text, nullable=False),
    sql.Column("label", sql.Text, nullable=False),
    sql.Column("who", sql.Text, nullable=False),
    sql.Column("time", _Utc, nullable=False),
    sql.Index("ix_decisions_decision", "decision", "board_id"),
)

# Running counts, written with each record and decision. See tallies.py.
tallies = sql.Table(
    "tallies",
    metadata,
    sql.Column("topic", _BYTEWISE, primary_key=True),
    sql.Column("span", sql.Integer, primary_key=True),
    sql.Column("period", sql.Integer, primary_key=True),
    sql.Column("station", _BYTEWISE, primary_key=True),
    sql.Column("recipe_name", _BYTEWISE, primary_key=True),
    sql.Column("key", _BYTEWISE, primary_key=True),
    sql.Column("count", sql.Integer, nullable=False),
    sqlite_with_rowid=False,
)

# Each station's last word on how it is.
stations = sql.Table(
    "stations",
    metadata,
    sql.Column("station", sql.Text, primary_key=True),
    sql.Column("details", sql.JSON, nullable=False),
)

# What operators have asked of a station.
orders = sql.Table(
    "orders",
    metadata,
    sql.Column("number", _NUMBER, primary_key=True),
    sql.Column("station", sql.Text, nullable=False),
    sql.Column("action", sql.Text, nullable=False),
    sql.Column("argument", sql.Text, nullable=False),
    sql.Column("token", sql.Text, nullable=False),
    sql.Column("who", sql.Text, nullable=False),
    sql.Column("time", _Utc, nullable=False),
    sql.Column("outcome", sql.Text, index=True),  # none until the station has taken it
)

# In a shared database: how far each station's records have been copied.
forwarded = sql.Table(
    "forwarded",
    metadata,
    sql.Column("first_id", sql.String(32), primary_key=True),  # tells stations apart even if they have one name
    sql.Column("last_id", sql.String(32), nullable=False),
)

# The cell's line of boards, and what became of each.
moves = sql.Table(
    "moves",
    metadata,
    sql.Column("key", sql.String(32), primary_key=True),
    sql.Column("station", sql.Text, nullable=False),
    sql.Column("board_id", sql.String(32), index=True),  # none until the board has its result
    sql.Column("state", sql.Text, nullable=False),
    sql.Column("bin", sql.Text, nullable=False),
    sql.Column("received", sql.BigInteger, nullable=False),  # counts the results as the cell took them
    sql.Column("details", sql.JSON, nullable=False),
    sql.Index("ix_moves_state", "station", "state"),
    sql.Index("ix_moves_received", "station", "received"),
)
