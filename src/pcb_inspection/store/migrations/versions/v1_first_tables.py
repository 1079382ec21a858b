"""The first tables."""

import sqlalchemy as sql
from alembic import op

revision = "1"
down_revision = None

_NUMBER = sql.BigInteger().with_variant(sql.Integer(), "sqlite")
_BYTEWISE = sql.Text().with_variant(sql.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "boards",
        sql.Column("number", _NUMBER, nullable=False),
        sql.Column("id", sql.String(length=32), nullable=False),
        sql.Column("station", sql.Text(), nullable=False),
        sql.Column("time", sql.DateTime(), nullable=False),
        sql.Column("serial", _BYTEWISE, nullable=False),
        sql.Column("verdict", sql.Text(), nullable=False),
        sql.Column("reason", sql.Text(), nullable=False),
        sql.Column("recipe_name", sql.Text(), nullable=False),
        sql.Column("recipe_id", sql.Text(), nullable=False),
        sql.Column("model_id", sql.Text(), nullable=False),
        sql.Column("simulated", sql.Boolean(), nullable=False),
        sql.Column("details", sql.JSON(), nullable=False),
        sql.Column("first", sql.Boolean(), nullable=False),
        sql.Column("review", sql.Text(), nullable=False),
        sql.PrimaryKeyConstraint("number"),
        sql.UniqueConstraint("id"),
    )
    op.create_index("ix_boards_review", "boards", ["review", "number", "station", "recipe_name"])
    op.create_index(op.f("ix_boards_serial"), "boards", ["serial"])
    op.create_index("ix_boards_station", "boards", ["station", "number"])
    op.create_index(op.f("ix_boards_time"), "boards", ["time"])
    op.create_table(
        "forwarded",
        sql.Column("first_id", sql.String(length=32), nullable=False),
        sql.Column("last_id", sql.String(length=32), nullable=False),
        sql.PrimaryKeyConstraint("first_id"),
    )
    op.create_table(
        "moves",
        sql.Column("key", sql.String(length=32), nullable=False),
        sql.Column("station", sql.Text(), nullable=False),
        sql.Column("board_id", sql.String(length=32), nullable=True),
        sql.Column("state", sql.Text(), nullable=False),
        sql.Column("bin", sql.Text(), nullable=False),
        sql.Column("received", sql.BigInteger(), nullable=False),
        sql.Column("details", sql.JSON(), nullable=False),
        sql.PrimaryKeyConstraint("key"),
    )
    op.create_index(op.f("ix_moves_board_id"), "moves", ["board_id"])
    op.create_index("ix_moves_received", "moves", ["station", "received"])
    op.create_index("ix_moves_state", "moves", ["station", "state"])
    op.create_table(
        "orders",
        sql.Column("number", _NUMBER, nullable=False),
        sql.Column("station", sql.Text(), nullable=False),
        sql.Column("action", sql.Text(), nullable=False),
        sql.Column("argument", sql.Text(), nullable=False),
        sql.Column("token", sql.Text(), nullable=False),
        sql.Column("who", sql.Text(), nullable=False),
        sql.Column("time", sql.DateTime(), nullable=False),
        sql.Column("outcome", sql.Text(), nullable=True),
        sql.PrimaryKeyConstraint("number"),
    )
    op.create_index(op.f("ix_orders_outcome"), "orders", ["outcome"])
    op.create_table(
        "recipes",
        sql.Column("id", sql.Text(), nullable=False),
        sql.Column("folder", sql.Text(), nullable=False),
        sql.Column("settings", sql.JSON(), nullable=False),
        sql.Column("picture_jpeg", sql.LargeBinary(), nullable=False),
        sql.Column("name", sql.Text(), nullable=False),
        sql.Column("width", sql.Integer(), nullable=False),
        sql.Column("height", sql.Integer(), nullable=False),
        sql.Column("time", sql.DateTime(), nullable=False),
        sql.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "stations",
        sql.Column("station", sql.Text(), nullable=False),
        sql.Column("details", sql.JSON(), nullable=False),
        sql.PrimaryKeyConstraint("station"),
    )
    op.create_table(
        "tallies",
        sql.Column("topic", _BYTEWISE, nullable=False),
        sql.Column("span", sql.Integer(), nullable=False),
        sql.Column("period", sql.Integer(), nullable=False),
        sql.Column("station", _BYTEWISE, nullable=False),
        sql.Column("recipe_name", _BYTEWISE, nullable=False),
        sql.Column("key", _BYTEWISE, nullable=False),
        sql.Column("count", sql.Integer(), nullable=False),
        sql.PrimaryKeyConstraint("topic", "span", "period", "station", "recipe_name", "key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "decisions",
        sql.Column("board_id", sql.String(length=32), nullable=False),
        sql.Column("defect", sql.Integer(), nullable=False),
        sql.Column("version", sql.Integer(), nullable=False),
        sql.Column("decision", sql.Text(), nullable=False),
        sql.Column("label", sql.Text(), nullable=False),
        sql.Column("who", sql.Text(), nullable=False),
        sql.Column("time", sql.DateTime(), nullable=False),
        sql.ForeignKeyConstraint(["board_id"], ["boards.id"]),
        sql.PrimaryKeyConstraint("board_id", "defect", "version"),
    )
    op.create_index("ix_decisions_decision", "decisions", ["decision", "board_id"])
    op.create_table(
        "defects",
        sql.Column("board_id", sql.String(length=32), nullable=False),
        sql.Column("number", sql.Integer(), nullable=False),
        sql.Column("label", sql.Text(), nullable=False),
        sql.Column("score", sql.Float(), nullable=False),
        sql.Column("details", sql.JSON(), nullable=False),
        sql.ForeignKeyConstraint(["board_id"], ["boards.id"]),
        sql.PrimaryKeyConstraint("board_id", "number"),
    )
    op.create_table(
        "evidence",
        sql.Column("board_id", sql.String(length=32), nullable=False),
        sql.Column("number", sql.Integer(), nullable=False),
        sql.Column("box_xyxy", sql.JSON(), nullable=False),
        sql.Column("color_png", sql.LargeBinary(), nullable=False),
        sql.Column("golden_jpeg", sql.LargeBinary(), nullable=False),
        sql.Column("height_change_png", sql.LargeBinary(), nullable=True),
        sql.ForeignKeyConstraint(["board_id"], ["boards.id"]),
        sql.PrimaryKeyConstraint("board_id", "number"),
    )
