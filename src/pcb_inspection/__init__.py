"""Inspect circuit boards against a golden board."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .capture import Capture
    from .inspector import Inspector
    from .recipe import Recipe
    from .result import Defect, Reason, Result, Verdict
    from .teaching import teach

__all__ = ["Capture", "Defect", "Inspector", "Reason", "Recipe", "Result", "Verdict", "teach"]

# Loaded on first use, so that the command line starts without NumPy or OpenCV.
_HOMES = {"Capture": "capture", "Inspector": "inspector", "Recipe": "recipe", "teach": "teaching"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES.get(name, 'result')}", __name__), name)
