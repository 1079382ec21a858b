"""Teach a board that takes several views, or a panel. The result is an ordinary `Recipe`."""

from ..inspector import Inspector as Surveyor
from ..recipe import Recipe

load_recipe = Recipe.load

__all__ = ["Surveyor", "load_recipe"]
