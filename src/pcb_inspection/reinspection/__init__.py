"""Run recipes over boards that were captured earlier. Nothing that is stored is changed."""

from .kept import Kept, kept_boards
from .running import reinspect

__all__ = ["Kept", "kept_boards", "reinspect"]
