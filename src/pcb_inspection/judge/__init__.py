"""The judge alone decides: what is a defect, what is tolerated, and the verdict."""

from .merging import on_board
from .verdict import SKIPPED, Ruling, verdict_on
from .weighing import weigh

__all__ = ["SKIPPED", "Ruling", "on_board", "verdict_on", "weigh"]
