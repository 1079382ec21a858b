"""All that the line needs to inspect one design."""

from .recipe import Recipe
from .view import View

__all__ = ["Recipe", "View"]
