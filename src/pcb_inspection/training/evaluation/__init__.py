"""Score the whole inspection on labelled boards."""

from .report import Evaluation
from .running import evaluate

__all__ = ["Evaluation", "evaluate"]
