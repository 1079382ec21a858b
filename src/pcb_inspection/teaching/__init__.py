"""Make a recipe from good boards."""

from .teach import teach, teach_more

__all__ = ["teach", "teach_more"]
