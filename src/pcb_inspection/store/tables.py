"""The database's tables. A change here needs a migration, and a new `VERSION`."""

import sqlalchemy as sql

VERSION = "1"

metadata = sql.MetaData()
_NUMBER = sql.BigInteger().with_variant(sql.Integer, "sqlite")

# What is searched or counted has a column. `details` has the other fields of the record.
boards = sql.Table(
    "boards",
    metadata,
    sql.Column("number", _NUMBER, primary_key=True),
    sql.Column("id", sql.String(32), nullable=False, unique=True),
    sql.Column("station", sql.Text, nullable=False),
    sql.Column("time", sql.DateTime, nullable=False, index=True),  # UTC
    sql.Column("serial", sql.Text, nullable=False, index=True),
    sql.Column("verdict", sql.Text, nullable=False),
    sql.Column("reason", sql.Text, nullable=False),
    sql.Column("recipe_name", sql.Text, nullable=False),
    sql.Column("recipe_id", sql.Text, nullable=False),
    sql.Column("model_id", sql.Text, nullable=False),
    sql.Column("simulated", sql.Boolean, nullable=False),
    sql.Column("details", sql.JSON, nullable=False),
    sql.Index("ix_boards_station", "station", "number"),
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
