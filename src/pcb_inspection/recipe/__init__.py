"""All that the line needs to inspect one design."""

from .recipe import Recipe

__all__ = ["Recipe"]
