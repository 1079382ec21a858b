"""The whole inspection."""

from .inspector import Inspector
from .view import ViewResult

__all__ = ["Inspector", "ViewResult"]
