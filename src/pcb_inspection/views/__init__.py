"""Boards that take several views, and panels. Each view has an ordinary recipe; their results merge into one."""

from .survey import Survey, load_recipe
from .surveyor import Surveyor, inspector_of

__all__ = ["Survey", "Surveyor", "inspector_of", "load_recipe"]
